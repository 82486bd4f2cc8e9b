#pragma once

#include "job.h"

// A whole file, in memory from `aligned_memory` that the caller frees.
void *read_file(Job *job, const char *path, size_t *size);

// Keeps a folder that the worker cannot open from being reported as a model that TensorFlow refuses.
bool check_folder(Job *job, const char *path);

// `asprintf` that never returns nullptr.
[[gnu::format(printf, 1, 2)]] char *formatted(const char *format, ...);
