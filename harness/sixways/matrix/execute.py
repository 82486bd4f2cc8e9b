"""Run planned jobs: reference, then exports, then reads."""

import shutil
import threading
import uuid
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from sixways.matrix.cells import Bench
from sixways.matrix.plan import Job, Read
from sixways.matrix.schedule import Scheduler, Task
from sixways.matrix.steps import Artifact, Reference
from sixways.results import Cell
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import Route, open_folder

# Called with a finished cell, if there is one, and the number of planned cells that are now settled.
Record = Callable[[Cell | None, int], None]


class _JobRun:
    def __init__(self, job: Job, bench: Bench, shared: Path, record: Record) -> None:
        self._job = job
        self._bench = bench
        self._folder = open_folder(shared, f"job-{uuid.uuid4().hex}")
        self._record = record
        self._left = job.size
        self._lock = threading.Lock()

    def start(self) -> list[Task]:
        job = self._job
        reference = self._bench.reference(job.case, job.writer, self._folder)
        if isinstance(reference, Cell):
            return self._settle(reference, job.size)
        return [
            Task(Place(job.writer, route.process), partial(self._export, reference, route)) for route in job.exports
        ]

    def _export(self, reference: Reference, route: Route) -> list[Task]:
        planned = self._job.exports[route]
        # With no weights to restore, a rebuilt model would match whatever the file held.
        reads = [read for read in planned if reference.weights or not read.loader.rebuilds]
        if not reads:
            return self._settle(None, len(planned))
        artifact = self._bench.export(reference, self._job.writer, route, self._folder)
        if isinstance(artifact, Cell):
            return self._settle(artifact, len(planned))
        self._settle(None, len(planned) - len(reads))
        return [
            Task(Place(read.reader, read.loader.process), partial(self._read, reference, artifact, read))
            for read in reads
        ]

    def _read(self, reference: Reference, artifact: Artifact, read: Read) -> list[Task]:
        return self._settle(self._bench.read(reference, self._job.writer, artifact, *read), 1)

    def _settle(self, cell: Cell | None, count: int) -> list[Task]:
        self._record(cell, count)
        with self._lock:
            self._left -= count
            if not self._left:
                shutil.rmtree(self._folder, ignore_errors=True)
        return []


def execute(pool: Pool, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool] = lambda: True) -> None:
    bench = Bench(pool)
    tasks = (Task(Place(job.writer), _JobRun(job, bench, pool.shared, record).start) for job in jobs)
    Scheduler(pool, tasks, go_on).run()
