"""The steps that a conversion is made of. Each gives a new draft, or raises `Blocked`."""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from sixways.artifacts.description import Port, Signature
from sixways.artifacts.model import Choice
from sixways.artifacts.recognise import open_model
from sixways.artifacts.rewrites import Blocked, Rewritten
from sixways.checking.arrays import Named, show_ports
from sixways.checking.baseline import Baseline, take_baseline
from sixways.checking.judge import calls_for
from sixways.checking.pairing import pair_inputs
from sixways.checking.subject import Subject
from sixways.errors import BadInput, BrokenRuntime
from sixways.matrix import steps
from sixways.matrix.cells import Bench, blank
from sixways.matrix.plan import Read
from sixways.results import Cell
from sixways.runtimes.client import Worker
from sixways.runtimes.pool import Place
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import KERAS_LOADERS, Exported, Hello, Loader, Route, dtype_name
from sixways.storage import open_to_readers


@dataclass(frozen=True)
class Draft:
    subject: Subject
    baseline: Baseline  # that it must agree with
    changes: tuple[str, ...] = ()

    @property
    def format(self) -> str:
        return self.subject.description.format

    @property
    def signature(self) -> Signature:
        return self.subject.signature

    def saying(self, *changes: str) -> Draft:
        return replace(self, changes=(*self.changes, *changes))


