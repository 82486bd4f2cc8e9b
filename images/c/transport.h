// Lines of JSON on the standard streams.
#pragma once

#include <jansson.h>

// Keeps standard output for replies, and sends whatever else is printed to standard error.
void open_transport();

// Returns false at the end of the input. If the line is not JSON, `*request` is nullptr and `error` says why.
bool receive_request(json_t **request, json_error_t *error);

void send_reply(const json_t *reply);

// Answers the current request with a worker fault and exits, since a crash would be blamed on the runtime.
[[noreturn]] void out_of_memory();

// `calloc` that never returns nullptr.
void *allocate(size_t count, size_t size);
