"""Run planned jobs: reference, then exports, then reads. What the cache has is not run again."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from sixways.findings.causes import Causes
from sixways.matrix.cache import Cache
from sixways.matrix.cells import Bench, Trial, Trials
from sixways.matrix.diagnose import Confirmer, diagnose
from sixways.matrix.plan import Job, Read, Step
from sixways.matrix.schedule import Scheduler, Task
from sixways.matrix.steps import Artifact, Reference
from sixways.results import Cell
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import Route


class Record(Protocol):
    def worked(self, job: Job, step: Step, seconds: float) -> None:
        """The seconds include those of diagnosing and confirming what the step found."""

    def settled(self, cell: Cell | None, job: Job) -> None:
        """`job` holds the planned cells that this cell answers for. With no cell, there is nothing new to say."""


@dataclass
class _Shared:
    """What the reads of one export have in common."""

    artifact: Artifact
    unread: int
    beginnings: Trials  # of the model, to diagnose a mismatch
    repeats: Trials  # in new processes, to confirm it

    def remove(self) -> None:
        self.artifact.remove()
        self.beginnings.close()
        self.repeats.close()


def _timed(record: Record, job: Job, step: Step, place: Place, work: Callable[[Record, Job], list[Task]]) -> Task:
    def run() -> list[Task]:
        started = time.perf_counter()
        following = work(record, job)
        record.worked(job, step, time.perf_counter() - started)
        return following

    return Task(place, run)


class Executor:
    def __init__(self, pool: Pool, cache: Cache | None = None) -> None:
        self._pool = pool
        self._cache = cache or Cache(pool.recipes, pool.launcher.name, 0)
        self._bench = Bench(pool)
        self._causes = Causes(lambda id: pool.hellos[id].versions)
        self._fresh = self._bench.in_new_processes()
        self._confirmer = Confirmer(self._fresh, self._causes.finding_id)
        self._lock = threading.Lock()

    def run(self, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool] = lambda: True) -> None:
        tasks = (_timed(record, job, "reference", Place(job.writer), self._start) for job in jobs)
        Scheduler(self._pool, tasks, go_on).run()

    def _start(self, record: Record, job: Job) -> list[Task]:
        found = self._cache.reference(job.case, job.writer) or self._cache.cell(job.case, job.writer)
        reference = found or self._bench.reference(job.case, job.writer)
        if isinstance(reference, Cell):
            self._settle(record, reference, job)
            return []
        if not found:
            self._cache.keep_reference(job.writer, reference)
        left = {route: self._unsettled(record, job, route, reference) for route in job.exports}
        export = partial(self._export, reference)
        return [
            _timed(record, job.part(route, reads), "export", Place(job.writer, route.process), export)
            for route, reads in left.items()
            if reads
        ]

    def _unsettled(self, record: Record, job: Job, route: Route, reference: Reference) -> list[Read]:
        # With no weights to restore, a rebuilt model would match whatever the file held.
        reads = [read for read in job.exports[route] if reference.weights or not read.loader.rebuilds]
        record.settled(None, job.part(route, [read for read in job.exports[route] if read not in reads]))
        cached = partial(self._cache.cell, job.case, job.writer, route.format, route.name)
        if reads and (failed := cached()):
            self._settle(record, failed, job.part(route, reads))
            return []
        left = []
        for read in reads:
            if cell := cached(read.loader.name, reader=read.reader):
                self._settle(record, cell, job.part(route, [read]))
            else:
                left.append(read)
        return left

    def _export(self, reference: Reference, record: Record, job: Job) -> list[Task]:
        [(route, reads)] = job.exports.items()
        trial, found = Trial(job.case, job.writer, route, None), None
        with contextlib.suppress(OSError):  # on a full disk, the export will say so
            found = self._cache.artifact(trial, self._pool.shared)
        artifact = found or self._bench.export(reference, job.writer, route)
        if isinstance(artifact, Cell):
            self._settle(record, self._confirmer.confirm(trial, artifact), job)
            return []
        if not found:
            self._cache.keep_artifact(trial, artifact)
        shared = _Shared(artifact, len(reads), Trials(self._bench), Trials(self._fresh))
        read = partial(self._read, reference, shared)
        return [
            _timed(record, job, each, Place(each.reader, each.loader.process), partial(read, each)) for each in reads
        ]

    def _read(self, reference: Reference, shared: _Shared, read: Read, record: Record, job: Job) -> list[Task]:
        route = shared.artifact.route
        cell = self._bench.read(reference, job.writer, shared.artifact, read)
        trial = Trial(job.case, job.writer, route, read)
        if cell.verdict == "mismatch" and not self._causes.name(cell).known:  # or its route is at fault, and no layer
            diagnose(shared.beginnings.run, trial, cell)
        self._settle(record, self._confirmer.confirm(trial, cell, shared.repeats.run), job.part(route, [read]))
        with self._lock:
            shared.unread -= 1
            if not shared.unread:
                shared.remove()
        return []

    def _settle(self, record: Record, cell: Cell, settled: Job) -> None:
        if not (cell.cached or self._pool.closed):  # once it is closed, a worker's death is our doing
            self._cache.keep_cell(cell)
        cell.finding = self._causes.finding_id(cell)
        record.settled(cell, settled)
