#include "model.h"

#include <string.h>

#include "files.h"
#include "transport.h"

// The colon before the output index, or the end of a name that has none.
static const char *operation_end(const char *name) {
    const char *colon = strrchr(name, ':');
    bool indexed = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    return indexed ? colon : name + strlen(name);
}

TF_Operation *find_operation(Job *job, const Model *model, const char *name) {
    char *bare = formatted("%.*s", (int)(operation_end(name) - name), name);
    TF_Operation *operation = TF_GraphOperationByName(model->graph, bare);
    if (!operation) fail(job, RUNTIME_FAULT, "The graph has no operation '%s', which '%s' refers to.", bare, name);
    free(bare);
    return operation;
}

bool find_tensor(Job *job, const Model *model, const char *name, TF_Output *tensor) {
    TF_Operation *operation = find_operation(job, model, name);
    if (!operation) return false;
    const char *colon = operation_end(name);
    long index = *colon ? strtol(colon + 1, nullptr, 10) : 0;
    int count = TF_OperationNumOutputs(operation);
    if (index >= count)
        return fail(job, RUNTIME_FAULT, "The graph has no tensor '%s': its operation has %d output(s).", name, count);
    *tensor = (TF_Output){operation, index};
    return true;
}

void add_port(Ports *ports, const char *name, TF_Output tensor) {
    Port *items = reallocarray(ports->items, ports->count + 1, sizeof *items);
    if (!items) out_of_memory();
    items[ports->count++] = (Port){formatted("%s", name), tensor};
    ports->items = items;
}

bool check_names(Job *job) {
    return texts_field(job, job->request, "inputs") && texts_field(job, job->request, "outputs");
}

static bool bind_side(Job *job, const Model *model, const char *side, Ports *ports) {
    const json_t *names = json_object_get(job->request, side);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        TF_Output tensor;
        if (!find_tensor(job, model, name, &tensor)) return false;
        add_port(ports, name, tensor);
    }
    return true;
}

bool bind_names(Job *job, Model *model) {
    return bind_side(job, model, "inputs", &model->inputs) && bind_side(job, model, "outputs", &model->outputs);
}

json_t *port_names(const Ports *ports) {
    json_t *names = json_array();
    for (size_t i = 0; i < ports->count; i++) json_array_append_new(names, json_lossy(ports->items[i].name));
    return names;
}

static void free_ports(Ports *ports) {
    for (size_t i = 0; i < ports->count; i++) free(ports->items[i].name);
    free(ports->items);
}

bool start_session(Job *job, Model *model) {
    TF_SessionOptions *options = TF_NewSessionOptions();
    TIMED(job, model->session = TF_NewSession(model->graph, options, job->status));
    TF_DeleteSessionOptions(options);
    return succeeded(job);
}

void drop_model(Model *model) {
    if (model->session) {
        TF_Status *ignored = TF_NewStatus();  // a failure here says nothing about the next model
        TF_CloseSession(model->session, ignored);
        TF_DeleteSession(model->session, ignored);
        TF_DeleteStatus(ignored);
    }
    if (model->graph) TF_DeleteGraph(model->graph);
    free_ports(&model->inputs);
    free_ports(&model->outputs);
    *model = (Model){0};
}
