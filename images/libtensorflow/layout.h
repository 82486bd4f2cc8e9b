// How a tensor's elements lie in memory. For strings, that depends on the version of TensorFlow.
#pragma once

#include "tensorflow.h"

// Memory that TensorFlow can use without copying it, or nullptr. Release it with `free`.
void *aligned_memory(size_t size);

// Takes over `data`, which comes from `aligned_memory` and has the size that the dtype and shape call for.
TF_Tensor *adopt_tensor(TF_DataType dtype, const int64_t *shape, int rank, void *data, size_t size);

// Whether `data` is exactly `count` strings as the worker protocol encodes them.
bool holds_strings(const void *data, size_t size, size_t count);

// Copies `count` strings that `holds_strings` accepts. Returns nullptr when there is no memory.
TF_Tensor *string_tensor(const int64_t *shape, int rank, const void *data, size_t count);

// Finds one element of a string tensor, without copying it. Returns false if the tensor is malformed.
bool string_at(const TF_Tensor *tensor, size_t index, const char **text, size_t *size);
