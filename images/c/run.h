#pragma once

#include "model.h"

// Answers a `run` request.
bool run_model(Job *job, const Model *model);
