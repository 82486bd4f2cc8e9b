"""Runtimes as a run reports them, for tests that render code without starting a worker."""

from sixways.results import RuntimeInfo


def _runtime(language="python", **versions):
    return RuntimeInfo(language=language, backend="local", versions=versions)


RUNTIMES = {
    "py-tf1.2": _runtime(python="3.6.15", tensorflow="1.2.1"),
    "py-tf1.15": _runtime(python="3.7.12", tensorflow="1.15.5", keras="2.2.4-tf"),
    "py-tf2.15": _runtime(python="3.11.9", tensorflow="2.15.1", keras="2.15.0", tf2onnx="1.16.1"),
    "py-tf2.19": _runtime(python="3.12.9", tensorflow="2.19.1", keras="3.11.3", tf2onnx="1.16.1", tf_keras="2.19.0"),
    "litert": _runtime(python="3.12.9", ai_edge_litert="2.5.1"),
    "tflite-2.14": _runtime(python="3.11.9", tflite_runtime="2.14.0"),
    "onnxruntime": _runtime(python="3.12.9", onnxruntime="1.32.0"),
    "c-tf1.15": _runtime("c", tensorflow="1.15.5"),
    "c-tf2.15": _runtime("c", tensorflow="2.15.1"),
}
