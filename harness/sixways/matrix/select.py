"""Order the cells of a run that has no time for all of them, so that many combinations are covered early.

A lane is a writer and a route. The formats take turns by their share of the time. A turn takes the case, in any of the
format's lanes, that adds most untried features for the time that such a case has cost so far. The choice knows only the
cases and this run's own results.
"""

import statistics
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sixways.cases.features import Grain, combinations, recurrences, tensor_features
from sixways.cases.model import Case
from sixways.matrix.plan import Job, Read, Step
from sixways.matrix.priorities import share
from sixways.results import Cell
from sixways.runtimes.protocol import Route

Vector = NDArray[np.float32]
Mask = NDArray[np.bool_]

# An argument that is left out comes along with others anyway.
_WORTH: dict[Grain, float] = {"broad": 12, "layer": 5, "traits": 3, "pair": 1, "argument": 0.7, "left out": 0.1}
# The least interest, whatever a reader has done so far: another kind of model may fail in another way.
_FLOOR: dict[Grain, float] = {"broad": 0.6, "layer": 0.4, "traits": 0.4, "pair": 0.15, "argument": 0.15, "left out": 0}
# What is left of a feature's worth in a lane and reader after a try. A failure may have hidden it, so more is left.
_AFTER_TRY = 0.5
_AFTER_MATCH = 0.1  # and of that, once it has matched
_AFTER_SIBLING = 0.5  # after a try in another route from the same writer to the same format
_OWN = 0.1  # the share of a detail's worth that no sibling route can take
_NEAR_BEST = 0.4  # a read must yield this share of what its turn yields in a second, or it waits for a later pass
_LENGTH = 0.8  # how a case's worth falls with its layers, each of which may hide the others
_THRIFT = 0.8  # how it falls with its seconds
_DEAREST = 8.0  # seconds that one step can cost its format; the rest of a hang is borne by all
_RARE = 0.15  # of the cases. A feature of no more is suspected of a hang that it took part in


class _Typical:
    """A median, since a hang or a worker's start says nothing of what the next case will cost."""

    def __init__(self, guess: float) -> None:
        self.value, self._latest = guess, deque([guess], maxlen=9)

    def add(self, seconds: float) -> None:
        self._latest.append(seconds)
        self.value = statistics.median_low(self._latest)


class _Seconds(dict[tuple[int, Step], _Typical]):
    """What a step costs, by a case's recurrences."""

    def __missing__(self, key: tuple[int, Step]) -> _Typical:
        return self.setdefault(key, _Typical(0.1 + 0.5 * key[0]))


class _Table(NamedTuple):
    has: Vector  # cases by features: what each is worth there
    broad: Mask  # by feature
    floor: Vector  # by feature


@dataclass
class _Reader:
    """One reader and loader in one lane."""

    worth: Vector  # by feature
    weight: float  # whatever its results
    matched: float = 0.5
    failed: float = 0.5

    def wanted(self, table: _Table) -> Vector:
        """By feature. Most where some models work and some do not: there the choice of a model matters."""
        interest = 4 * self.matched * self.failed / (self.matched + self.failed) ** 2
        return self.worth * np.maximum(table.floor, np.float32(interest)) * np.float32(self.weight)


@dataclass
class _Lane:
    route: Route
    table: _Table
    siblings: Vector  # by feature, and shared by the lanes from this writer to this format
    jobs: dict[int, Job] = field(default_factory=dict)  # by case number: what has not been chosen
    readers: dict[Read, _Reader] = field(default_factory=dict)
    tried: bool = False
    best: tuple[float, int] | None = None  # None when out of date


@dataclass
class _Format:
    share: float
    lanes: dict[tuple[str, Route], _Lane] = field(default_factory=dict)
    seconds: _Seconds = field(default_factory=_Seconds)
    hanging: dict[Read, Mask] = field(default_factory=dict)  # by case: those that are like one that hung there
    spent: float = 0.0
    taken: int = 0  # turns
    begun: int = 0  # of those; the others wait in a queue

    def open_lanes(self) -> list[_Lane]:
        return [lane for lane in self.lanes.values() if lane.jobs]

    def served(self) -> tuple[bool, float]:
        """Every lane has a turn before any has a second. Turns that have not begun count like the others."""
        tried = all(lane.tried for lane in self.lanes.values())
        return tried, (self.spent + 1) * self.taken / (self.begun + 1) / self.share


