#pragma once

#include "model.h"

// Fills in a model whose graph is empty. If it fails, the caller drops what there is.
typedef bool Load(Job *job, Model *model, const char *path);

Load load_savedmodel, load_graphdef, load_metagraph, load_tensorproto;
