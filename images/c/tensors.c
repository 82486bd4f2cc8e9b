#include "tensors.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "layout.h"
#include "transport.h"

// TensorFlow aborts on a shape with more axes, which would look like its own crash.
enum { HIGHEST_RANK = 254 };

typedef struct {
    const char *name;
    TF_DataType code;
    size_t width;
} Dtype;

static const Dtype DTYPES[] = {
    {"float16", TF_HALF, 2},        {"float32", TF_FLOAT, 4},          {"float64", TF_DOUBLE, 8},
    {"int8", TF_INT8, 1},           {"int16", TF_INT16, 2},            {"int32", TF_INT32, 4},
    {"int64", TF_INT64, 8},         {"uint8", TF_UINT8, 1},            {"uint16", TF_UINT16, 2},
    {"uint32", TF_UINT32, 4},       {"uint64", TF_UINT64, 8},          {"bool", TF_BOOL, 1},
    {"complex64", TF_COMPLEX64, 8}, {"complex128", TF_COMPLEX128, 16}, {"string", TF_STRING, 0},
    {0},
};

static const Dtype *read_dtype(Job *job, const json_t *description) {
    const char *name = text_field(job, description, "dtype");
    if (!name) return nullptr;
    for (const Dtype *each = DTYPES; each->name; each++)
        if (!strcmp(each->name, name)) return each;
    fail(job, WORKER_FAULT, "The protocol has no dtype '%s'.", name);
    return nullptr;
}

static bool read_shape(const json_t *list, int64_t *shape, int64_t *count) {
    if (!json_is_array(list) || json_array_size(list) > HIGHEST_RANK) return false;
    *count = 1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *length = json_array_get(list, i);
        shape[i] = json_is_integer(length) ? json_integer_value(length) : -1;
        if (shape[i] < 0 || __builtin_mul_overflow(*count, shape[i], count)) return false;
    }
    return true;
}

static bool holds_elements(const Dtype *dtype, const void *data, size_t size, size_t count) {
    if (dtype->code == TF_STRING) return holds_strings(data, size, count);
    return size % dtype->width == 0 && size / dtype->width == count;
}

TF_Tensor *read_tensor(Job *job, const json_t *description) {
    const Dtype *dtype = read_dtype(job, description);
    const char *path = text_field(job, description, "file");
    if (!dtype || !path) return nullptr;
    const json_t *lengths = json_object_get(description, "shape");
    int64_t shape[HIGHEST_RANK], count;
    if (!read_shape(lengths, shape, &count)) {
        fail(job, WORKER_FAULT, "The request has no valid shape for %s.", path);
        return nullptr;
    }
    int rank = json_array_size(lengths);

    size_t size;
    void *data = read_file(job, path, &size);
    if (!data) return nullptr;
    if (!holds_elements(dtype, data, size, count)) {
        fail(job, WORKER_FAULT, "The %zu bytes of %s are not %zu elements of %s.", size, path, (size_t)count,
             dtype->name);
        free(data);
        return nullptr;
    }
    TF_Tensor *tensor;
    if (dtype->code == TF_STRING) {
        tensor = string_tensor(shape, rank, data, count);
        free(data);
    } else {
        tensor = adopt_tensor(dtype->code, shape, rank, data, size);
    }
    if (!tensor) fail(job, WORKER_FAULT, "Cannot make a tensor of %s.", path);
    return tensor;
}

// Returns false if the tensor's memory does not match its shape. Errors in writing stay in `file`.
static bool write_elements(FILE *file, const Dtype *dtype, const TF_Tensor *tensor) {
    size_t count = TF_TensorElementCount(tensor);
    if (dtype->code != TF_STRING) {
        if (TF_TensorByteSize(tensor) != count * dtype->width) return false;
        if (count) fwrite(TF_TensorData(tensor), dtype->width, count, file);
        return true;
    }
    for (size_t i = 0, size; i < count; i++) {
        const char *text;
        if (!string_at(tensor, i, &text, &size)) return false;
        fwrite(&(uint64_t){size}, sizeof(uint64_t), 1, file);
        fwrite(text, 1, size, file);
    }
    return true;
}

static bool write_file(Job *job, const char *path, const Dtype *dtype, const TF_Tensor *tensor) {
    FILE *file = fopen(path, "wb");
    if (!file) return fail(job, WORKER_FAULT, "Cannot write %s: %s.", path, strerror(errno));
    bool consistent = write_elements(file, dtype, tensor), written = !ferror(file);
    if (fclose(file) || !written) return fail(job, WORKER_FAULT, "Cannot write %s: %s.", path, strerror(errno));
    return consistent || fail(job, WORKER_FAULT, "The memory of the tensor for %s does not match its shape.", path);
}

static json_t *describe(Job *job, const char *name, const Dtype *dtype, const TF_Tensor *tensor, const char *path) {
    json_t *shape = json_array();
    for (int axis = 0; axis < TF_NumDims(tensor); axis++)
        json_array_append_new(shape, json_integer(TF_Dim(tensor, axis)));
    json_t *description =
        json_pack("{sosssoss}", "name", json_lossy(name), "dtype", dtype->name, "shape", shape, "file", path);
    if (!description) fail(job, WORKER_FAULT, "The path %s is not UTF-8.", path);
    return description;
}

json_t *write_tensor(Job *job, const char *name, size_t index, const TF_Tensor *tensor) {
    const Dtype *dtype = DTYPES;
    while (dtype->name && dtype->code != TF_TensorType(tensor)) dtype++;
    if (!dtype->name) {
        fail(job, WORKER_FAULT, "The output '%s' has TensorFlow's dtype %d, which the protocol cannot carry.", name,
             (int)TF_TensorType(tensor));
        return nullptr;
    }
    char *folder = getcwd(nullptr, 0);
    if (!folder) {
        fail(job, WORKER_FAULT, "Cannot find the working directory: %s.", strerror(errno));
        return nullptr;
    }
    char *path = formatted("%s/output-%zu", folder, index);
    json_t *description = write_file(job, path, dtype, tensor) ? describe(job, name, dtype, tensor, path) : nullptr;
    free(path);
    free(folder);
    return description;
}
