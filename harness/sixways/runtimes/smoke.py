"""The test that a runtime passes before its first cell: load a known model and get its known answer."""

import shutil
from pathlib import Path

import numpy as np

from sixways.cases.model import Case, Input, Layer
from sixways.errors import BrokenRuntime
from sixways.folders import IMAGES
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.protocol import VERSION, Hello, Loaded, Ran, open_folder, write_tensor

START_DEADLINE = 300.0

# Each file computes y = 2x + 1; images/smoke/make.py wrote them.
_FILES = {"graphdef": "affine.pb", "tflite": "affine.tflite", "onnx": "affine.onnx", "arrays": "affine.npz"}
_AFFINE = Case("dense", (Input((3,)),), (Layer("Dense", {"units": 3}),))
_X = np.array([[1.0, -2.0, 0.5]], "float32")


class CannotImport(BrokenRuntime):
    """The library under test fails before it is asked anything."""


def prepare_smoke(shared: Path) -> None:
    folder = open_folder(shared, "smoke")
    for name in (*_FILES.values(), "affine.json"):
        Path(shutil.copyfile(IMAGES / "smoke" / name, folder / name)).chmod(0o644)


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


def _check_answer(worker: Worker, hello: Hello, shared: Path) -> None:
    loader = next((each for format in _FILES for each in hello.loaders if each.format == format), None)
    if not loader:
        raise BrokenRuntime(f"The worker reads none of {', '.join(_FILES)}, so it cannot be smoke-tested.")
    loaded = worker.ask(
        "load",
        Loaded,
        START_DEADLINE,
        format=loader.format,
        loader=loader.name,
        path=str(shared / "smoke" / _FILES[loader.format]),
        tags=[],
        signature="",
        inputs=["x:0"],
        outputs=["y:0"],
        **({"architecture": _AFFINE.architecture} if loader.rebuilds else {}),
    )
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
