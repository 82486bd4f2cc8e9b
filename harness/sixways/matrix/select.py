"""Order the cells of a run that has no time for all of them, so that many combinations are covered early.

A lane is a writer and a route. Each turn takes the case, in any lane, that adds most untried features for the time
that such a case has cost so far. It knows only the cases and this run's own results.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sixways.cases.features import combinations, tensor_features
from sixways.cases.model import Case
from sixways.matrix.plan import Job, Read
from sixways.results import Cell
from sixways.runtimes.protocol import Route

Vector = NDArray[np.float32]

# What is left of a feature's worth in a lane and reader after a try. A failure may have hidden it, so more is left.
_AFTER_TRY = 0.55
_AFTER_MATCH = 0.1
_AFTER_SIBLING = 0.8  # after a try in another route from the same writer to the same format
_READ_SECONDS = 0.8  # reads of one export stop here, the most useful first; the others come in a later pass
_FIRST_GUESS = 0.1


class _Mean:
    def __init__(self, guess: float = _FIRST_GUESS) -> None:
        self.value, self._count = guess, 0

    def add(self, seconds: float) -> None:
        self._count += 1
        self.value += (seconds - self.value) / min(self._count, 8)


@dataclass
class _Lane:
    writer: str
    route: Route
    jobs: dict[int, Job] = field(default_factory=dict)  # by case number: what has not been chosen
    worth: dict[Read, Vector] = field(default_factory=dict)
    seconds: dict[tuple[str, Read | None], _Mean] = field(default_factory=lambda: defaultdict(_Mean))
    best: tuple[float, int] | None = None  # None when out of date


class Selector:
    def __init__(self, plan: Sequence[Job]) -> None:
        cases = list({job.case.id: job.case for job in plan}.values())
        self._number = {case.id: number for number, case in enumerate(cases)}
        self._families = np.array([case.family for case in cases])
        self._has = {False: _weighted(cases, False), True: _weighted(cases, True)}
        self._lanes: dict[tuple[str, Route], _Lane] = {}
        self._siblings: dict[tuple[str, str], Vector] = {}
        self._later: list[Job] = []
        self._lock = threading.Lock()
        for job in plan:
            for route, reads in job.exports.items():
                lane = self._lanes.get((job.writer, route)) or self._new_lane(job.writer, route)
                lane.jobs[self._number[job.case.id]] = job
                for read in reads:
                    if read not in lane.worth:
                        lane.worth[read] = np.ones_like(self._siblings[job.writer, route.format])

    def _new_lane(self, writer: str, route: Route) -> _Lane:
        self._siblings[writer, route.format] = np.ones(self._has[route.holds_tensors].shape[1], np.float32)
        return self._lanes.setdefault((writer, route), _Lane(writer, route))

    def __iter__(self) -> Iterator[Job]:
        while lanes := [lane for lane in self._lanes.values() if lane.jobs]:
            with self._lock:
                lane = max(lanes, key=self._best)
                job = self._take(lane, self._best(lane)[1])
            yield job
        yield from self._later

    def learn(self, cell: Cell, settled: Job) -> None:
        number = self._number[cell.case]
        with self._lock:
            for route, reads in settled.exports.items():
                lane = self._lanes[settled.writer, route]
                lane.best = None
                if cell.route and cell.verdict != "no-reference":
                    lane.seconds[settled.case.family, reads[0] if cell.reader else None].add(cell.seconds)
                if cell.verdict == "match":
                    lane.worth[reads[0]][self._has[route.holds_tensors][number] > 0] *= _AFTER_MATCH / _AFTER_TRY

    def exported(self, job: Job, route: Route, seconds: float) -> None:
        with self._lock:
            self._lanes[job.writer, route].seconds[job.case.family, None].add(seconds)

    def _best(self, lane: _Lane) -> tuple[float, int]:
        if lane.best is None:
            worth = np.mean(list(lane.worth.values()), axis=0) * (0.3 + self._siblings[lane.writer, lane.route.format])
            scores = np.einsum("cf,f->c", self._has[lane.route.holds_tensors], worth)  # BLAS would spin on every core
            for family in set(self._families.tolist()):
                reads = sum(lane.seconds[family, read].value for read in lane.worth)
                scores[self._families == family] /= (
                    lane.seconds[family, None].value + min(reads, _READ_SECONDS)
                ) ** 0.75
            left = np.fromiter(lane.jobs, int)
            number = int(left[scores[left].argmax()])
            lane.best = float(scores[number]), number
        return lane.best

    def _take(self, lane: _Lane, number: int) -> Job:
        job, route = lane.jobs.pop(number), lane.route
        has = self._has[route.holds_tensors][number]

        def cost(read: Read) -> float:
            return lane.seconds[job.case.family, read].value

        ranked = sorted(
            job.exports[route], key=lambda read: -float(has @ lane.worth[read]) / math.sqrt(cost(read) + 0.01)
        )
        allowed = max(_READ_SECONDS, lane.seconds[job.case.family, None].value)
        count = 1 + int(np.searchsorted(np.cumsum([cost(read) for read in ranked]), allowed))
        for read in ranked[:count]:
            lane.worth[read][has > 0] *= _AFTER_TRY
        self._siblings[lane.writer, route.format][has > 0] *= _AFTER_SIBLING
        for other in self._lanes.values():
            if (other.writer, other.route.format) == (lane.writer, route.format):
                other.best = None
        if ranked[count:]:
            self._later.append(job.part(route, ranked[count:]))
        return job.part(route, ranked[:count])


def _weighted(cases: Sequence[Case], tensors: bool) -> Vector:
    """Cases by features. A feature that many cases share is worth more, and a long case less."""
    found = [tensor_features(case) if tensors else combinations(case) for case in cases]
    column = {name: index for index, name in enumerate(sorted(set().union(*found)))}
    has = np.zeros((len(cases), len(column)), np.float32)
    for row, names in enumerate(found):
        has[row, [column[name] for name in names]] = 1
    worth = has.sum(axis=0) ** 0.4 * np.array([0.3 if " + " in name else 1 for name in column])
    weighted: Vector = (has * worth / np.sqrt(np.maximum(has.sum(axis=1, keepdims=True), 1))).astype(np.float32)
    return weighted
