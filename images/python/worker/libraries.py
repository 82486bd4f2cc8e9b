"""The libraries under test, and their versions. `tf`, `v1` and `keras` are None where they are not installed."""

import platform
import re
import sys
from pathlib import Path
from typing import Any, Dict, Tuple

_REPORTED = (
    "tensorflow", "keras", "tf_keras", "ai_edge_litert", "tflite_runtime", "onnxruntime", "tf2onnx", "onnx", "numpy",
    "protobuf", "h5py",
)  # fmt: skip


def _installed() -> Dict[str, str]:
    versions = {"python": platform.python_version()}
    for folder in reversed(sys.path):  # an overlay comes first on the path, and wins
        for record in Path(folder).glob("*.dist-info"):
            name, _, version = record.stem.lower().partition("-")
            name = name.replace("tensorflow_cpu", "tensorflow")
            if name in _REPORTED:
                versions[name] = version
    return versions


def _numbers(version: str) -> Tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version)[:2])


def satisfied(need: str) -> bool:
    """Whether a need such as `tf2onnx`, `keras>=2.13` or `tensorflow<2` holds here."""
    name, operator, bound = [*re.split("(>=|<)", need), "", ""][:3]
    if name not in VERSIONS:
        return False
    return not operator or (_numbers(VERSIONS[name]) >= _numbers(bound)) == (operator == ">=")


VERSIONS = _installed()
tf: Any = None
v1: Any = None
keras: Any = None

if "tensorflow" in VERSIONS:
    import tensorflow

    tf = tensorflow
    VERSIONS["tensorflow"] = tf.__version__
    v1 = tf.compat.v1 if satisfied("tensorflow>=1.15") else tf
    if satisfied("tensorflow>=1.15"):
        keras = tf.keras
        # Before TensorFlow 2.6, Keras was no package of its own.
        VERSIONS["keras"] = VERSIONS.get("keras") or keras.__version__
