// Lines of JSON on the standard streams.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Keeps standard output for replies, and sends whatever else is printed to standard error.
void open_transport(void);

// Returns false at the end of the input. If the line is not JSON, `*request` is NULL and `error` says why.
bool receive_request(json_t **request, json_error_t *error);

void send_reply(const json_t *reply);

// Answers the current request with a worker fault and exits, since a crash would be blamed on the runtime.
_Noreturn void out_of_memory(void);

// `calloc` that never returns NULL.
void *allocate(size_t count, size_t size);
