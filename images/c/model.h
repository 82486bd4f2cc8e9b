// A loaded model: a graph, its session, and the tensors to feed and fetch.
#pragma once

#include "job.h"

// A tensor of the graph, under the name that the protocol knows it by.
typedef struct {
    char *name;
    TF_Output tensor;
} Port;

typedef struct {
    Port *items;
    size_t count;
} Ports;

typedef struct {
    TF_Graph *graph;
    TF_Session *session;
    Ports inputs;
    Ports outputs;
} Model;

// Both take a name such as `dense/BiasAdd:0`, where `:0` may be left out.
TF_Operation *find_operation(Job *job, const Model *model, const char *name);
bool find_tensor(Job *job, const Model *model, const char *name, TF_Output *tensor);

void add_port(Ports *ports, const char *name, TF_Output tensor);
json_t *port_names(const Ports *ports);

// The request's `inputs` and `outputs`, as tensor names. The check comes before any loading, so that a bad request
// never gets the runtime's verdict.
bool check_names(Job *job);
bool bind_names(Job *job, Model *model);

bool start_session(Job *job, Model *model);

// Frees whatever the model has so far, and leaves it empty.
void drop_model(Model *model);
