"""Speed, side by side. Usage: `speed.py [MEASURE...]`. `docs/measurements.md` has the method."""

import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from sixways.findings.expectations import load_expectations
from sixways.matrix.cells import Bench
from sixways.matrix.options import Options, resolve
from sixways.matrix.plan import Read
from sixways.matrix.run import run_matrix
from sixways.matrix.site import ThisMachine
from sixways.results import Cell, Results
from sixways.runtimes.backends import choose_launcher
from sixways.runtimes.catalogue import Runtime
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.pool import Pool
from sixways.runtimes.prepare import Fleet
from sixways.settings import load_settings

SAMPLE = 24  # cells, and as many exports
SLICE = ["--writer=py-tf2.15", "--reader=*-tf2.15"]  # of `quick`, for the measures that run it several times


@dataclass
class Spent:
    wall: float = 0.0
    cpu: float = 0.0  # of this process and those that it has waited for
    own_cpu: float = 0.0
    inside: float = 0.0  # as the workers report it
    worker_bytes: list[int] = field(default_factory=list)  # of the largest, after each cell
    least_free: float = float("inf")  # bytes, likewise


@contextmanager
def measured() -> Iterator[Spent]:
    def cpu() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    spent, before = Spent(), (time.perf_counter(), cpu(), time.process_time())
    yield spent
    spent.wall, spent.cpu, spent.own_cpu = (
        time.perf_counter() - before[0],
        cpu() - before[1],
        time.process_time() - before[2],
    )


class Quiet:
    def __init__(self, spent: Spent | None) -> None:
        self._spent = spent

    def say(self, text: str) -> None: ...

    def begin(self, total: int, minutes: float | None) -> None: ...

    def advance(self, cell: Cell | None, count: int) -> None:
        if self._spent and cell:
            self._spent.least_free = min(self._spent.least_free, psutil.virtual_memory().available)
            with suppress(psutil.Error, ValueError):  # one has just been stopped
                self._spent.worker_bytes.append(max(each.memory_info().rss for each in psutil.Process().children()))


def new_fleet(jobs: int = 2) -> Fleet:
    settings = load_settings()
    return Fleet(choose_launcher("local", settings, print), load_catalogue(settings), jobs, print)


def matrix(options: Options, megabytes: float = 0, watch_memory: bool = False) -> tuple[Results, Spent]:
    fleet = new_fleet()
    scope = resolve(options, fleet.catalogue)
    ids = [id for id in fleet.catalogue if id in (*scope.writers, *scope.readers)]
    for id in ids:
        if recipe := fleet.recipe(id):
            fleet.pool.launcher.build(recipe)
    with measured() as spent, closing(ThisMachine(fleet, megabytes)) as site:
        results = run_matrix(
            scope, ids, site, Quiet(spent if watch_memory else None), load_expectations(load_settings()), False
        )
    spent.inside = fleet.pool.runtime_seconds
    return results, spent


@cache
def quick() -> tuple[Results, Spent]:
    return matrix(Options(), megabytes=2000)


def command(*words: object) -> Spent:
    with measured() as spent, tempfile.TemporaryDirectory() as out:
        done = subprocess.run(
            [sys.executable, "-m", "sixways", *map(str, words), "--out", out], capture_output=True, text=True
        )
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return spent


def process_per_cell() -> str:
    """A random sample of the reads, and of the exports, each in a process that is started for it."""
    results, warm = quick()
    draw, reads = random.Random(0), [cell for cell in results.cells if cell.reader]
    exports = list({cell.key[:4]: cell for cell in results.cells if cell.route}.values())
    with new_fleet() as fleet:
        pool, bench = fleet.pool, Bench(fleet.pool)

        def cold(step: Callable[[Bench], object]) -> float:
            with measured() as spent, Pool(pool.launcher, pool.recipes, 1, smoke_tests=False) as alone:
                step(Bench(alone))
            return spent.cpu

        def cost(cell: Cell, of_read: bool) -> float:
            hellos = [fleet.ready(id) for id in (cell.writer, cell.reader or cell.writer)]
            assert hellos[0] and hellos[1]
            reference: Any = bench.reference(results.cases[cell.case], cell.writer)
            route = next(each for each in hellos[0].routes if (each.format, each.name) == cell.key[2:4])
            if not of_read:
                return cold(lambda new: new.export(reference, cell.writer, route))
            artifact: Any = bench.export(reference, cell.writer, route)
            read = Read(
                cell.key[4],
                next(each for each in hellos[1].loaders if (each.format, each.name) == (cell.format, cell.loader)),
            )
            return cold(lambda new: new.read(reference, cell.writer, artifact, read))

        means = [
            sum(cost(cell, cells is reads) for cell in draw.sample(cells, SAMPLE)) / SAMPLE
            for cells in (reads, exports)
        ]
    total = means[0] * len(reads) + means[1] * len(exports)
    cold_parts = f"{len(reads):,} reads at {means[0]:.2f} s and {len(exports)} exports at {means[1]:.2f} s"
    return f"{total / warm.cpu:.1f}x: {cold_parts}, against {warm.cpu:.0f} CPU s ({warm.wall:.0f} s on the clock)"


