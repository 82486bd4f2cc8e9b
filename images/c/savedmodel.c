#include <string.h>

#include "files.h"
#include "loaders.h"
#include "transport.h"
#include "wire.h"

// Field numbers of a map's entries, and from meta_graph.proto.
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { META_GRAPH_SIGNATURES = 5 };
enum { SIGNATURE_INPUTS = 1, SIGNATURE_OUTPUTS = 2 };
enum { TENSOR_INFO_NAME = 1, TENSOR_INFO_SPARSE = 4, TENSOR_INFO_COMPOSITE = 5 };

typedef struct {
    char *key;
    Bytes value;
} Entry;

typedef struct {
    Entry *entries;
    size_t count;
} Map;

static int by_key(const void *a, const void *b) { return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key); }

// Sorted, because protobuf writes a map in a different order each time.
static Map read_map(Bytes message, uint64_t number) {
    size_t count = 0;
    Bytes entry;
    for (Bytes rest = message; next_bytes(&rest, number, &entry);) count++;
    Entry *entries = allocate(count, sizeof *entries);
    for (size_t i = 0; next_bytes(&message, number, &entry); i++)
        entries[i] = (Entry){copy_text(bytes_field(entry, ENTRY_KEY)), bytes_field(entry, ENTRY_VALUE)};
    qsort(entries, count, sizeof *entries, by_key);
    return (Map){entries, count};
}

static void free_map(Map *map) {
    for (size_t i = 0; i < map->count; i++) free(map->entries[i].key);
    free(map->entries);
}

static bool lacks_signature(Job *job, const Map *signatures, const char *wanted) {
    char *keys = formatted("%s", signatures->count ? "" : "none");
    for (size_t i = 0; i < signatures->count; i++) {
        char *longer = formatted("%s%s'%s'", keys, i ? ", " : "", signatures->entries[i].key);
        free(keys);
        keys = longer;
    }
    fail(job, RUNTIME_FAULT, "The SavedModel has no signature '%s'. It has %s.", wanted, keys);
    free(keys);
    return false;
}

static bool bind_entry(Job *job, const Model *model, const Entry *entry, Ports *ports) {
    if (bytes_field(entry->value, TENSOR_INFO_SPARSE).data || bytes_field(entry->value, TENSOR_INFO_COMPOSITE).data)
        return fail(job, WORKER_FAULT,
                    "The signature's '%s' is a sparse or composite tensor, which the protocol cannot carry.",
                    entry->key);
    char *name = copy_text(bytes_field(entry->value, TENSOR_INFO_NAME));
    TF_Output tensor;
    bool found = find_tensor(job, model, name, &tensor);
    if (found) add_port(ports, entry->key, tensor);
    free(name);
    return found;
}

static bool bind_side(Job *job, const Model *model, Bytes signature, uint64_t side, Ports *ports) {
    Map infos = read_map(signature, side);
    bool ok = true;
    for (size_t i = 0; ok && i < infos.count; i++) ok = bind_entry(job, model, &infos.entries[i], ports);
    free_map(&infos);
    return ok;
}

static bool bind_signature(Job *job, Model *model, Bytes meta_graph, const char *wanted) {
    Map signatures = read_map(meta_graph, META_GRAPH_SIGNATURES);
    const Entry *found =
        bsearch(&(Entry){.key = (char *)wanted}, signatures.entries, signatures.count, sizeof *found, by_key);
    bool ok = found ? bind_side(job, model, found->value, SIGNATURE_INPUTS, &model->inputs) &&
                          bind_side(job, model, found->value, SIGNATURE_OUTPUTS, &model->outputs)
                    : lacks_signature(job, &signatures, wanted);
    free_map(&signatures);
    return ok;
}

bool load_savedmodel(Job *job, Model *model, const char *path) {
    const json_t *tag_list = texts_field(job, job->request, "tags");
    bool named = json_array_size(json_object_get(job->request, "outputs"));
    const char *signature = named ? nullptr : text_field(job, job->request, "signature");
    if (!tag_list || !(signature || (named && check_names(job))) || !check_folder(job, path)) return false;
    size_t count = json_array_size(tag_list);
    const char **tags = allocate(count, sizeof *tags);
    for (size_t i = 0; i < count; i++) tags[i] = json_string_value(json_array_get(tag_list, i));

    TF_SessionOptions *options = TF_NewSessionOptions();
    TF_Buffer *meta_graph = named ? nullptr : TF_NewBuffer();  // a copy of the whole graph
    TIMED(job, model->session = TF_LoadSessionFromSavedModel(options, nullptr, path, tags, count, model->graph,
                                                             meta_graph, job->status));
    bool ok = succeeded(job) &&
              (named ? bind_names(job, model)
                     : bind_signature(job, model, (Bytes){meta_graph->data, meta_graph->length}, signature));
    if (meta_graph) TF_DeleteBuffer(meta_graph);
    TF_DeleteSessionOptions(options);
    free(tags);
    return ok;
}
