// The protocol's tensors: a JSON description, and a file of elements.
#pragma once

#include "job.h"

TF_Tensor *read_tensor(Job *job, const json_t *description);

// Writes the file `output-INDEX` in the working directory, and returns its description.
json_t *write_tensor(Job *job, const char *name, size_t index, const TF_Tensor *tensor);
