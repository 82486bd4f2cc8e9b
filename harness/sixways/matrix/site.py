"""Where a run's cells are run: on this machine, or on a cluster."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Protocol

from sixways.errors import BadInput
from sixways.matrix.cache import Cache
from sixways.matrix.execute import Executor, Record
from sixways.matrix.plan import Job
from sixways.results import Results, RuntimeInfo
from sixways.runtimes.backends import choose_launcher
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.pool import cores
from sixways.runtimes.prepare import Fleet, Say
from sixways.runtimes.protocol import Hello
from sixways.settings import Settings


class Site(Protocol):
    def prepare(self, ids: Sequence[str]) -> tuple[dict[str, RuntimeInfo], Mapping[str, Hello]]:
        """What each runtime is, and what those that are ready can do."""

    def run(self, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool]) -> None: ...

    def shrink(self, results: Results, seconds: float) -> None: ...

    def close(self) -> None: ...


class ThisMachine:
    def __init__(self, fleet: Fleet, cache_megabytes: float) -> None:
        self.fleet = fleet
        self._cache = Cache(fleet.pool.recipes, fleet.pool.launcher.name, cache_megabytes)
        self._executor = Executor(fleet.pool, self._cache)

    def prepare(self, ids: Sequence[str]) -> tuple[dict[str, RuntimeInfo], Mapping[str, Hello]]:
        """A runtime whose `hello` is in the cache starts, and is smoke-tested, only if a cell needs it."""

        def ready(id: str) -> None:
            known = self._cache.hello(id) if id in self.fleet.pool.recipes else None
            if (hello := self.fleet.ready(id, known)) and not known:
                self._cache.keep_hello(id, hello)

        self.fleet.enlist(ids)
        with self.fleet.threads() as threads:
            list(threads.map(ready, ids))
        return self.fleet.infos, dict(self.fleet.pool.hellos)

    def run(self, jobs: Iterable[Job], record: Record, go_on: Callable[[], bool]) -> None:
        self._executor.run(jobs, record, go_on)

    def shrink(self, results: Results, seconds: float) -> None:
        from sixways.findings.shrink import shrink_new_findings  # Hypothesis is slow to import

        shrink_new_findings(self.fleet.pool, results, seconds, self.fleet.say)

    def close(self) -> None:
        self.fleet.__exit__()
        self._cache.close()


def open_site(
    scheduler: str | None,
    backend: str,
    settings: Settings,
    catalogue: Catalogue,
    jobs: int | None,
    cache_megabytes: float,
    say: Say,
) -> Site:
    if not scheduler:
        return ThisMachine(
            Fleet(choose_launcher(backend, settings, say), catalogue, jobs or cores(), say), cache_megabytes
        )
    if not find_spec("distributed"):
        raise BadInput("--scheduler needs Dask: install sixways with its extra, as `sixways[dask]`.")
    from sixways.matrix.cluster import Cluster

    return Cluster(scheduler, str(backend), settings, catalogue, cache_megabytes)
