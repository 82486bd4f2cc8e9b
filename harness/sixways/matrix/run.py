"""One run of the matrix, from its scope to its results."""

import contextlib
import dataclasses
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Protocol

from sixways.errors import BadInput, BrokenRuntime
from sixways.findings.expectations import Expectations
from sixways.findings.explain import explain
from sixways.matrix.options import Scope
from sixways.matrix.plan import Job, Space, Step
from sixways.matrix.priorities import Weights
from sixways.matrix.select import Selector
from sixways.matrix.shards import belongs
from sixways.matrix.site import Site
from sixways.results import Cell, Results, RuntimeInfo, Shard
from sixways.runtimes.protocol import Hello
from sixways.storage import digest

_SHRINK_SECONDS = 60.0  # or a tenth of the time, where that is more


class Watcher(Protocol):
    def say(self, text: str) -> None: ...

    def begin(self, total: int, minutes: float | None) -> None: ...

    def advance(self, cell: Cell | None, count: int) -> None: ...


def run_matrix(
    scope: Scope, ids: Sequence[str], site: Site, watcher: Watcher, expectations: Expectations, shrink: bool
) -> Results:
    """`ids` are the scope's runtimes, in the catalogue's order."""
    results = Results(seed=scope.seed, profile=scope.profile, started=datetime.now(UTC).isoformat(timespec="seconds"))
    results.shard, results.baselines = scope.shard, dict(scope.baselines)
    watcher.say(f"Profile {scope.profile}, seed {scope.seed}.")
    started = time.monotonic()
    results.runtimes, hellos = site.prepare(ids)
    recipes = {id: runtime.recipe for id, runtime in results.runtimes.items()}
    results.plan = digest(dataclasses.replace(scope, shard=Shard()), recipes, version("sixways"))
    try:
        _run_cells(scope, site, hellos, results, watcher)
    except KeyboardInterrupt:
        results.partial = True
    except BrokenRuntime as error:  # the cluster is gone, and what it finished is kept
        results.runtimes["cluster"] = RuntimeInfo(language="", backend="dask", status="broken", problem=str(error))
        results.partial = True
    results.cells.sort(key=lambda cell: cell.key)
    explain(results, expectations)
    if shrink and results.unexpected and not results.partial:
        with contextlib.suppress(KeyboardInterrupt, BrokenRuntime):  # every cell is in, so the run is whole
            site.shrink(results, max(_SHRINK_SECONDS, 6 * (scope.minutes or 0)))
    results.seconds = round(time.monotonic() - started, 1)
    return results


def _plan(scope: Scope, space: Space, results: Results) -> list[Job]:
    plan = list(space.jobs(scope.cases))
    if not plan and all(each.status in ("ready", "skipped") for each in results.runtimes.values()):
        absent = " ".join(f"{id} is skipped. {each.problem}" for id, each in results.runtimes.items() if each.problem)
        reason = absent or "No chosen writer builds a case in a format that a chosen reader reads."
        raise BadInput(f"These options leave no cell. {reason}")
    return [job for job in plan if belongs(job, scope.shard)]


class _Recorder:
    def __init__(self, plan: Sequence[Job], results: Results, watcher: Watcher, selector: Selector | None) -> None:
        self._results = results
        self._watcher = watcher
        self._selector = selector
        self._lock = threading.Lock()
        self._seen: set[tuple[str, ...]] = set()
        results.not_run = self._left = Counter[str]()
        for job in plan:
            self._count(job, 1)

    def _count(self, job: Job, sign: int) -> None:
        for route, reads in job.exports.items():
            self._left[route.format] += sign * len(reads)

    def worked(self, job: Job, step: Step, seconds: float) -> None:
        if self._selector:
            self._selector.worked(job, step, seconds)

    def settled(self, cell: Cell | None, job: Job) -> None:
        with self._lock:
            if self._results.partial:  # after an interrupt, a worker's death is our doing
                return
            self._count(job, -1)
            if cell and cell.key not in self._seen:  # a later pass may fail the same export again
                self._seen.add(cell.key)
                self._results.cases[job.case.id] = job.case
                self._results.cells.append(cell)
        if cell and self._selector:
            self._selector.learn(cell, job)
        self._watcher.advance(cell, job.size)


def _run_cells(scope: Scope, site: Site, hellos: Mapping[str, Hello], results: Results, watcher: Watcher) -> None:
    deadline = time.monotonic() + 60 * (scope.minutes or float("inf"))
    writers, readers = ({id: hellos[id] for id in ids if id in hellos} for ids in (scope.writers, scope.readers))
    plan = _plan(scope, Space(writers, readers, scope.formats, scope.routes), results)
    # Against a baseline both must run the same cells, so they go in their order.
    selector = Selector(plan, Weights(writers, readers)) if scope.minutes and plan and not scope.baselines else None
    if not selector:
        results.cases = {case.id: case for case in scope.cases}
    watcher.begin(sum(job.size for job in plan), scope.minutes)
    site.run(selector or plan, _Recorder(plan, results, watcher, selector), lambda: time.monotonic() < deadline)
