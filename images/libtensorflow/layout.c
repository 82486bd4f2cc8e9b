#include "layout.h"

#include <stdlib.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Tensor files are little-endian, and the workers do not swap bytes."
#endif

enum { ALIGNMENT = 64 };

void *aligned_memory(size_t size) {
    void *data;
    return posix_memalign(&data, ALIGNMENT, size ? size : 1) ? nullptr : data;
}

static void release_memory(void *data, size_t size, void *argument) {
    (void)size, (void)argument;
    free(data);
}

TF_Tensor *adopt_tensor(TF_DataType dtype, const int64_t *shape, int rank, void *data, size_t size) {
    return TF_NewTensor(dtype, shape, rank, data, size, release_memory, nullptr);
}

// Returns the string at `*cursor`, and moves the cursor past it.
static const char *next_string(const char **cursor, uint64_t *length) {
    memcpy(length, *cursor, sizeof *length);
    const char *text = *cursor + sizeof *length;
    *cursor = text + *length;
    return text;
}

bool holds_strings(const void *data, size_t size, size_t count) {
    size_t used = 0;
    for (uint64_t length; count; count--, used += length) {
        if (size - used < sizeof length) return false;
        memcpy(&length, (const char *)data + used, sizeof length);
        used += sizeof length;
        if (size - used < length) return false;
    }
    return used == size;
}

#if __has_include(<tensorflow/c/tf_tstring.h>)

// From 2.4 on, an array of TF_TString. The header's inline functions work on wheels that export none for it.
#include <tensorflow/c/tf_tstring.h>

// A variable may keep the tensor after the run, so the strings live until TensorFlow lets go of it.
static void release_strings(void *data, size_t size, void *argument) {
    (void)argument;
    TF_TString *strings = data;
    for (size_t i = 0; i < size / sizeof *strings; i++) TF_TString_Dealloc(&strings[i]);
    free(data);
}

TF_Tensor *string_tensor(const int64_t *shape, int rank, const void *data, size_t count) {
    TF_TString *strings = aligned_memory(count * sizeof *strings);
    if (!strings) return nullptr;
    const char *cursor = data;
    for (size_t i = 0; i < count; i++) {
        uint64_t length;
        const char *text = next_string(&cursor, &length);
        TF_TString_Init(&strings[i]);
        TF_TString_Copy(&strings[i], text, length);
    }
    return TF_NewTensor(TF_STRING, shape, rank, strings, count * sizeof *strings, release_strings, nullptr);
}

bool string_at(const TF_Tensor *tensor, size_t index, const char **text, size_t *size) {
    const TF_TString *strings = TF_TensorData(tensor);
    if (index >= TF_TensorByteSize(tensor) / sizeof *strings) return false;
    *text = TF_TString_GetDataPointer(&strings[index]);
    *size = TF_TString_GetSize(&strings[index]);
    return true;
}

#else

// Before 2.4, a table of 64-bit offsets, then each string behind its length as a varint.

TF_Tensor *string_tensor(const int64_t *shape, int rank, const void *data, size_t count) {
    const char *cursor = data;
    uint64_t length;
    size_t table = count * sizeof(uint64_t), room = 0;
    for (size_t i = 0; i < count; i++) {
        next_string(&cursor, &length);
        room += TF_StringEncodedSize(length);
    }
    uint64_t *offsets = aligned_memory(table + room);
    if (!offsets) return nullptr;

    TF_Status *status = TF_NewStatus();  // stays OK, since the room is exact
    cursor = data;
    for (size_t i = 0, used = 0; i < count; i++) {
        const char *text = next_string(&cursor, &length);
        offsets[i] = used;
        used += TF_StringEncode(text, length, (char *)offsets + table + used, room - used, status);
    }
    TF_DeleteStatus(status);
    return adopt_tensor(TF_STRING, shape, rank, offsets, table + room);
}

bool string_at(const TF_Tensor *tensor, size_t index, const char **text, size_t *size) {
    const uint64_t *offsets = TF_TensorData(tensor);
    size_t count = TF_TensorElementCount(tensor), total = TF_TensorByteSize(tensor);
    if (index >= count || count > total / sizeof *offsets) return false;
    size_t room = total - count * sizeof *offsets;
    if (offsets[index] >= room) return false;
    room -= offsets[index];

    TF_Status *status = TF_NewStatus();
    size_t used = TF_StringDecode((const char *)&offsets[count] + offsets[index], room, text, size, status);
    bool decoded = TF_GetCode(status) == TF_OK && used <= room;
    TF_DeleteStatus(status);
    return decoded;
}

#endif