def share() -> str:
    _, spent = quick()
    return (
        f"{spent.inside / spent.cpu:.0%} of {spent.cpu:.0f} CPU s; the controller took {spent.own_cpu / spent.cpu:.0%}"
    )


def rerun() -> str:
    _, first = quick()
    again = command("matrix", "--backend=local")
    return f"{first.wall / again.wall:.0f}x: {again.wall:.1f} s against {first.wall:.0f} s"


def nnsmith() -> str:
    """Other work: it makes a graph of operators for each verdict, and we read each export in several interpreters."""
    with new_fleet() as fleet, tempfile.TemporaryDirectory() as folder:
        fleet.catalogue["nnsmith"] = Runtime(
            id="nnsmith", base="py-tf2.15", packages=("nnsmith==0.1.0",), before="2024-09-01"
        )
        recipe, root = fleet.recipe("nnsmith"), Path(fleet.pool.launcher.root)
        assert recipe
        fleet.pool.launcher.build(recipe)

        def fuzz(seconds: int) -> str:
            words = [
                f"fuzz.time={seconds}s",
                "model.type=tensorflow",
                "backend.type=tflite",
                f"fuzz.root=report-{seconds}",
                "fuzz.seed=1",
            ]
            python = [str(root / recipe.environment.folder / "bin/python"), "-m", "nnsmith.cli.fuzz", *words]
            done = subprocess.run(
                python, env=recipe.variables(root, Path(folder)), cwd=folder, capture_output=True, text=True
            )
            return done.stdout + done.stderr

        fuzz(1)  # its first run probes every operator, once
        with measured() as theirs:
            said = fuzz(60)
    if not (count := re.search(r"Total (\d+) testcases", said)):
        raise SystemExit(said[-2000:])
    results, ours = matrix(Options(seed=11, models=8, writers=["py-tf2.15"], formats=["tflite"]))
    judged = [cell for cell in results.cells if cell.verdict != "no-reference"]
    rates = len(judged) / ours.cpu, int(count[1]) / theirs.cpu, len({cell.key[:4] for cell in judged}) / ours.cpu
    return f"{rates[0] / rates[1]:.1f}x: {rates[0]:.1f} verdicts a CPU s against {rates[1]:.1f}; {rates[2]:.1f} files"


@cache
def one_slice(*words: str) -> float:
    return command("matrix", "--no-cache", "--no-shrink", *SLICE, *words).wall


def jobs() -> str:
    one, two = one_slice("--backend=local", "--jobs=1"), one_slice("--backend=local", "--jobs=2")
    return f"{one / two:.2f}x: {two:.0f} s against {one:.0f} s"


def docker() -> str:
    if subprocess.run(
        [sys.executable, "-m", "sixways", "runtimes", "build", "*-tf2.15", "--backend=docker"], capture_output=True
    ).returncode:
        return "not measured: no Docker engine answers"
    local, boxed = one_slice("--backend=local", "--jobs=2"), one_slice("--backend=docker", "--jobs=2")
    return f"{boxed / local - 1:+.0%}: {boxed:.0f} s against {local:.0f} s"


def growth() -> str:
    def run(models: int) -> Spent:
        return matrix(
            Options(
                seed=12,
                models=models,
                writers=["py-tf2.22"],
                readers=["*-tf2.22"],
                formats=["keras-zip", "graphdef-text"],
            ),
            watch_memory=True,
        )[1]

    few, many = run(20), run(200)
    sizes = ", ".join(
        f"{max(many.worker_bytes[: len(many.worker_bytes) * tenths // 10]) / 1e6:.0f}" for tenths in (1, 5, 10)
    )
    memory = f"the largest worker had {sizes} MB after a tenth, half and all"
    return f"{many.wall / few.wall:.1f}x: {many.wall:.0f} s against {few.wall:.0f} s; {memory}"


def eight_gigabytes() -> str:
    """Every runtime, on a few models, while this process holds all of the machine's free memory but 8 GB."""
    ballast = b"x" * max(0, psutil.virtual_memory().available - 8 * 10**9)
    results, spent = matrix(Options(profile="full", models=3), watch_memory=True)
    killed = sum("memory runs out" in cell.message or cell.verdict == "broken-runtime" for cell in results.cells)
    ran = f"{len(results.cells):,} cells of {len(results.runtimes)} runtimes in {spent.wall:.0f} s, {killed} lost"
    return f"{ran}; the least free was {spent.least_free / 1e9:.1f} GB, beside {len(ballast) / 1e9:.0f} GB held"


MEASURES = {
    each.__name__: each for each in (share, rerun, process_per_cell, nnsmith, jobs, docker, growth, eight_gigabytes)
}


def main(names: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SIXWAYS_VERDICT_CACHE"] = str(Path(folder, "verdicts"))
        for name in names or MEASURES:
            print(f"{name}: {MEASURES[name]()}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
