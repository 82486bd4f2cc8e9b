#include "run.h"

#include <string.h>

#include "tensors.h"
#include "transport.h"

// One side of a call, in the parallel arrays that TF_SessionRun takes.
typedef struct {
    TF_Output *tensors;
    TF_Tensor **values;
    size_t count;
} Side;

static Side new_side(size_t room) {
    return (Side){allocate(room, sizeof(TF_Output)), allocate(room, sizeof(TF_Tensor *)), 0};
}

static void free_side(Side *side) {
    for (size_t i = 0; i < side->count; i++)
        if (side->values[i]) TF_DeleteTensor(side->values[i]);
    free(side->tensors);
    free(side->values);
}

static bool includes(const Side *side, TF_Output tensor) {
    for (size_t i = 0; i < side->count; i++)
        if (side->tensors[i].oper == tensor.oper && side->tensors[i].index == tensor.index) return true;
    return false;
}

static const json_t *find_input(const json_t *inputs, const char *name) {
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        const char *given = json_string_value(json_object_get(input, "name"));
        if (given && !strcmp(given, name)) return input;
    }
    return nullptr;
}

static bool read_feeds(Job *job, const Ports *ports, Side *feeds) {
    const json_t *inputs = json_object_get(job->request, "inputs");
    if (!json_is_array(inputs) || json_array_size(inputs) != ports->count)
        return fail(job, WORKER_FAULT, "The request needs 'inputs' as a list of %zu tensor(s).", ports->count);
    for (size_t i = 0; i < ports->count; i++) {
        const Port *port = &ports->items[i];
        const json_t *input = find_input(inputs, port->name);
        if (!input) return fail(job, WORKER_FAULT, "The request lacks the input '%s'.", port->name);
        // Two keys of a signature may name one tensor, and TensorFlow refuses to be fed it twice.
        if (includes(feeds, port->tensor)) continue;
        TF_Tensor *value = read_tensor(job, input);
        if (!value) return false;
        feeds->tensors[feeds->count] = port->tensor;
        feeds->values[feeds->count++] = value;
    }
    return true;
}

static bool call(Job *job, const Model *model, const Side *feeds, Side *fetches) {
    for (size_t i = 0; i < model->outputs.count; i++) fetches->tensors[i] = model->outputs.items[i].tensor;
    fetches->count = model->outputs.count;
    TIMED(job, TF_SessionRun(model->session, nullptr, feeds->tensors, feeds->values, feeds->count, fetches->tensors,
                             fetches->values, fetches->count, nullptr, 0, nullptr, job->status));
    return succeeded(job);
}

static bool write_outputs(Job *job, const Ports *ports, const Side *fetches) {
    json_t *outputs = json_array();
    for (size_t i = 0; i < ports->count; i++) {
        json_t *output = write_tensor(job, ports->items[i].name, i, fetches->values[i]);
        if (!output) {
            json_decref(outputs);
            return false;
        }
        json_array_append_new(outputs, output);
    }
    json_object_set_new(job->reply, "outputs", outputs);
    return true;
}

bool run_model(Job *job, const Model *model) {
    if (!model->session) return fail(job, WORKER_FAULT, "No model is loaded.");
    Side feeds = new_side(model->inputs.count), fetches = new_side(model->outputs.count);
    bool ok = read_feeds(job, &model->inputs, &feeds) && call(job, model, &feeds, &fetches) &&
              write_outputs(job, &model->outputs, &fetches);
    free_side(&feeds);
    free_side(&fetches);
    return ok;
}
