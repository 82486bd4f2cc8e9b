// Has TensorFlow decode each TensorProto as the value of a Const, the way that it reads a frozen graph's weights.
#include <errno.h>
#include <unistd.h>

#include "files.h"
#include "loaders.h"
#include "wire.h"

// Field numbers from attr_value.proto and tensor.proto.
enum { ATTR_VALUE_TENSOR = 8 };
enum { TENSOR_DTYPE = 1 };

static bool add_constant(Job *job, Model *model, const char *name, Bytes proto) {
    // The output's own name need not be a valid name for a node.
    char *node = formatted("constant_%zu", model->outputs.count);
    TF_OperationDescription *description = TF_NewOperation(model->graph, "Const", node);
    free(node);
    TF_SetAttrType(description, "dtype", (TF_DataType)varint_field(proto, TENSOR_DTYPE));

    size_t size;
    uint8_t *value = wrap_field(ATTR_VALUE_TENSOR, proto, &size);
    TIMED(job, TF_SetAttrValueProto(description, "value", value, size, job->status));
    free(value);
    bool parsed = succeeded(job);

    TF_Operation *operation;  // finished even after a failure, since nothing else frees the description
    TIMED(job, operation = TF_FinishOperation(description, job->status));
    if (!parsed || !succeeded(job)) return false;
    add_port(&model->outputs, name, (TF_Output){operation, 0});
    return true;
}

static bool load_constant(Job *job, Model *model, const char *name, const char *path) {
    if (access(path, F_OK) && errno == ENOENT)
        return fail(job, RUNTIME_FAULT, "The artifact has no tensor '%s': there is no %s.", name, path);
    size_t size;
    void *data = read_file(job, path, &size);
    bool ok = data && add_constant(job, model, name, (Bytes){data, size});
    free(data);
    return ok;
}

bool load_tensorproto(Job *job, Model *model, const char *folder) {
    const json_t *names = texts_field(job, job->request, "outputs");
    bool ok = names && check_folder(job, folder);
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        char *path = formatted("%s/%s.pb", folder, name);
        ok = load_constant(job, model, name, path);
        free(path);
    }
    return ok && start_session(job, model);
}
