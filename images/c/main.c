// A reader on TensorFlow's C API. docs/protocol.md is its specification.
#include <string.h>

#include "loaders.h"
#include "run.h"
#include "transport.h"

enum { PROTOCOL = 1 };

typedef struct {
    const char *format;
    const char *name;
    Load *load;
} Loader;

static const Loader LOADERS[] = {
    {"savedmodel", "TF_LoadSessionFromSavedModel", load_savedmodel},
    {"graphdef", "TF_GraphImportGraphDef", load_graphdef},
    {"metagraph", "SaverDef", load_metagraph},
    {"tensorproto", "Const", load_tensorproto},
    {0},
};

static bool hello(Job *job) {
    json_t *loaders = json_array();
    for (const Loader *each = LOADERS; each->name; each++)
        json_array_append_new(loaders,
                              json_pack("{ssssss}", "format", each->format, "name", each->name, "binds", "name"));
    json_object_set_new(job->reply, "protocol", json_integer(PROTOCOL));
    json_object_set_new(job->reply, "versions", json_pack("{ssss}", "tensorflow", TF_Version(), "gcc", __VERSION__));
    json_object_set_new(job->reply, "loaders", loaders);
    return true;
}

static const Loader *find_loader(Job *job) {
    const char *format = text_field(job, job->request, "format"), *name = text_field(job, job->request, "loader");
    if (!format || !name) return nullptr;
    for (const Loader *each = LOADERS; each->name; each++)
        if (!strcmp(each->format, format) && !strcmp(each->name, name)) return each;
    fail(job, WORKER_FAULT, "This worker has no loader '%s' for the format '%s'.", name, format);
    return nullptr;
}

static bool load(Job *job, Model *model) {
    drop_model(model);
    const Loader *loader = find_loader(job);
    const char *path = text_field(job, job->request, "path");
    if (!loader || !path) return false;
    model->graph = TF_NewGraph();
    if (!loader->load(job, model, path)) {
        drop_model(model);
        return false;
    }
    json_object_set_new(job->reply, "inputs", port_names(&model->inputs));
    json_object_set_new(job->reply, "outputs", port_names(&model->outputs));
    return true;
}

static bool dispatch(Job *job, Model *model) {
    const char *command = text_field(job, job->request, "command");
    if (!command) return false;
    if (!strcmp(command, "hello")) return hello(job);
    if (!strcmp(command, "load")) return load(job, model);
    if (!strcmp(command, "run")) return run_model(job, model);
    return fail(job, WORKER_FAULT, "This worker has no command '%s'.", command);
}

static void answer(json_t *request, const json_error_t *error, Model *model) {
    json_t *reply = json_pack("{sO?}", "id", json_object_get(request, "id"));
    Job job = {.request = request, .reply = reply, .status = TF_NewStatus()};
    bool ok = request ? dispatch(&job, model) : fail(&job, WORKER_FAULT, "The request is not JSON: %s", error->text);
    json_object_set_new(reply, "ok", json_boolean(ok));
    json_object_set_new(reply, "seconds", json_real(job.seconds));
    if (!ok) {
        json_object_set_new(reply, "fault", json_string(job.fault == RUNTIME_FAULT ? "runtime" : "worker"));
        json_object_set_new(reply, "message", json_lossy(job.message));
    }
    send_reply(reply);
    json_decref(reply);
    TF_DeleteStatus(job.status);
    free(job.message);
}

int main() {
    open_transport();
    Model model = {0};
    json_error_t error;
    for (json_t *request; receive_request(&request, &error); json_decref(request)) answer(request, &error, &model);
    drop_model(&model);
    return EXIT_SUCCESS;
}
