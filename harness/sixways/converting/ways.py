"""The ways from a model to a format, the plainest first. Each is tried only if those before it were not proved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from sixways.artifacts.model import Choice
from sixways.artifacts.rewrites import Blocked, graphs, keras
from sixways.converting.workshop import Draft, Workshop
from sixways.matrix.plan import Read
from sixways.runtimes.catalogue import LAST_KERAS_2, NEWEST
from sixways.runtimes.protocol import KERAS_LOADERS, Loader
from sixways.storage import open_to_readers

Way = Callable[[], Draft]

GRAPHS = ("savedmodel", "graphdef", "graphdef-text", "metagraph")
_BARE = ("graphdef", "graphdef-text")
_SAVES = {"keras-h5": ["model.save"], "keras-zip": ["model.save"], "keras-weights": ["to_json"]}
_SAVES["savedmodel"] = ["model.save", "model.export"]


def once(way: Way) -> Way:
    """Several ways start from one draft. It is made when first needed, and so is its failure."""
    made: list[Draft | Blocked] = []

    def remembered() -> Draft:
        if not made:
            try:
                made.append(way())
            except Blocked as error:
                made.append(error)
        if isinstance(made[0], Blocked):
            raise made[0]
        return made[0]

    return remembered


def first_of(ways: Sequence[Way], otherwise: str) -> Draft:
    errors = []
    for way in ways:
        try:
            return way()
        except Blocked as error:
            errors.append(error)
    raise errors[0] if errors else Blocked(otherwise)


class Ways:
    def __init__(self, shop: Workshop, source: Draft, target: str | None) -> None:
        """`target` is the oldest runtime that must read the result."""
        self.shop = shop
        self.source = source
        self.target = target
        self.home = source.baseline.read.reader  # a runtime that reads the source

    def reads(self, draft: Draft, runtime: str, as_keras: bool) -> list[Read]:
        loaders = filter(draft.subject.takes, self.shop.hello(runtime).loaders)
        found = [Read(runtime, each) for each in loaders if (each.name in KERAS_LOADERS) == as_keras]
        # A Session keeps a graph's own names, and cannot freeze what is inside functions.
        functions = "StatefulPartitionedCall" in draft.subject.description.ops
        return sorted(
            found,
            key=lambda read: (
                (read != draft.baseline.read, read.loader.fallback)
                if as_keras
                else read.loader.signatures_only != functions
            ),
        )

    def exports(
        self, draft: Draft, runtime: str, format: str, names: Sequence[str], as_keras: bool, lower: bool = True
    ) -> list[Way]:
        return [
            partial(self.shop.export, draft, read, routes[name], lower=lower)
            for read in self.reads(draft, runtime, as_keras)
            for routes in [self.shop.routes(runtime, format, read.loader)]
            for name in names
            if name in routes and (name != "load and save" or read.loader.signatures_only)
        ]

    def frozen(self, draft: Draft, route: str = "freeze", lower: bool = True) -> Draft:
        """A binary GraphDef."""
        if draft.format in _BARE and route == "freeze":
            return draft if draft.format == "graphdef" else self.reencoded(draft, text=False)
        ways = self.exports(draft, self.home, "graphdef", [route], draft.format not in GRAPHS, lower=lower)
        if not ways and draft.format not in GRAPHS:  # TensorFlow 1 is asked to freeze no Keras file
            ways = [lambda: self.frozen_elsewhere(draft, route, lower)]
        return first_of(ways, f"A {draft.format} file cannot be frozen.")

    def frozen_elsewhere(self, draft: Draft, route: str, lower: bool) -> Draft:
        return first_of(
            self.exports(draft, LAST_KERAS_2, "graphdef", [route], True, lower=lower), "It cannot be frozen."
        )

    def reencoded(self, draft: Draft, text: bool) -> Draft:
        return self.shop.rewrite(draft, partial(graphs.reencode, draft.subject.model, text))

    def wrapped(self, draft: Draft) -> Draft:
        return self.shop.rewrite(draft, partial(graphs.wrap, draft.subject.model, draft.signature), Choice())

    def backported(self, draft: Draft, runtime: str | None) -> Draft:
        if not runtime or "tensorflow" not in (versions := self.shop.hello(runtime).versions):
            raise Blocked("")
        writer = draft.subject.writer if draft.subject.writer in self.shop.fleet.catalogue else self.home
        registries = self.shop.registry(writer), self.shop.registry(runtime)
        change = partial(graphs.backport, draft.subject.model, draft.signature, *registries, versions["tensorflow"])
        return self.shop.rewrite(draft, change)

    def dumped(self) -> Draft:
        """The source as neutral data, which any Keras can build again."""

        def dump(read: Read) -> Draft:
            route = self.shop.routes(self.home, "portable", read.loader)["dump"]
            return _portable(self.source, Path(self.shop.write(self.source, read, route).path))

        reads = self.reads(self.source, self.home, as_keras=True)
        return first_of([partial(dump, read) for read in reads], f"This {self.source.format} file has no Keras layers.")

    def rebuilt(self, dumped: Way, runtime: str, format: str, name: str) -> Draft:
        draft, hello, folder = dumped(), self.shop.hello(runtime), self.shop.folder()
        read = Read(runtime, Loader("portable", "rebuild", "position"))
        if not (route := self.shop.routes(runtime, format, read.loader).get(name)):
            raise Blocked("")
        done = keras.translate(draft.subject.path, self.shop.hello(self.home), hello, folder)
        open_to_readers(folder)
        made = self.shop.export(_portable(draft, done.path), read, route)
        return replace(made, changes=(*draft.changes, *done.changes, f"Saved in {runtime} as {format} by {name}."))

    def to_keras(self, format: str) -> Iterator[Way]:
        """Also to a SavedModel, for those who read it with Keras."""
        builder = self.target if self.target and "keras" in self.shop.hello(self.target).versions else None
        plain = self.exports(self.source, self.home, format, _SAVES[format], as_keras=True)[:1]
        runtime, dumped = builder or (self.home if format != "keras-zip" else NEWEST), once(self.dumped)
        rebuilt: list[Way] = [partial(self.rebuilt, dumped, runtime, format, name) for name in _SAVES[format]]
        # Who names another Keras wants a file that it wrote.
        yield from rebuilt + plain if builder not in (None, self.home) else plain + rebuilt

    def to_graph(self, format: str, optimize: bool) -> Iterator[Way]:
        source = self.source

        def frozen(lower: bool) -> Draft:
            draft = self.frozen(source, "optimize_for_inference" if optimize else "freeze", lower)
            return self.wrapped(draft) if format == "savedmodel" else draft

        def finished(way: Way) -> Draft:
            draft = way()
            return (
                self.reencoded(draft, text=True) if (draft.format, format) == ("graphdef", "graphdef-text") else draft
            )

        starts: list[Way] = []
        if source.format == format and not optimize:
            starts.append(lambda: source)
        if format == "savedmodel" and not optimize:
            starts += (
                self.exports(source, self.home, format, _SAVES[format], as_keras=True)[:1]
                if source.format not in GRAPHS
                else []
            )
        if format != "metagraph" and (optimize or not (source.format == format and format in _BARE)):
            starts += [partial(frozen, lower) for lower in ([True] if source.format in _BARE else [True, False])]
        if (source.format, format) == ("savedmodel", "savedmodel") and not optimize:
            starts += self.exports(source, self.home, format, ["load and save"], as_keras=False)
        for start in map(once, starts):
            yield partial(finished, start)
            yield partial(finished, partial(lambda start: self.backported(start(), self.target), start))
        if format == "savedmodel" and not optimize and self.reads(source, self.home, as_keras=True):
            yield from self.to_keras(format)

    def to_onnx(self) -> Iterator[Way]:
        if self.source.format not in GRAPHS:
            yield from self.exports(
                self.source, self.home, "onnx", ["model.export", "tf2onnx.from_keras"], as_keras=True
            )
        frozen = once(partial(self.frozen, self.source, lower=False))

        def convert(runtime: str) -> Draft:
            return first_of(self.exports(frozen(), runtime, "onnx", ["tf2onnx.from_graph_def"], as_keras=False), "")

        yield from (partial(convert, runtime) for runtime in dict.fromkeys([self.home, NEWEST]))


def _portable(draft: Draft, path: Path) -> Draft:
    """Its inputs and outputs are the model's, by position."""
    subject = draft.subject
    model = replace(subject.model, description=msgspec.structs.replace(subject.description, format="portable"))
    signature = msgspec.structs.replace(subject.signature, name="")
    pairs = subject.pairs or {port.name: port.name for port in signature.inputs}
    return replace(draft, subject=replace(subject, model=model, signature=signature, path=path, pairs=pairs))
