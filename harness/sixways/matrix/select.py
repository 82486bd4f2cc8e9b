"""Order the cells of a run that has no time for all of them, so that many combinations are covered early.

A lane is a writer and a route. Each turn takes the case, in any lane, that adds most untried features for the time
that such a case has cost so far. It knows only the cases and this run's own results.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sixways.cases.features import broad_features, combinations, recurrences, tensor_features
from sixways.cases.model import Case
from sixways.matrix.plan import Job, Read
from sixways.results import Cell
from sixways.runtimes.protocol import KERAS_LOADERS, Hello, Route

Vector = NDArray[np.float32]

# What is left of a feature's worth in a lane and reader after a try. A failure may have hidden it, so more is left.
_AFTER_TRY = 0.45
_AFTER_MATCH = 0.1  # and of that, once it has matched
_AFTER_SIBLING = 0.5  # after a try in another route from the same writer to the same format
_SETTLED = 0.04  # the interest left in a reader that always matches or always fails
_TWIN = 0.05  # the interest in a reader that another stands for
_ASIDE = 0.25  # the interest in a writer, and again in a reader, that is not among the favoured
# The interest in a format that has code of its own for each op or layer, against one that stores a graph as it is.
_TRANSLATED = dict.fromkeys(("tflite", "onnx", "keras-h5", "keras-zip", "keras-weights"), 3.5)
_NEAR_BEST = 0.2  # an export is read where that is worth this share of its best read; the rest comes in a later pass
_BROAD = 12.0  # the worth of a broad feature, against a detail
_PAIR = 2.0  # of a pair of them
_LEFT_OUT = 0.15  # of an argument that is left out, which comes along with others anyway
_OWN = 0.1  # the share of a detail's worth that no sibling route can take
_BROAD_INTEREST = 0.6  # the least for a broad feature: another kind of model may fail in another way
_LENGTH = 0.8  # how a case's worth falls with its layers, each of which may hide the others
_THRIFT = 0.8  # how it falls with its seconds
_DEAREST = 8.0  # seconds; a hang says nothing of what the next case will cost
_TENSORS = 2.0  # the worth of a loose tensor, which costs next to nothing


class _Mean:
    def __init__(self, guess: float) -> None:
        self.value, self._count = guess, 0

    def add(self, seconds: float) -> None:
        self._count += 1
        self.value += (min(seconds, _DEAREST) - self.value) / min(self._count, 8)


class _Seconds(dict[tuple[int, Read | None], _Mean]):
    """What a read costs, or with none the export, by a case's recurrences."""

    def __missing__(self, key: tuple[int, Read | None]) -> _Mean:
        return self.setdefault(key, _Mean(0.1 + 0.5 * key[0]))


class _Table(NamedTuple):
    has: Vector  # cases by features: what each is worth there
    broad: NDArray[np.bool_]  # by feature


@dataclass
class _Reader:
    """One reader and loader in one lane."""

    worth: Vector  # by feature
    weight: float  # whatever its results
    matched: float = 0.5
    failed: float = 0.5

    def wanted(self, broad: NDArray[np.bool_]) -> Vector:
        """By feature. Most where some models work and some do not: there the choice of a model matters."""
        interest = _SETTLED + 4 * self.matched * self.failed / (self.matched + self.failed) ** 2
        floored = np.where(broad, max(interest, _BROAD_INTEREST), interest)
        return np.asarray(self.worth * self.weight * floored, np.float32)


@dataclass
class _Lane:
    writer: str
    route: Route
    table: _Table
    siblings: Vector  # by feature, and shared by the lanes from this writer to this format
    seconds: _Seconds  # shared by all lanes to this format
    jobs: dict[int, Job] = field(default_factory=dict)  # by case number: what has not been chosen
    readers: dict[Read, _Reader] = field(default_factory=dict)
    tried: bool = False
    best: tuple[float, int] | None = None  # None when out of date


def twin_reads(hellos: Mapping[str, Hello]) -> set[Read]:
    """Those that differ from an earlier one only by a Keras that they do not use."""
    seen, twins = set(), set()
    for reader, hello in hellos.items():
        for loader in hello.loaders:
            keras = loader.rebuilds or (loader.name in KERAS_LOADERS and loader.name != "tf_keras")
            code = loader, *(pair for pair in hello.versions.items() if keras or pair[0] != "keras")
            twins |= {Read(reader, loader)} if code in seen else set()
            seen.add(code)
    return twins