class Failed(Blocked):
    """A runtime refused a step."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell.message)
        self.cell = cell


class Workshop:
    def __init__(self, fleet: Fleet, stack: ExitStack) -> None:
        self.fleet = fleet
        self.bench = Bench(fleet.pool)
        self._stack = stack
        self._registries: dict[str, bytes] = {}

    def hello(self, runtime: str) -> Hello:
        if hello := self.fleet.ready(runtime):
            return hello
        info = self.fleet.infos[runtime]
        raise (BrokenRuntime if info.status == "broken" else Blocked)(f"{runtime} is {info.status}: {info.problem}")

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="artifact-", dir=self.fleet.pool.shared))

    def attempt[Made](self, cell: Cell, place: Place, step: Callable[[Worker], Made]) -> Made:
        self.hello(place.runtime)
        if (made := self.bench.attempt(cell, place, step)) is not None:
            return made
        raise BrokenRuntime(cell.message) if cell.verdict == "broken-runtime" else Failed(cell)

    def registry(self, runtime: str) -> bytes:
        """Its ops. A C or Go runtime has those of the Python runtime whose library it links."""
        runtime = self.fleet.catalogue[runtime].base or runtime
        if runtime not in self._registries:
            route, shared = Route("ops", "registry"), self.fleet.pool.shared
            cell = blank("", runtime, route)
            made = self.attempt(cell, Place(runtime), lambda worker: steps.write(worker, route, shared, {}, calls=[]))
            self._registries[runtime] = Path(made.told.path).read_bytes()
        return self._registries[runtime]

    def rebase(self, subject: Subject, read: Read, like: Baseline, calls: Iterable[list[Named]]) -> Baseline:
        """Another reference, for other calls."""
        place = Place(read.reader, read.loader.process)
        made = self.attempt(subject.blank(read), place, lambda worker: take_baseline(worker, subject, read, calls))
        return replace(made, generated=like.generated, own_tolerance=like.own_tolerance)

    def routes(self, runtime: str, format: str, loader: Loader) -> dict[str, Route]:
        kind = _kind(loader)
        return {each.name: each for each in self.hello(runtime).routes if each.format == format and kind in each.takes}

    def write(
        self, draft: Draft, read: Read, route: Route, samples: Sequence[Named] = (), lower: bool = True
    ) -> Exported:
        """Load the draft, and save it again by a route. `samples` are calls, as the baseline's subject takes them."""
        subject, signature = draft.subject, draft.signature
        calls = calls_for(subject, replace(draft.baseline, calls=list(samples or draft.baseline.calls)))
        keys = [port.name for port in signature.inputs]
        source = subject.load_request(read.loader, by_tensor=bool(signature.outputs and signature.outputs[0].tensor))

        def step(worker: Worker) -> steps.Artifact:
            given = [
                steps.hand_over(worker, f"call{n}", keys, [each[key] for key in keys]) for n, each in enumerate(calls)
            ]
            ports = [_spec(port, calls[0]) for port in signature.inputs]
            fields = {"kind": _kind(read.loader), "source": {**source, "keys": keys}, "ports": ports, "lower": lower}
            return steps.write(worker, route, self.fleet.pool.shared, {}, calls=given, **fields)

        place = Place(read.reader, "+".join(filter(None, (read.loader.process, route.process))))
        return self.attempt(blank(subject.id, read.reader, route), place, step).told

    def export(
        self, draft: Draft, read: Read, route: Route, samples: Sequence[Named] = (), lower: bool = True
    ) -> Draft:
        told = self.write(draft, read, route, samples, lower)
        choice = Choice(feeds=told.inputs, fetches=told.outputs)
        if route.format == "savedmodel" and _kind(read.loader) == "graph":
            choice = Choice(draft.signature.name)
        said = f"Loaded in {read.reader} by {read.loader.name}, and saved as {route.format} by {route.name}."
        made = self.adopt(draft, Path(told.path), choice, same_order=bool(told.outputs)).saying(said)
        return replace(made, subject=replace(made.subject, writer=read.reader, route=route.name))

    def rewrite(
        self,
        draft: Draft,
        change: Callable[[Path], Rewritten],
        choice: Choice | None = None,
        told: Mapping[str, str] | None = None,
    ) -> Draft:
        """Without a `choice`, the result is called as the draft is. `told` gives the new names of its inputs."""
        folder = self.folder()
        done = change(folder)
        open_to_readers(folder)
        same = choice_of(draft.signature) if choice is None else choice
        return self.adopt(draft, done.path, same, bool(same.fetches) and not told, told).saying(*done.changes)

    def adopt(
        self, draft: Draft, path: Path, choice: Choice, same_order: bool, told: Mapping[str, str] | None = None
    ) -> Draft:
        """A file that was made from the draft. With `same_order`, its ends are the draft's, and take their names."""
        try:
            model = self._stack.enter_context(open_model(path))
            signature = model.choose(choice)
        except BadInput as error:
            raise Blocked(f"What was written cannot be used. {str(error).replace(str(path), 'It')}") from error
        before = draft.signature
        if same_order:
            inputs, outputs = _renamed(signature.inputs, before.inputs), _renamed(signature.outputs, before.outputs)
            signature = msgspec.structs.replace(signature, inputs=inputs, outputs=outputs)
        pairs = pair_inputs(signature.inputs, before.inputs, told or {}, in_order=True)
        if pairs is None or model.unrunnable:
            taken = f"It takes {show_ports(signature.inputs)}, and the model takes {show_ports(before.inputs)}."
            raise Blocked(f"What was written cannot be used. {model.unrunnable or taken}")
        pairs = {own: draft.subject.pairs.get(theirs, theirs) for own, theirs in pairs.items()}
        return replace(draft, subject=replace(draft.subject, model=model, signature=signature, path=path, pairs=pairs))


def choice_of(signature: Signature) -> Choice:
    if not signature.guessed:
        return Choice(signature.name or None, signature.tags)
    feeds, fetches = ([port.tensor for port in ports] for ports in (signature.inputs, signature.outputs))
    return Choice(None, signature.tags, feeds, fetches)


def _kind(loader: Loader) -> str:
    return "keras" if loader.name in KERAS_LOADERS or loader.format == "portable" else "graph"


def _renamed(ports: Sequence[Port], like: Sequence[Port]) -> tuple[Port, ...]:
    if len(ports) != len(like):
        return tuple(ports)
    return tuple(msgspec.structs.replace(port, name=other.name) for port, other in zip(ports, like, strict=True))


def _spec(port: Port, call: Named) -> dict[str, object]:
    array = call[port.name]
    shape = (None, *array.shape[1:])[: array.ndim] if port.shape is None else port.shape
    return {"name": re.sub(r"\W", "_", port.name.removesuffix(":0")), "dtype": dtype_name(array), "shape": shape}
