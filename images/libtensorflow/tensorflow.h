// TensorFlow's C API: the wheel's own header, or our declarations where the wheel has none.
#pragma once

#if __has_include(<tensorflow/c/c_api.h>)
#include <tensorflow/c/c_api.h>
#else
#include "declarations.h"
#endif
