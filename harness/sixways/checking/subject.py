"""A model file as the readers meet it, and one reader's replay of some calls on it."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sixways.artifacts.description import Description, Port, Signature
from sixways.artifacts.model import Model
from sixways.checking.arrays import Named
from sixways.matrix.cells import blank
from sixways.matrix.plan import Read
from sixways.matrix.steps import call, natural
from sixways.results import Cell
from sixways.runtimes.client import NoReference, StepFailed, Worker
from sixways.runtimes.protocol import Loaded, Loader, Route
from sixways.storage import open_to_readers

FILE = "file"  # the writer of a user's file, and its route where that is not known

_WARM_CALLS, _WARM_SECONDS = 5, 0.2


@dataclass(frozen=True)
class Subject:
    id: str  # of an export, the model's id, a slash, and its way
    model: Model
    signature: Signature
    path: Path  # of a copy that readers can see
    writer: str = FILE
    route: str = FILE
    pairs: Mapping[str, str] = field(default_factory=dict)  # for each input, the reference's input that it gets
    imports: Sequence[str] = ()  # the user's modules
    architecture: Mapping[str, object] | None = None  # of `arrays`, for a loader that rebuilds the model

    @property
    def description(self) -> Description:
        return self.model.description

    @property
    def needs_tensor_names(self) -> bool:
        """Whether a Session is told the tensors, since no signature gives each of them a key."""
        ports = (*self.signature.inputs, *self.signature.outputs)
        return self.signature.guessed or any(port.sparse for port in ports)

    def takes(self, loader: Loader) -> bool:
        routes = {self.description.route, "with code" if self.description.hazards else ""}
        return (
            loader.format == self.description.format
            and (not loader.routes or not routes.isdisjoint(loader.routes))
            and loader.rebuilds == bool(self.architecture)
            and not (loader.signatures_only and self.signature.guessed)
        )

    def load_request(self, loader: Loader, by_tensor: bool) -> dict[str, object]:
        signature, named = self.signature, by_tensor and not loader.signatures_only
        return {
            "format": loader.format,
            "loader": loader.name,
            "path": str(self.path),
            "imports": self.imports,
            "architecture": self.architecture,
            "tags": signature.tags,
            "signature": signature.name,
            "inputs": list(dict.fromkeys(port.tensor for port in signature.inputs if named)),
            "outputs": list(dict.fromkeys(port.tensor for port in signature.outputs if named)),
        }

    def blank(self, read: Read) -> Cell:
        return blank(self.id.partition("/")[0], self.writer, Route(self.description.format, self.route), *read)


def stage(model: Model, shared: Path) -> Path:
    """Readers get a copy, so that nothing can change the user's files. Returns what a loader is given."""
    home = Path(tempfile.mkdtemp(prefix="artifact-", dir=shared))
    for name, source in model.files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, home / name)
    open_to_readers(home)
    return home / model.entry


class Times(NamedTuple):
    load: float
    first_call: float
    warm_call: float | None


class Instance:
    """A subject, loaded in a worker."""

    def __init__(self, worker: Worker, subject: Subject, loader: Loader) -> None:
        self._worker = worker
        self._signature = signature = subject.signature
        self._seconds: list[float] = []
        request = subject.load_request(loader, subject.needs_tensor_names)
        with self._timed():
            self._loaded = worker.ask("load", Loaded, None, **request)
        self._by_tensor = bool(request["outputs"])
        offered = (self._loaded.inputs, self._loaded.outputs)
        if self._loaded.labels is not None and signature.name:  # Keras on a SavedModel, whose signature it ignores
            offered = (tuple(self._loaded.labels["inputs"]), tuple(self._loaded.labels["outputs"]))
        elif loader.binds == "position" and not any(offered):
            offered = (tuple(port.name for port in signature.inputs), ())
        self._inputs = [ports[0] for ports in self._ports(offered[0], signature.inputs)]
        self._outputs = self._ports(offered[1], signature.outputs) if offered[1] or signature.name else []

    def _ports(self, names: Sequence[str], ports: Sequence[Port]) -> list[list[Port]]:
        """For each name that the loader offers, the ports that it stands for."""
        for label in map(attrgetter, ("tensor", "name") if self._by_tensor else ("name", "tensor")):
            if set(names) == set(map(label, ports)):
                return [[port for port in ports if label(port) == name] for name in names]
        offered = ", ".join(sorted(names, key=natural)) or "nothing by name"
        raise NoReference(f"It loads, and was not called: this loader offers {offered}, and not the signature's ports.")

    def call(self, inputs: Named, number: int) -> Named:
        names = self._loaded.inputs or [port.name for port in self._inputs]
        with self._timed():
            given = [inputs[port.name] for port in self._inputs]
            made = [array for _, array in call(self._worker, self._loaded, names, given, number)]
        if len(made) == len(self._outputs):
            found = {port.name: each for ports, each in zip(self._outputs, made, strict=True) for port in ports}
            return {port.name: found[port.name] for port in self._signature.outputs}
        known = [port.name for port in self._signature.outputs]
        labels = known if len(known) == len(made) else [f"output_{index}" for index in range(len(made))]
        return dict(zip(labels, made, strict=True))

    def replay(self, calls: Sequence[Named]) -> list[Named]:
        return [self.call(inputs, number) for number, inputs in enumerate(calls, 1)]

    def times(self, inputs: Named) -> Times:
        """After a replay whose first two calls had these shapes. The warm time is the least of a few calls."""
        load, first, *later = self._seconds
        self._seconds = warm = later[:1]
        with contextlib.suppress(StepFailed):  # the verdict is in, and a model may have run out of state
            while len(warm) < _WARM_CALLS and sum(warm) < _WARM_SECONDS:
                self.call(inputs, 0)
        return Times(load, first, min(warm, default=None))

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        before = self._worker.runtime_seconds
        yield
        self._seconds.append(self._worker.runtime_seconds - before)