class Selector:
    def __init__(self, plan: Sequence[Job], weigh: Callable[[str, Route, Read], float] = lambda *_: 1.0) -> None:
        cases = list({job.case.id: job.case for job in plan}.values())
        self._number = {case.id: number for number, case in enumerate(cases)}
        self._loops = {case.id: recurrences(case) for case in cases}
        self._members = {count: np.fromiter(self._loops.values(), int) == count for count in {*self._loops.values()}}
        tables = {False: _table(cases, False), True: _table(cases, True)}
        self._formats: dict[str, _Format] = {}
        self._later: list[Job] = []
        self._lock = threading.Lock()
        siblings: dict[tuple[str, str], Vector] = {}
        for job in plan:
            for route, reads in job.exports.items():
                if not (format := self._formats.get(route.format)):
                    format = self._formats[route.format] = _Format(share(route.format))
                if not (lane := format.lanes.get((job.writer, route))):
                    table = tables[route.holds_tensors]
                    shared = siblings.setdefault((job.writer, route.format), np.ones_like(table.floor))
                    lane = format.lanes[job.writer, route] = _Lane(route, table, shared)
                lane.jobs[self._number[job.case.id]] = job
                for read in reads:
                    if read not in lane.readers:
                        lane.readers[read] = _Reader(np.ones_like(lane.siblings), weigh(job.writer, route, read))

    def __iter__(self) -> Iterator[Job]:
        while formats := [each for each in self._formats.values() if each.open_lanes()]:
            with self._lock:
                format = min(formats, key=_Format.served)
                lane = max(format.open_lanes(), key=self._best)
                job = self._take(lane, self._best(lane)[1])
            yield job
        yield from self._later

    def learn(self, cell: Cell, settled: Job) -> None:
        if cell.verdict in ("no-reference", "broken-runtime"):
            return
        [(route, reads)] = settled.exports.items()
        with self._lock:
            format = self._formats[route.format]
            lane = format.lanes[settled.writer, route]
            lane.best, present = None, lane.table.has[self._number[cell.case]] > 0
            for read in reads:
                reader = lane.readers[read]
                if cell.verdict == "match":
                    reader.matched += 1
                    reader.worth[present] *= _AFTER_MATCH
                else:
                    reader.failed += 1
            if cell.verdict == "timeout" and cell.reader:
                self._avoid(format, lane.table, reads[0], present)

    def worked(self, job: Job, step: Step, seconds: float) -> None:
        [route] = job.exports
        with self._lock:
            format = self._formats[route.format]
            format.begun += step == "reference"
            format.spent += min(seconds, _DEAREST)
            format.seconds[self._loops[job.case.id], step].add(seconds)

    def _avoid(self, format: _Format, table: _Table, read: Read, present: Mask) -> None:
        """One hang costs as much as hundreds of cells, so cases like it wait for the later pass."""
        has = table.has > 0
        suspects = present & table.broad & (has.mean(axis=0) <= _RARE)
        alike = format.hanging.setdefault(read, np.zeros(len(has), bool))
        alike |= has[:, suspects].any(axis=1)
        for lane in format.lanes.values():
            if reader := lane.readers.get(read):
                lane.best = None
                reader.worth[~has[~alike].any(axis=0)] = 0  # what only those cases have

    def _best(self, lane: _Lane) -> tuple[float, int]:
        if lane.best is None:
            seconds = self._formats[lane.route.format].seconds
            wanted = np.array([each.wanted(lane.table) for each in lane.readers.values()])
            # Every route has to meet the broad features. The details are shared out among siblings.
            left_by_siblings = np.where(lane.table.broad, 1, _OWN + (1 - _OWN) * lane.siblings)
            # Not by BLAS, whose threads would spin on the workers' cores.
            scores = np.einsum("cf,f->c", lane.table.has, wanted.max(axis=0) * left_by_siblings)
            keenness = wanted.sum(axis=1) / (wanted.sum(axis=1).max() or 1)
            for loops, members in self._members.items():
                reads = keenness @ [seconds[loops, read].value for read in lane.readers]
                scores[members] /= (seconds[loops, "export"].value + reads) ** _THRIFT
            left = np.fromiter(lane.jobs, int)
            number = int(left[scores[left].argmax()])
            lane.best = float(scores[number]) if lane.tried else float("inf"), number
        return lane.best

    def _take(self, lane: _Lane, number: int) -> Job:
        job, route, format = lane.jobs.pop(number), lane.route, self._formats[lane.route.format]
        lane.tried = True
        format.taken += 1
        now, present = self._worth_reading(lane, job), lane.table.has[number] > 0
        for read in now:
            lane.readers[read].worth[present] *= _AFTER_TRY
        lane.siblings[present] *= _AFTER_SIBLING
        for other in format.lanes.values():
            if other.siblings is lane.siblings:
                other.best = None
        if later := [read for read in job.exports[route] if read not in now]:
            self._later.append(job.part(route, later))
        return job.part(route, now)

    def _worth_reading(self, lane: _Lane, job: Job) -> list[Read]:
        """Nearly all after a dear export, and the best few after a cheap one."""
        format, number, loops = self._formats[lane.route.format], self._number[job.case.id], self._loops[job.case.id]
        reads = job.exports[lane.route]
        reads = [read for read in reads if read not in format.hanging or not format.hanging[read][number]] or reads
        values = np.array([lane.table.has[number] @ lane.readers[read].wanted(lane.table) for read in reads])
        costs = np.array([format.seconds[loops, read].value + 0.02 for read in reads])
        order = np.argsort(-values / costs)
        turn = (values[order].cumsum() / (format.seconds[loops, "export"].value + costs[order].cumsum())).max()
        return [read for read, near in zip(reads, values / costs >= _NEAR_BEST * turn, strict=True) if near]


def _table(cases: Sequence[Case], tensors: bool) -> _Table:
    found: list[dict[str, Grain]] = [
        dict.fromkeys(tensor_features(case), "traits") if tensors else combinations(case) for case in cases
    ]
    grains = dict(sorted({name: grain for each in found for name, grain in each.items()}.items()))
    column = {name: index for index, name in enumerate(grains)}
    has = np.zeros((len(cases), len(column)), np.float32)
    for row, (case, names) in enumerate(zip(cases, found, strict=True)):
        has[row, [column[name] for name in names]] = 1 if tensors else (1 + case.size[0]) ** -_LENGTH
    has *= np.array([_WORTH[grain] for grain in grains.values()], np.float32)
    broad = np.array([grain == "broad" for grain in grains.values()], bool)
    return _Table(has, broad, np.array([_FLOOR[grain] for grain in grains.values()], np.float32))
