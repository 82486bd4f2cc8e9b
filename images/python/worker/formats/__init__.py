"""One module a way of saving. Importing it registers its routes and loaders."""

from worker.formats import checkpoint, graph, keras_file, onnx, savedmodel, tflite, weights

__all__ = ["checkpoint", "graph", "keras_file", "onnx", "savedmodel", "tflite", "weights"]
