"""One run of the matrix, from its scope to its results."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Protocol

from sixways.errors import BadInput
from sixways.matrix.execute import execute
from sixways.matrix.options import Scope
from sixways.matrix.plan import Space
from sixways.matrix.shards import belongs
from sixways.results import Cell, Results, Shard
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.launcher import Launcher
from sixways.runtimes.pool import Pool
from sixways.runtimes.prepare import prepared
from sixways.runtimes.protocol import Hello
from sixways.storage import digest


class Watcher(Protocol):
    def say(self, text: str) -> None: ...

    def begin(self, total: int) -> None: ...

    def advance(self, cell: Cell | None, count: int) -> None: ...


def run_matrix(scope: Scope, catalogue: Catalogue, launcher: Launcher, jobs: int, watcher: Watcher) -> Results:
    started = time.monotonic()
    results = Results(seed=scope.seed, profile=scope.profile, started=datetime.now(UTC).isoformat(timespec="seconds"))
    results.shard = scope.shard
    watcher.say(f"Profile {scope.profile}, seed {scope.seed}.")
    ids = [id for id in catalogue if id in scope.writers or id in scope.readers]
    with prepared(launcher, catalogue, ids, jobs, watcher.say) as (pool, results.runtimes):
        recipes = {id: runtime.recipe for id, runtime in results.runtimes.items()}
        results.plan = digest(dataclasses.replace(scope, shard=Shard()), recipes, version("sixways"))
        _run_cells(scope, pool, results, watcher)
    results.cells.sort(key=lambda cell: cell.key)
    results.seconds = round(time.monotonic() - started, 1)
    return results


def _run_cells(scope: Scope, pool: Pool, results: Results, watcher: Watcher) -> None:
    def ready(ids: Sequence[str]) -> Mapping[str, Hello]:
        return {id: pool.hellos[id] for id in ids if id in pool.hellos}

    def record(cell: Cell | None, count: int) -> None:
        if cell and not results.partial:  # after an interrupt, a worker's death is our doing
            results.cells.append(cell)
        watcher.advance(cell, count)

    plan = list(Space(ready(scope.writers), ready(scope.readers), scope.formats, scope.routes).jobs(scope.cases))
    if not plan and not results.broken:
        absent = [f"{id} is {each.status}: {each.problem}" for id, each in results.runtimes.items() if each.problem]
        if not any(each.status == "unusable" for each in results.runtimes.values()):
            reason = " ".join(absent) or "No chosen writer builds a case in a format that a chosen reader reads."
            raise BadInput(f"These options leave no cell. {reason}")
    plan = [job for job in plan if belongs(job, scope.shard)]
    results.cases = {case.id: case for case in scope.cases}
    watcher.begin(sum(job.size for job in plan))
    try:
        execute(pool, plan, record)
    except KeyboardInterrupt:
        results.partial = True
