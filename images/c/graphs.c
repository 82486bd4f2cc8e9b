// The loaders of a GraphDef, and of a MetaGraphDef with its checkpoint.
#include <string.h>

#include "files.h"
#include "layout.h"
#include "loaders.h"
#include "transport.h"
#include "wire.h"

// Field numbers from meta_graph.proto and saver.proto.
enum { META_GRAPH_GRAPH = 2, META_GRAPH_SAVER = 3 };
enum { SAVER_FILENAME_TENSOR = 1, SAVER_RESTORE_OPERATION = 3 };

static bool import_graph(Job *job, Model *model, Bytes graph) {
    TF_Buffer buffer = {.data = graph.data, .length = graph.size};
    TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
    TIMED(job, TF_GraphImportGraphDef(model->graph, &buffer, options, job->status));
    TF_DeleteImportGraphDefOptions(options);
    return succeeded(job) && bind_names(job, model);
}

bool load_graphdef(Job *job, Model *model, const char *path) {
    if (!check_names(job)) return false;
    size_t size;
    void *data = read_file(job, path, &size);
    bool ok = data && import_graph(job, model, (Bytes){data, size});
    free(data);
    return ok && start_session(job, model);
}

static TF_Tensor *scalar_string(const char *text) {
    uint64_t length = strlen(text);
    char *encoded = allocate(sizeof length + length, 1);
    memcpy(mempcpy(encoded, &length, sizeof length), text, length);
    TF_Tensor *tensor = string_tensor(nullptr, 0, encoded, 1);
    if (!tensor) out_of_memory();
    free(encoded);
    return tensor;
}

static bool restore(Job *job, const Model *model, const char *target, const char *feed, const char *prefix) {
    const TF_Operation *operation = find_operation(job, model, target);
    TF_Output filename;
    if (!operation || !find_tensor(job, model, feed, &filename)) return false;
    TF_Tensor *value = scalar_string(prefix);
    TIMED(job, TF_SessionRun(model->session, nullptr, &filename, &value, 1, nullptr, nullptr, 0, &operation, 1, nullptr,
                             job->status));
    TF_DeleteTensor(value);
    return succeeded(job);
}

// The C API has no call that reads a MetaGraphDef, so the verdict on a damaged one is given here.
static bool check_meta_graph(Job *job, Bytes meta_graph, const char *path) {
    if (!well_formed(meta_graph) || !well_formed(bytes_field(meta_graph, META_GRAPH_SAVER)))
        return fail(job, RUNTIME_FAULT, "%s is not a valid MetaGraphDef.", path);
    return bytes_field(meta_graph, META_GRAPH_GRAPH).data || fail(job, RUNTIME_FAULT, "%s has no graph.", path);
}

static bool open_meta_graph(Job *job, Model *model, Bytes meta_graph, const char *prefix) {
    if (!import_graph(job, model, bytes_field(meta_graph, META_GRAPH_GRAPH)) || !start_session(job, model))
        return false;
    Bytes saver = bytes_field(meta_graph, META_GRAPH_SAVER);
    if (!saver.size) return true;  // a graph without variables is saved without one
    char *target = copy_text(bytes_field(saver, SAVER_RESTORE_OPERATION));
    char *feed = copy_text(bytes_field(saver, SAVER_FILENAME_TENSOR));
    bool ok = restore(job, model, target, feed, prefix);
    free(feed);
    free(target);
    return ok;
}

bool load_metagraph(Job *job, Model *model, const char *prefix) {
    if (!check_names(job)) return false;
    char *path = formatted("%s.meta", prefix);
    size_t size = 0;
    void *data = read_file(job, path, &size);
    Bytes meta_graph = {data, size};
    bool ok = data && check_meta_graph(job, meta_graph, path) && open_meta_graph(job, model, meta_graph, prefix);
    free(data);
    free(path);
    return ok;
}
