"""One request on its way: find a reference, then run each reader against it."""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from sixways.checking.arrays import Named
from sixways.checking.baseline import Baseline, real_numbers, take_baseline
from sixways.checking.judge import judge
from sixways.checking.readers import closest_first, may_read, planned_loaders, rebuilds_keras, usual_readers
from sixways.checking.request import Request, call_sequences, expected_outputs
from sixways.checking.store import Store
from sixways.checking.subject import Subject
from sixways.matrix.cells import Bench
from sixways.matrix.plan import Read
from sixways.results import Cell
from sixways.runtimes.catalogue import NEWEST, select
from sixways.runtimes.client import Worker
from sixways.runtimes.known import find_runtimes
from sixways.runtimes.pool import Place
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import KERAS_LOADERS, Loader

_SPARE_REFERENCES = 2  # beside named readers; more would build runtimes that nobody asked for


class Inquiry:
    def __init__(self, request: Request, subjects: Sequence[Subject], fleet: Fleet, store: Store) -> None:
        """The first subject gives the reference."""
        self.request = request
        self.subjects = list(subjects)
        self.fleet = fleet
        self.bench = Bench(fleet.pool)
        self.named = find_runtimes(request.readers, fleet.catalogue, "reader")
        self.baseline: Baseline | None = None
        self.cells: dict[tuple[str, Read], Cell] = {}
        self._store = store
        self._sequences = call_sequences(request, subjects[0], subjects[1:])
        self._expected = expected_outputs(request, subjects[0].signature)
        self.writer = find_runtimes([request.via], fleet.catalogue, "writer")[-1] if request.via else None
        self.exports: list[Subject] = []  # that the writer made
        self.failed_exports: list[Cell] = []
        self.readers = {subject.id: [self.writer] if self.writer else self._readers_of(subject) for subject in subjects}
        asked = () if self.writer or request.reference_only else self.named or self._pinned
        self.rebuilders = [id for id in asked if rebuilds_keras(fleet, id, subjects[0])]
        self.readers[subjects[0].id] += self.rebuilders
        if request.where_they_apply and not self.writer:
            self.named = [id for id in self.named if id in self.readers[subjects[0].id]] or self.named
        if request.loaders:
            loaders = (each.name for id in self._pinned for each in planned_loaders(fleet, id))
            select(request.loaders, dict.fromkeys(loaders), "loader")

    @property
    def _pinned(self) -> list[str]:
        return [id for id, runtime in self.fleet.catalogue.items() if not runtime.floating]

    @property
    def wanted(self) -> list[str]:
        """The readers that it may need."""
        return (self.named or self._pinned) if self.writer else [id for ids in self.readers.values() for id in ids]

    def _readers_of(self, subject: Subject) -> list[str]:
        named = [id for id in self.named if may_read(self.fleet, id, subject)]
        if self.named and (named or subject is self.subjects[0] or self.writer):
            return named
        # A second file that no named reader takes must still run somewhere, to be compared.
        usual = usual_readers(self.fleet, subject)
        return closest_first(self.fleet, usual, subject)[:1] if self.named or self.request.reference_only else usual

    def add_export(self, subject: Subject, readers: list[str] | None = None) -> None:
        self.readers[subject.id] = self._readers_of(subject) if readers is None else readers
        self.exports.append(subject)

    def reads(self, subject: Subject, reader: str) -> Iterator[Read]:
        """The likeliest reference first. A fallback is given only once `load_model` has failed."""
        hello = self.fleet.ready(reader)
        keras_2 = subject.description.written_by.get("keras", "").startswith(("1", "2"))

        def order(loader: Loader) -> tuple[bool, ...]:
            keras = loader.name in KERAS_LOADERS
            return keras, loader.fallback, keras and (loader.name == "tf_keras") != keras_2

        refused = False
        for loader in sorted(filter(subject.takes, hello.loaders if hello else ()), key=order):
            if refused or not loader.fallback:
                yield Read(reader, loader)
                cell = self.cells.get((subject.id, Read(reader, loader)))
                if loader.name == "load_model" or loader.fallback:
                    refused = bool(cell and cell.verdict == "load-error")

    def counts(self, subject: Subject, read: Read) -> bool:
        """Named loaders bind each reader that has one. Who requires a Keras 3 runtime does not mean `tf_keras`."""
        offered = [each.name for each in self.fleet.pool.hellos[read.reader].loaders if subject.takes(each)]
        if named := [name for glob in self.request.loaders for name in fnmatch.filter(offered, glob)]:
            return read.loader.name in named
        return read.loader.name != "tf_keras" or read.reader not in (*self.named, self.writer)

    def counted(self, subject: Subject) -> list[Cell]:
        kept = [cell for read, cell in self._cells_by_read(subject) if self.counts(subject, read)]
        return [cell for cell in self.cells_of(subject) if any(cell is each for each in kept)]

    def find_reference(self) -> None:
        first = self.subjects[0]
        usual = closest_first(self.fleet, usual_readers(self.fleet, first), first)
        spare = usual[:_SPARE_REFERENCES] + [NEWEST] * (NEWEST in usual)
        direct = [id for id in self.readers[first.id] if id not in self.rebuilders]
        alone = self._expected is not None and direct
        for reader in closest_first(self.fleet, alone or dict.fromkeys([*spare, *direct]), first):
            for read in self.reads(first, reader):
                cell, place = first.blank(read), Place(reader, read.loader.process)
                if baseline := self.bench.attempt(cell, place, partial(self._take_baseline, read)):
                    self._adopt(baseline)
                    return
                self.cells[first.id, read] = cell

    def _take_baseline(self, read: Read, worker: Worker) -> Baseline:
        return take_baseline(worker, self.subjects[0], read, self._sequences())

    def _adopt(self, baseline: Baseline) -> None:
        first = baseline.subject
        baseline.generated = self.request.inputs is None and bool(first.signature.inputs)
        baseline.own_tolerance = self.request.tolerance
        if self._expected is not None:
            source = self.request.expected
            baseline.expected = "the expected outputs" if isinstance(source, Mapping) else os.fspath(source or "")
            baseline.outputs = [_like(real_numbers(self._expected, first.signature), baseline.outputs[0])]
        self.baseline = baseline
        # Those that refused to run may have been given other inputs than these.
        self.cells = {key: cell for key, cell in self.cells.items() if not cell.call}
        self.run(first, baseline.read)

    def run_reader(self, reader: str) -> None:
        for subject in (*self.subjects, *self.exports):
            for read in self.reads(subject, reader) if reader in self.readers[subject.id] else ():
                self.run(subject, read)

    def run(self, subject: Subject, read: Read) -> None:
        if self.baseline and (subject.id, read) not in self.cells:
            cell, outputs = judge(self.bench, subject, read, self.baseline)
            if outputs is not None:
                cell.outputs = self._store.arrays(
                    subject.id, re.sub(r"[^\w.-]+", "_", f"{read.reader} {read.loader.name}"), outputs
                )
            self.cells[subject.id, read] = cell

    def _cells_by_read(self, subject: Subject) -> list[tuple[Read, Cell]]:
        """Its arrays' cells are a model's own. The exports of a writer are answered for apart."""
        keys = list(self.cells)
        return [
            (read, self.cells[id, read])
            for id, read in keys
            if subject.id == (id if self.writer else id.partition("/")[0])
        ]

    def cells_of(self, subject: Subject) -> list[Cell]:
        order = list(self.fleet.catalogue)
        found = self._cells_by_read(subject)
        own = (cell for read, cell in found if not (read.loader.fallback and cell.verdict == "load-error"))  # no news
        return sorted(own, key=lambda cell: (order.index(cell.reader or cell.writer), cell.loader or ""))


def _like(expected: Named, made: Named) -> Named:
    """People keep floats in whatever width NumPy gave them, which is no part of the answer."""
    floats = {name: each.dtype for name, each in made.items() if each.dtype.kind == "f"}
    usual = next(iter(floats.values()), None)
    return {
        name: array.astype(floats.get(name, usual)) if name in floats or (usual and array.dtype.kind == "f") else array
        for name, array in expected.items()
    }
