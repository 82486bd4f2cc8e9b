"""Run a plan on a Dask cluster. Each of its workers builds the runtimes for itself, and no disk is shared."""

import shutil
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from distributed import Client, KilledWorker, as_completed

from sixways.errors import BadInput, BrokenRuntime
from sixways.matrix.cache import rules
from sixways.matrix.cells import blank
from sixways.matrix.execute import Record
from sixways.matrix.plan import Job, Step
from sixways.matrix.site import ThisMachine
from sixways.results import Cell, Results, RuntimeInfo
from sixways.runtimes.backends import choose_launcher
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import Hello
from sixways.runtimes.recipe import Recipe, make_recipe
from sixways.settings import Settings
from sixways.storage import open_to_readers

_PATIENCE = 60  # seconds without any worker
_PLATFORM = "linux-64"


class Order(NamedTuple):
    """All that a worker is told of a run. The recipes hold their locks, and `files` the user's own packages."""

    run: str
    rules: str
    backend: str
    settings: Settings
    cache_megabytes: float
    catalogue: Catalogue
    recipes: Mapping[str, Recipe]
    files: Mapping[str, bytes]


class Cluster:
    def __init__(
        self, address: str, backend: str, settings: Settings, catalogue: Catalogue, cache_megabytes: float
    ) -> None:
        try:
            self._client: Any = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BadInput(f"No Dask scheduler answers at {address}: {error}") from error
        self._order = Order(uuid.uuid4().hex, rules(), backend, settings, cache_megabytes, catalogue, {}, {})
        self._sent: Any = None
        self._futures: dict[Any, Job] = {}

    def prepare(self, ids: Sequence[str]) -> tuple[dict[str, RuntimeInfo], Mapping[str, Hello]]:
        catalogue = self._order.catalogue
        recipes = {id: make_recipe(catalogue[id], catalogue, _PLATFORM) for id in ids}
        folders = {Path(added.folder) for id in ids if (added := catalogue[id].added)}
        files = {
            str(path.relative_to(home)): path.read_bytes()
            for home in folders
            for path in home.rglob("*")
            if path.is_file()
        }
        for recipe in recipes.values():
            assert recipe.digest  # so that it travels with the worker's source
        self._need_workers()
        # As a task and not as scattered data, which would be lost with the worker that holds it.
        self._sent = self._client.submit(_same, _Sealed(self._order._replace(recipes=recipes, files=files)), pure=False)
        answers = [self._result(each) for each in [self._submit(_greet, id) for id in ids]]
        infos = {id: info for id, (info, _) in zip(ids, answers, strict=True)}
        return infos, {id: hello for id, (_, hello) in zip(ids, answers, strict=True) if hello}

    def run(self, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool]) -> None:
        waiting, finished = iter(jobs), as_completed(loop=self._client.loop)
        while True:
            # Few at a time, so that a run against the clock can learn from each.
            room = 2 * max(1, sum(self._client.nthreads().values())) - len(self._futures)
            for job in islice(waiting, max(room, 0) if go_on() else 0):
                future = self._submit(_run_job, job)
                self._futures[future] = job
                finished.add(future)
            if not self._futures:
                return
            while not finished.has_ready():
                self._need_workers()
                with finished.thread_condition:
                    finished.thread_condition.wait(0.5)
            future = next(finished)
            self._deliver(future, self._futures.pop(future), record)

    def shrink(self, results: Results, seconds: float) -> None:
        shrunk: Results = self._result(self._submit(_shrink, (results, seconds)))
        results.findings, results.cases = shrunk.findings, shrunk.cases

    def close(self) -> None:
        with suppress(OSError, RuntimeError):
            self._client.cancel(list(self._futures))
            self._client.run(_leave, self._order.run, on_error="ignore")
        self._client.close()

    def _submit(self, function: Callable[[Order, Any], object], argument: object) -> Any:
        return self._client.submit(_unsealing, function, self._sent, _Sealed(argument), pure=False)

    def _deliver(self, future: Any, job: Job, record: Record) -> None:
        try:
            log: _Log = self._result(future)
        except BrokenRuntime as error:
            record.settled(msgspec.structs.replace(blank(job.case.id, job.writer), message=str(error)), job)
            return
        for each in log.steps:
            record.worked(*each)
        for cell, part in log.cells:
            record.settled(cell, part)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=5)
            except KilledWorker as error:
                raise BrokenRuntime("Each Dask worker that took this job died.") from error
            except TimeoutError:
                self._need_workers()

    def _need_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, RuntimeError) as error:
            raise BrokenRuntime(f"The Dask cluster has had no worker for {_PATIENCE} seconds, or is gone.") from error


