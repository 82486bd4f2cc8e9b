"""Whether a worker speaks the protocol as `docs/protocol.md` gives it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sixways.errors import BrokenRuntime
from sixways.runtimes.client import NoReference, StepFailed, Worker
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import DTYPES, Array, Loaded, Loader, Ran, dtype_name, encode, write_tensor
from sixways.runtimes.smoke import sample_request
from sixways.storage import open_to_readers

_X = np.array([[3.0, 0.25, -8.0]], "float32")


class Outcome(NamedTuple):
    rule: str
    problem: str  # empty if it holds


def conform(pool: Pool, runtime: str) -> Iterator[Outcome]:
    """The runtime has passed its smoke test, which covers `hello`."""
    hello = pool.greet(runtime)
    yield Outcome("`hello` reports versions", "" if hello.versions else "It reports none.")
    known = [(each, request) for each in hello.loaders if (request := sample_request(each, pool.shared))]
    rules: dict[str, tuple[Loader, Callable[[Worker], None]]] = {}
    for loader, request in known:
        name = f"{loader.format} by {loader.name}"
        rules[f"{name} gives the known answer, call after call"] = loader, partial(_answers, request)
        if loader.format != "arrays":  # which the worker parses, and no runtime
            damaged = partial(_refuses, request, pool.shared)
            rules[f"{name} takes a damaged file for the runtime's fault"] = loader, damaged
        if loader.format == "graphdef":
            rules[f"{name} hands back tensors of each dtype"] = loader, partial(_echoes, request, pool.shared)
    loader, request = known[0]
    rules["an unknown field is ignored"] = loader, partial(_answers, {**request, "future": [1]})
    rules["an unknown command is the worker's fault"] = loader, partial(_blames_itself, request, "dance", {})
    wrong = {**request, "loader": "none"}
    rules["an unknown loader is the worker's fault"] = loader, partial(_blames_itself, request, "load", wrong)
    for rule, (loader, test) in rules.items():
        try:
            pool.run(Place(runtime, loader.process), test)
        except (BrokenRuntime, NoReference, StepFailed) as error:
            yield Outcome(rule, str(error))
        else:
            yield Outcome(rule, "")


def _call(worker: Worker, loaded: Loaded, array: Array) -> Array:
    inputs = [write_tensor(name, array, worker.scratch / "input") for name in loaded.inputs or ["x0"]]
    outputs = worker.ask("run", Ran, inputs=inputs).outputs
    if len(outputs) != 1 or (loaded.outputs and (outputs[0].name,) != loaded.outputs):
        raise BrokenRuntime(f"It gave {[each.name for each in outputs]} after it listed {list(loaded.outputs)}.")
    return worker.collect(outputs[0])


def _expect(actual: Array, wanted: Array) -> None:
    if (dtype_name(actual), actual.shape, encode(actual)) != (dtype_name(wanted), wanted.shape, encode(wanted)):
        raise BrokenRuntime(f"It gave {actual!r} for {wanted!r}.")


def _answers(request: dict[str, Any], worker: Worker) -> None:
    loaded = worker.ask("load", Loaded, None, **request)
    for array in (_X, -_X):
        _expect(_call(worker, loaded, array), 2 * array + 1)


def _refuses(request: dict[str, Any], shared: Path, worker: Worker) -> None:
    """And the model before it is gone, and the next one loads."""
    _answers(request, worker)
    sample, home = Path(request["path"]), shared / "damaged"
    for file in filter(Path.is_file, sample.parent.rglob("*")):
        copy = home / file.relative_to(sample.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"\xff" * 64 if file.is_relative_to(sample) else file.read_bytes())
    open_to_readers(home)
    try:
        worker.ask("load", Loaded, None, **{**request, "path": str(home / sample.name)})
    except StepFailed as failure:
        if failure.how != "error" or not str(failure):
            raise BrokenRuntime(f"It must answer with a message. {failure}") from failure
    else:
        raise BrokenRuntime("It loaded the file.")
    _blames_itself(request, "run", {"inputs": []}, worker)


def _blames_itself(request: dict[str, Any], command: str, fields: dict[str, Any], worker: Worker) -> None:
    try:
        worker.ask(command, object, None, **fields)
    except BrokenRuntime:
        if not worker.alive:
            raise
    except StepFailed as failure:
        raise BrokenRuntime(f"It must answer `{command}` with the fault `worker`. {failure}") from failure
    else:
        raise BrokenRuntime(f"It answered `{command}` with `ok`.")
    _answers(request, worker)


def _echoes(request: dict[str, Any], shared: Path, worker: Worker) -> None:
    """A runtime may refuse a dtype, but what it hands back must be what it got."""
    from tensorboard.compat.proto.graph_pb2 import GraphDef

    from sixways.artifacts.graphs.tensors import dtype_number

    for dtype in DTYPES:
        graph = GraphDef()
        graph.versions.producer = 22
        start = graph.node.add(name="x", op="Placeholder")
        start.attr["shape"].shape.unknown_rank = True
        start.attr["dtype"].type = graph.node.add(name="y", op="Identity", input=["x"]).attr["T"].type = dtype_number(
            dtype
        )
        (shared / "echo.pb").write_bytes(graph.SerializeToString())
        (shared / "echo.pb").chmod(0o644)
        full = np.array([b"", b"a\0", "é".encode()] * 2, object) if dtype == "string" else np.arange(6).astype(dtype)
        try:
            loaded = worker.ask("load", Loaded, None, **{**request, "path": str(shared / "echo.pb")})
            for array in (full.reshape(2, 3), full[2:3].reshape(()), full[:0].reshape(0, 2)):
                _expect(_call(worker, loaded, array), array)
        except StepFailed as failure:
            if failure.how != "error" or dtype == "float32":
                raise
