"""Run planned jobs: reference, then exports, then reads."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from sixways.findings.causes import Causes
from sixways.matrix.cells import Bench, Trial
from sixways.matrix.diagnose import Confirmer, diagnose
from sixways.matrix.plan import Job, Read
from sixways.matrix.schedule import Scheduler, Task
from sixways.matrix.steps import Artifact, Reference
from sixways.results import Cell
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import Route


class Record(Protocol):
    def exported(self, job: Job, route: Route, seconds: float) -> None: ...

    def settled(self, cell: Cell | None, job: Job) -> None:
        """`job` holds the planned cells that this cell answers for. With no cell, there is nothing new to say."""


class _Run:
    def __init__(self, pool: Pool, record: Record) -> None:
        self._bench = Bench(pool)
        self._causes = Causes(lambda id: pool.hellos[id].versions)
        self._confirmer = Confirmer(self._bench.in_new_processes(), self._causes.finding_id)
        self._record = record
        self._lock = threading.Lock()
        self._unread: dict[Artifact, int] = {}

    def start(self, job: Job) -> list[Task]:
        reference = self._bench.reference(job.case, job.writer)
        if isinstance(reference, Cell):
            self._record.settled(reference, job)
            return []
        return [
            Task(Place(job.writer, each.process), partial(self._export, job, reference, each)) for each in job.exports
        ]

    def _export(self, job: Job, reference: Reference, route: Route) -> list[Task]:
        # With no weights to restore, a rebuilt model would match whatever the file held.
        reads = [read for read in job.exports[route] if reference.weights or not read.loader.rebuilds]
        self._record.settled(None, job.part(route, [read for read in job.exports[route] if read not in reads]))
        if not reads:
            return []
        started = time.perf_counter()
        artifact = self._bench.export(reference, job.writer, route)
        if isinstance(artifact, Cell):
            self._finish(Trial(job.case, job.writer, route, None), artifact, job.part(route, reads))
            return []
        self._record.exported(job, route, time.perf_counter() - started)
        self._unread[artifact] = len(reads)
        read = partial(self._read, job, reference, artifact)
        return [Task(Place(each.reader, each.loader.process), partial(read, each)) for each in reads]

    def _read(self, job: Job, reference: Reference, artifact: Artifact, read: Read) -> list[Task]:
        cell = self._bench.read(reference, job.writer, artifact, read)
        with self._lock:
            self._unread[artifact] -= 1
            if not self._unread[artifact]:
                del self._unread[artifact]
                artifact.remove()
        self._finish(Trial(job.case, job.writer, artifact.route, read), cell, job.part(artifact.route, [read]))
        return []

    def _finish(self, trial: Trial, cell: Cell, settled: Job) -> None:
        diagnose(self._bench, trial, cell)
        cell = self._confirmer.confirm(trial, cell)
        cell.finding = self._causes.finding_id(cell)
        self._record.settled(cell, settled)


def execute(pool: Pool, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool] = lambda: True) -> None:
    run = _Run(pool, record)
    Scheduler(pool, (Task(Place(job.writer), partial(run.start, job)) for job in jobs), go_on).run()