class Selector:
    def __init__(self, plan: Sequence[Job], twins: Collection[Read] = (), favoured: Collection[str] = ()) -> None:
        cases = list({job.case.id: job.case for job in plan}.values())
        self._number = {case.id: number for number, case in enumerate(cases)}
        self._loops = {case.id: recurrences(case) for case in cases}
        self._members = {count: np.fromiter(self._loops.values(), int) == count for count in {*self._loops.values()}}
        tables = {False: _table(cases, False), True: _table(cases, True)}
        self._lanes: dict[tuple[str, Route], _Lane] = {}
        self._later: list[Job] = []
        self._lock = threading.Lock()
        siblings: dict[tuple[str, str], Vector] = {}
        seconds: dict[str, _Seconds] = defaultdict(_Seconds)
        for job in plan:
            for route, reads in job.exports.items():
                if not (lane := self._lanes.get((job.writer, route))):
                    table = tables[route.holds_tensors]
                    ones = np.ones(len(table.broad), np.float32)
                    shared = siblings.setdefault((job.writer, route.format), ones)
                    lane = _Lane(job.writer, route, table, shared, seconds[route.format])
                    self._lanes[job.writer, route] = lane
                lane.jobs[self._number[job.case.id]] = job
                for read in reads:
                    if read not in lane.readers:
                        weight = _ASIDE ** sum(id not in favoured for id in (job.writer, read.reader))
                        weight *= _TRANSLATED.get(route.format, 1) * (_TWIN if read in twins else 1)
                        lane.readers[read] = _Reader(np.ones_like(lane.siblings), weight)

    def __iter__(self) -> Iterator[Job]:
        while lanes := [lane for lane in self._lanes.values() if lane.jobs]:
            with self._lock:
                lane = max(lanes, key=self._best)
                job = self._take(lane, self._best(lane)[1])
            yield job
        yield from self._later

    def learn(self, cell: Cell, settled: Job) -> None:
        if cell.verdict in ("no-reference", "broken-runtime"):
            return
        [(route, reads)] = settled.exports.items()
        with self._lock:
            lane = self._lanes[settled.writer, route]
            self._outdate(lane)
            lane.seconds[self._loops[cell.case], reads[0] if cell.reader else None].add(cell.seconds)
            for reader in map(lane.readers.__getitem__, reads):
                if cell.verdict == "match":
                    reader.matched += 1
                    reader.worth[lane.table.has[self._number[cell.case]] > 0] *= _AFTER_MATCH
                else:
                    reader.failed += 1

    def exported(self, job: Job, route: Route, seconds: float) -> None:
        with self._lock:
            self._lanes[job.writer, route].seconds[self._loops[job.case.id], None].add(seconds)

    def _outdate(self, lane: _Lane) -> None:
        for other in self._lanes.values():
            if other.siblings is lane.siblings:
                other.best = None

    def _best(self, lane: _Lane) -> tuple[float, int]:
        if lane.best is None:
            wanted = np.array([each.wanted(lane.table.broad) for each in lane.readers.values()])
            # Every route has to meet the broad features. The details are shared out among siblings.
            left_by_siblings = np.where(lane.table.broad, 1, _OWN + (1 - _OWN) * lane.siblings)
            # Not by BLAS, whose threads would spin on the workers' cores.
            scores = np.einsum("cf,f->c", lane.table.has, wanted.max(axis=0) * left_by_siblings)
            keenness = wanted.sum(axis=1) / wanted.sum(axis=1).max()
            for loops, members in self._members.items():
                reads = keenness @ [lane.seconds[loops, read].value for read in lane.readers]
                scores[members] /= (lane.seconds[loops, None].value + reads) ** _THRIFT
            left = np.fromiter(lane.jobs, int)
            number = int(left[scores[left].argmax()])
            # Every lane has a turn before any has a second, since only that tells what it costs.
            lane.best = float(scores[number]) if lane.tried else float("inf"), number
        return lane.best

    def _take(self, lane: _Lane, number: int) -> Job:
        job, route = lane.jobs.pop(number), lane.route
        lane.tried = True
        has = lane.table.has[number]

        def value(read: Read) -> float:
            reader, seconds = lane.readers[read], lane.seconds[self._loops[job.case.id], read].value
            return float(has @ reader.wanted(lane.table.broad) / (seconds + 0.02) ** _THRIFT)

        values = {read: value(read) for read in job.exports[route]}
        now = [read for read, each in values.items() if each >= _NEAR_BEST * max(values.values())]
        for read in now:
            lane.readers[read].worth[has > 0] *= _AFTER_TRY
        lane.siblings[has > 0] *= _AFTER_SIBLING
        self._outdate(lane)
        if later := [read for read in values if read not in now]:
            self._later.append(job.part(route, later))
        return job.part(route, now)


def _table(cases: Sequence[Case], tensors: bool) -> _Table:
    found = [tensor_features(case) if tensors else combinations(case) for case in cases]
    column = {name: index for index, name in enumerate(sorted(set().union(*found)))}
    has = np.zeros((len(cases), len(column)), np.float32)
    for row, names in enumerate(found):
        has[row, [column[name] for name in names]] = 1
    broad = set().union(*map(broad_features, cases))

    def worth(name: str) -> float:
        return _BROAD if name in broad else _PAIR if " + " in name else _LEFT_OUT if name.endswith(" left out") else 1

    lengths = np.array([[1 + case.size[0]] for case in cases])
    weighted = has * [worth(name) for name in column] * (_TENSORS if tensors else lengths**-_LENGTH)
    return _Table(weighted.astype(np.float32), np.array([name in broad for name in column], bool))
