"""One module a way of saving. Importing it registers its routes and loaders."""

from worker.formats import (
    arrays,
    checkpoint,
    graph,
    keras_file,
    onnx,
    portable,
    savedmodel,
    tensorproto,
    tflite,
    weights,
)

__all__ = [
    "arrays",
    "checkpoint",
    "graph",
    "keras_file",
    "onnx",
    "portable",
    "savedmodel",
    "tensorproto",
    "tflite",
    "weights",
]
