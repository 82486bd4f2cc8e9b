"""The protocol's commands."""

import inspect
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Dict, List, Optional
from unittest import mock

import numpy as np

import worker.formats  # noqa: F401
from worker.filling import still_seeded
from worker.forking import CAN_FORK
from worker.libraries import VERSIONS, keras
from worker.models import keras_labels
from worker.provided import call_with
from worker.reference import take_reference
from worker.registry import LOADERS, ROUTES, Runner
from worker.sources import run_loader
from worker.tensors import decode, dtype_name, encode

Message = Dict[str, Any]

PROTOCOL = 1
DECOY_SEED = 2**32 - 1  # outside the range of a case's seed
_JOBS_ON_ONE_KERNEL_CACHE = 50  # it grows with each new shape


def _read(tensors: List[Message]) -> List[Any]:
    return [decode(Path(each["file"]).read_bytes(), each["dtype"], each["shape"]) for each in tensors]


def _arguments(layer: Any) -> List[str]:
    return [*inspect.signature(layer.__init__).parameters, "trainable"]


def _clear_sessions(keep_kernels: bool) -> None:
    """Making the kernels of eager ops again takes a seventh of a small model's time, and they hold nothing of it."""
    eager = sys.modules.get("tensorflow.python.eager.context")
    with ExitStack() as patches:
        if keep_kernels and eager:
            patches.enter_context(mock.patch.object(eager.Context, "clear_kernel_cache", lambda _: None, create=True))
        keras.backend.clear_session()
        if "tf_keras" in sys.modules:
            sys.modules["tf_keras"].backend.clear_session()


class Jobs:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._runner: Optional[Runner] = None
        self._written = 0
        self._begun = 0

    def hello(self, request: Message) -> Message:
        reply = {
            "protocol": PROTOCOL,
            "versions": dict(sorted(VERSIONS.items())),
            "forks": CAN_FORK,
            "routes": [entry.declared for entry in ROUTES.values()],
            "loaders": [entry.declared for entry in LOADERS.values()],
        }
        if keras:
            classes = inspect.getmembers(keras.layers, inspect.isclass)
            reply["layers"] = {name: _arguments(layer) for name, layer in classes}
            reply["activations"] = dir(keras.activations)
        return reply

    def build(self, request: Message) -> Message:
        self._begin()
        calls = [_read(call) for call in request["calls"]]
        taken = take_reference(request["architecture"], request["seed"], calls, request["shakes"])
        return {
            "weights": taken["weights"],
            "calls": [self._write(arrays) for arrays in taken["calls"]],
            "shaken": [[self._write(arrays) for arrays in calls] for calls in taken["shaken"]],
        }

    def export(self, request: Message) -> Message:
        self._begin()
        entry = ROUTES[request["format"], request["route"]]
        path = str(Path(request["folder"], entry.declared["file"]))
        samples = [_read(call) for call in request["calls"]]
        tensors = dict(zip([each["name"] for each in request["tensors"]], _read(request["tensors"])))
        values = {**request, "cleanup": self._cleanup, "path": path, "samples": samples, "tensors": tensors}
        return {"path": path, **(call_with(entry.function, values) or {})}

    def load(self, request: Message) -> Message:
        self._begin()
        values = {**request, "cleanup": self._cleanup, "seed": DECOY_SEED}
        self._runner = runner = run_loader(values)
        reply: Message = {"inputs": list(runner.inputs), "outputs": list(runner.outputs)}
        if runner.model is not None:
            reply["labels"] = keras_labels(runner.model)
        if "model" in values:
            reply["unrestored"] = still_seeded(values["model"], request["architecture"], DECOY_SEED)
        return reply

    def run(self, request: Message) -> Message:
        assert self._runner, "no model is loaded"
        self._written = 0
        given = request["inputs"]
        if self._runner.inputs:
            by_name = {each["name"]: each for each in given}
            given = [by_name[name] for name in self._runner.inputs]
        arrays = _read(given)
        started = time.process_time()
        outputs = self._runner.call(arrays)
        return {"seconds": time.process_time() - started, "outputs": self._write(outputs, *self._runner.outputs)}

    def _begin(self) -> None:
        self._runner = None
        self._written = 0
        self._cleanup.close()
        self._begun += 1
        if keras:
            _clear_sessions(keep_kernels=bool(self._begun % _JOBS_ON_ONE_KERNEL_CACHE))

    def _write(self, arrays: Any, *names: str) -> List[Message]:
        tensors = []
        for index, value in enumerate(arrays):
            # A Session gives a scalar string as bytes, whose trailing zeros NumPy would drop.
            array = np.asarray(value, dtype=object if isinstance(value, bytes) else None)
            self._written += 1
            path = Path.cwd() / ("output-%d" % self._written)
            path.write_bytes(encode(array))
            name = names[index] if names else str(index)
            tensors.append({"name": name, "dtype": dtype_name(array), "shape": array.shape, "file": str(path)})
        return tensors
