"""The test that a runtime passes before its first cell: load a known model and get its known answer."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from sixways.cases.model import Case, Input, Layer
from sixways.errors import BrokenRuntime
from sixways.folders import IMAGES
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.protocol import VERSION, Hello, Loaded, Loader, Ran, write_tensor
from sixways.storage import open_to_readers

START_DEADLINE = 300.0

# Each file computes y = 2x + 1; images/smoke/make.py wrote them.
_FILES = {
    "graphdef": "affine.pb",
    "tflite": "affine.tflite",
    "onnx": "affine.onnx",
    "arrays": "affine.npz",
    "savedmodel": "affine",
}
_AFFINE = Case("dense", (Input((3,)),), (Layer("Dense", {"units": 3}),))
_X = np.array([[1.0, -2.0, 0.5]], "float32")


class CannotImport(BrokenRuntime):
    """The library under test fails before it is asked anything."""


def prepare_smoke(shared: Path) -> None:
    open_to_readers(shutil.copytree(IMAGES / "smoke", shared / "smoke", copy_function=shutil.copyfile))


def greet(worker: Worker, shared: Path, smoke_test: bool) -> Hello:
    try:
        hello = worker.ask("hello", Hello, START_DEADLINE, protocol=VERSION)
        if hello.protocol != VERSION:
            raise BrokenRuntime(f"The worker speaks protocol {hello.protocol}, and sixways speaks {VERSION}.")
        if smoke_test:
            _check_answer(worker, hello, shared)
    except StepFailed as failure:
        kind = CannotImport if (failure.command, failure.how) == ("hello", "error") else BrokenRuntime
        raise kind(f"It failed its smoke test. {_cause(str(failure))}{failure}") from failure
    return hello


def sample_request(loader: Loader, shared: Path) -> dict[str, Any] | None:
    """The `load` of a model that computes 2x + 1, where there is one that this loader takes."""
    if loader.format not in _FILES or loader.routes:
        return None
    bare = loader.format == "graphdef"
    return {
        "format": loader.format,
        "loader": loader.name,
        "path": str(shared / "smoke" / _FILES[loader.format]),
        "tags": ["serve"],
        "signature": "serving_default",
        "inputs": ["x:0"] * bare,
        "outputs": ["y:0"] * bare,
        **({"architecture": _AFFINE.architecture} if loader.rebuilds else {}),
    }


def _check_answer(worker: Worker, hello: Hello, shared: Path) -> None:
    requests = (sample_request(each, shared) for format in _FILES for each in hello.loaders if each.format == format)
    if not (request := next(filter(None, requests), None)):
        raise BrokenRuntime(f"The worker reads none of {', '.join(_FILES)}, so it cannot be smoke-tested.")
    loaded = worker.ask("load", Loaded, START_DEADLINE, **request)
    inputs = [write_tensor(name, _X, worker.scratch / "smoke-input") for name in loaded.inputs or ["x0"]]
    answer = [worker.collect(each) for each in worker.ask("run", Ran, START_DEADLINE, inputs=inputs).outputs]
    if len(answer) != 1 or not np.array_equal(answer[0], 2 * _X + 1):
        raise BrokenRuntime(f"It failed its smoke test: for 2x + 1 of {_X.tolist()} it gave {answer}.")


def _cause(message: str) -> str:
    if "SIGILL" in message or "compiled to use AVX" in message:
        return (
            "This processor lacks the AVX instructions that TensorFlow needs, as emulation on Apple Silicon may; "
            "there, use `--backend local`. "
        )
    return ""