class _Sealed:
    """Dask looks for tasks inside lists, tuples and dataclasses. It does not look in here."""

    def __init__(self, value: Any) -> None:
        self.value = value


# The rest runs in the cluster's workers.

_sites: dict[str, tuple[ThisMachine, Path]] = {}
_lock = threading.Lock()


@dataclass
class _Log:
    steps: list[tuple[Job, Step, float]] = field(default_factory=list)
    cells: list[tuple[Cell | None, Job]] = field(default_factory=list)

    def worked(self, job: Job, step: Step, seconds: float) -> None:
        self.steps.append((job, step, seconds))

    def settled(self, cell: Cell | None, job: Job) -> None:
        self.cells.append((cell, job))


def _same(sealed: _Sealed) -> _Sealed:
    return sealed


def _unsealing(function: Callable[[Order, Any], object], order: _Sealed, argument: _Sealed) -> object:
    return function(order.value, argument.value)


def _site(order: Order, ids: Iterable[str]) -> ThisMachine:
    if order.rules != rules():
        raise BadInput("The cluster's workers have another sixways than this one. Install the same on all.")
    with _lock:
        if order.run not in _sites:
            home = Path(tempfile.mkdtemp(prefix="sixways-"), "overlay").resolve()
            home.mkdir()
            for name, content in order.files.items():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_bytes(content)
            open_to_readers(home)
            # One step at a time for each task; Dask's own threads give the parallelism.
            fleet = Fleet(choose_launcher(order.backend, order.settings, print), order.catalogue, 1, print)
            fleet.adopt({id: _moved(recipe, home) for id, recipe in order.recipes.items()})
            _sites[order.run] = ThisMachine(fleet, order.cache_megabytes), home.parent
    site = _sites[order.run][0]
    site.prepare(list(ids))
    return site


def _moved(recipe: Recipe, home: Path) -> Recipe:
    if not (added := recipe.runtime.added):
        return recipe
    runtime = msgspec.structs.replace(recipe.runtime, added=msgspec.structs.replace(added, folder=str(home)))
    return replace(recipe, runtime=runtime)


def _greet(order: Order, id: str) -> tuple[RuntimeInfo, Hello | None]:
    fleet = _site(order, [id]).fleet
    return fleet.infos[id], fleet.pool.hellos.get(id)


def _run_job(order: Order, job: Job) -> _Log:
    ids = dict.fromkeys([job.writer, *(read.reader for reads in job.exports.values() for read in reads)])
    site, log = _site(order, ids), _Log()
    if problems := [
        f"{id} is {info.status} on one worker: {info.problem}" for id in ids if (info := site.fleet.infos[id]).problem
    ]:
        raise BrokenRuntime(problems[0])
    site.run([job], log, lambda: True)
    return log


def _shrink(order: Order, asked: tuple[Results, float]) -> Results:
    results, seconds = asked
    examples = (finding.example for finding in results.findings.values() if finding.new_cells)
    _site(order, {id for cell in examples for id in (cell.writer, cell.reader) if id}).shrink(results, seconds)
    return results


def _leave(run: str) -> None:
    if found := _sites.pop(run, None):
        found[0].close()
        shutil.rmtree(found[1], ignore_errors=True)
