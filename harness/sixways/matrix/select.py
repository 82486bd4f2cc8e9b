"""Order the cells of a run that has no time for all of them, so that many combinations are covered early.

A lane is a writer and a route. Each turn takes the case, in any lane, that adds most untried features for the time
that such a case has cost so far. It knows only the cases and this run's own results.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sixways.cases.features import combinations, tensor_features
from sixways.cases.model import Case
from sixways.matrix.plan import Job, Read
from sixways.results import Cell
from sixways.runtimes.protocol import KERAS_LOADERS, Hello, Route

Vector = NDArray[np.float32]

# What is left of a feature's worth in a lane and reader after a try. A failure may have hidden it, so more is left.
_AFTER_TRY = 0.45
_AFTER_MATCH = 0.05
_AFTER_SIBLING = 0.5  # after a try in another route from the same writer to the same format
_SETTLED = 0.04  # the interest left in a reader that always matches or always fails
_TWIN = 0.05  # the interest in a reader that another stands for
_NEAR_BEST = 0.2  # an export is read where that is worth this share of its best read; the rest comes in a later pass
_POPULARITY = 0.55  # how a feature's worth grows with the cases that have it
_COMMON = 60  # beyond so many, a feature comes along with the others anyway
_PAIR = 0.3  # a pair of features, against a single one
_LENGTH = 1.0  # how a case's worth falls with its layers, each of which may hide the others
_THRIFT = 0.8  # how it falls with its seconds
_DEAREST = 8.0  # seconds; a hang says nothing of what the next case will cost
_TENSORS = 2.0  # the worth of a loose tensor, which costs next to nothing


class _Mean:
    def __init__(self) -> None:
        self.value, self._count = 0.1, 0

    def add(self, seconds: float) -> None:
        self._count += 1
        self.value += (min(seconds, _DEAREST) - self.value) / min(self._count, 8)


@dataclass
class _Reader:
    """One reader and loader in one lane."""

    worth: Vector  # by feature
    twin: bool  # whether another reader runs the very same code
    matched: float = 0.5
    failed: float = 0.5

    @property
    def interest(self) -> float:
        """Highest where some models work and some do not: only there does the choice of a model matter."""
        mixed = 4 * self.matched * self.failed / (self.matched + self.failed) ** 2
        return (_SETTLED + mixed) * (_TWIN if self.twin else 1)


@dataclass
class _Lane:
    writer: str
    route: Route
    siblings: Vector  # by feature, and shared by the lanes from this writer to this format
    seconds: dict[tuple[str, Read | None], _Mean]  # by family and read, and shared likewise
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
    def __init__(self, plan: Sequence[Job], twins: Collection[Read] = ()) -> None:
        cases = list({job.case.id: job.case for job in plan}.values())
        self._number = {case.id: number for number, case in enumerate(cases)}
        self._families = {
            family: np.array([case.family == family for case in cases]) for family in {c.family for c in cases}
        }
        self._has = {False: _weighted(cases, False), True: _weighted(cases, True)}
        self._lanes: dict[tuple[str, Route], _Lane] = {}
        self._later: list[Job] = []
        self._lock = threading.Lock()
        siblings: dict[tuple[str, str], Vector] = {}
        seconds: dict[tuple[str, str], dict[tuple[str, Read | None], _Mean]] = defaultdict(lambda: defaultdict(_Mean))
        for job in plan:
            for route, reads in job.exports.items():
                if not (lane := self._lanes.get((job.writer, route))):
                    ones = np.ones(self._has[route.holds_tensors].shape[1], np.float32)
                    key = job.writer, route.format
                    lane = _Lane(job.writer, route, siblings.setdefault(key, ones), seconds[key])
                    self._lanes[job.writer, route] = lane
                lane.jobs[self._number[job.case.id]] = job
                for read in reads:
                    if read not in lane.readers:
                        lane.readers[read] = _Reader(np.ones_like(lane.siblings), read in twins)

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
            lane.seconds[settled.case.family, reads[0] if cell.reader else None].add(cell.seconds)
            for reader in map(lane.readers.__getitem__, reads):
                if cell.verdict == "match":
                    reader.matched += 1
                    reader.worth[self._has[route.holds_tensors][self._number[cell.case]] > 0] *= (
                        _AFTER_MATCH / _AFTER_TRY
                    )
                else:
                    reader.failed += 1

    def exported(self, job: Job, route: Route, seconds: float) -> None:
        with self._lock:
            self._lanes[job.writer, route].seconds[job.case.family, None].add(seconds)

    def _outdate(self, lane: _Lane) -> None:
        for other in self._lanes.values():
            if other.siblings is lane.siblings:
                other.best = None

    def _best(self, lane: _Lane) -> tuple[float, int]:
        if lane.best is None:
            worth = np.max([each.interest * each.worth for each in lane.readers.values()], axis=0)
            # Not by BLAS, whose threads would spin on the workers' cores.
            scores = np.einsum("cf,f->c", self._has[lane.route.holds_tensors], worth * (0.3 + lane.siblings))
            keenest = max(each.interest for each in lane.readers.values())
            for family, members in self._families.items():
                reads = sum(
                    lane.seconds[family, read].value * each.interest / keenest for read, each in lane.readers.items()
                )
                scores[members] /= (lane.seconds[family, None].value + reads) ** _THRIFT
            left = np.fromiter(lane.jobs, int)
            number = int(left[scores[left].argmax()])
            # Every lane has a turn before any has a second, since only that tells what it costs.
            lane.best = float(scores[number]) if lane.tried else float("inf"), number
        return lane.best

    def _take(self, lane: _Lane, number: int) -> Job:
        job, route = lane.jobs.pop(number), lane.route
        lane.tried = True
        has = self._has[route.holds_tensors][number]

        def value(read: Read) -> float:
            reader, seconds = lane.readers[read], lane.seconds[job.case.family, read].value
            return float(reader.interest * (has @ reader.worth) / (seconds + 0.02) ** _THRIFT)

        values = {read: value(read) for read in job.exports[route]}
        now = [read for read, each in values.items() if each >= _NEAR_BEST * max(values.values())]
        for read in now:
            lane.readers[read].worth[has > 0] *= _AFTER_TRY
        lane.siblings[has > 0] *= _AFTER_SIBLING
        self._outdate(lane)
        if later := [read for read in values if read not in now]:
            self._later.append(job.part(route, later))
        return job.part(route, now)


def _weighted(cases: Sequence[Case], tensors: bool) -> Vector:
    """Cases by features. A feature that many cases share is worth more, and a long case less."""
    found = [tensor_features(case) if tensors else combinations(case) for case in cases]
    column = {name: index for index, name in enumerate(sorted(set().union(*found)))}
    has = np.zeros((len(cases), len(column)), np.float32)
    for row, names in enumerate(found):
        has[row, [column[name] for name in names]] = 1
    popularity = np.minimum(has.sum(axis=0), _COMMON) ** _POPULARITY
    worth = popularity * np.array([_PAIR if " + " in name else 1 for name in column])
    lengths = np.array([[1 + case.size[0]] for case in cases])
    weighted: Vector = (has * worth * (_TENSORS if tensors else lengths**-_LENGTH)).astype(np.float32)
    return weighted
