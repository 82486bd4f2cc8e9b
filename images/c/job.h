// One request and its reply. A function that can fail records why in the job, and returns false or nullptr.
#pragma once

#include <jansson.h>

#include "tensorflow.h"

typedef enum { RUNTIME_FAULT, WORKER_FAULT } Fault;

typedef struct {
    json_t *request;
    json_t *reply;
    TF_Status *status;
    double seconds;
    Fault fault;
    char *message;  // nullptr until something fails
} Job;

// Records the job's first failure. Always returns false.
[[gnu::format(printf, 3, 4)]] bool fail(Job *job, Fault fault, const char *format, ...);

// Whether the last call that was given `job->status` succeeded. If not, that is the runtime's fault.
bool succeeded(Job *job);

double cpu_seconds();

// Runs a statement, and counts its CPU time as the runtime's.
#define TIMED(job, statement)                      \
    do {                                           \
        double started = cpu_seconds();            \
        statement;                                 \
        (job)->seconds += cpu_seconds() - started; \
    } while (0)

// A field of a request that must be a string, or a list of strings.
const char *text_field(Job *job, const json_t *object, const char *name);
json_t *texts_field(Job *job, const json_t *object, const char *name);

// A JSON string of any bytes, with U+FFFD for each that is not UTF-8.
json_t *json_lossy(const char *text);
