"""The live workers of a run."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from sixways.errors import BrokenRuntime
from sixways.runtimes import memory
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.launcher import Launcher
from sixways.runtimes.protocol import Hello, open_folder
from sixways.runtimes.recipe import Recipe
from sixways.runtimes.smoke import greet, prepare_smoke

STEP_DEADLINE = 60.0
_WORKER_BYTES = 900_000_000  # a Python worker with TensorFlow, after some hundreds of models
_PRISTINE = "pristine"  # the process of a worker that only forks
_EMULATION = 20  # times as slow
_HASTE = 6  # times less patience with a quick step in a used worker, whose timeout would not count
_USES_BETWEEN_LOOKS = 20
_MAX_USES = 3000  # TensorFlow keeps a little of every model


class Place(NamedTuple):
    """Where a step runs. Libraries that change their process on import get a `process` of their own."""

    runtime: str
    process: str = ""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(
        self,
        launcher: Launcher,
        recipes: Mapping[str, Recipe],
        jobs: int,
        deadline: float = STEP_DEADLINE,
        smoke_tests: bool = True,
    ) -> None:
        self.launcher = launcher
        self.recipes = recipes
        self.jobs = jobs
        self.hellos: dict[str, Hello] = {}
        self.runtime_seconds = 0.0
        self._deadline = deadline
        self._smoke_tests = smoke_tests
        self._lock = threading.Lock()
        self._idle: dict[Worker, Place] = {}  # the longest idle first
        self._busy: dict[Worker, Place] = {}
        self.closed = False
        self._folder = tempfile.TemporaryDirectory(prefix="sixways-", ignore_cleanup_errors=True)
        self.root = Path(self._folder.name).resolve()
        self.shared = open_folder(self.root, "shared")
        prepare_smoke(self.shared)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        for worker in [*self._idle, *self._busy]:
            worker.stop()
        self._folder.cleanup()

    def close(self) -> None:
        """Kill every worker and start no more."""
        with self._lock:
            self.closed = True
            workers = [*self._idle, *self._busy]
        for worker in workers:
            worker.kill()

    def idle(self) -> tuple[set[Place], bool]:
        """Where a worker is idle, and whether there is memory for one more."""
        with self._lock:
            return set(self._idle.values()), self._has_room()

    def retire(self, runtime: str) -> None:
        """Stop its idle workers."""
        with self._lock:
            workers = [each for each, place in self._idle.items() if place.runtime == runtime]
            self._busy |= {each: self._idle.pop(each) for each in workers}
        for worker in workers:
            self._give_back(worker, keep=False)

    def greet(self, runtime: str) -> Hello:
        if runtime not in self.hellos:
            self._give_back(self._start(Place(runtime)))
        return self.hellos[runtime]

    def run[Result](
        self, place: Place, step: Callable[[Worker], Result], fresh: bool = False, quick: bool = False
    ) -> Result:
        """A crash or hang in a used worker may be the doing of an earlier model, so only a new one's counts."""
        if fresh and self.greet(place.runtime).forks:
            return self._run_forked(Place(place.runtime, _PRISTINE), step)
        worker = (not fresh and self._take(place)) or self._start(place)
        worker.uses += 1
        worker.deadline = self._deadline_in(place) / (_HASTE if quick and worker.uses > 1 else 1)
        if worker.uses % _USES_BETWEEN_LOOKS == 0:
            self._make_room()  # those that live have grown
        try:
            return step(worker)
        except StepFailed as failure:
            if failure.how == "error" or worker.uses == 1:
                raise
        finally:
            self._give_back(worker, keep=not fresh)
        return self.run(place, step, fresh=True)

    def _run_forked[Result](self, place: Place, step: Callable[[Worker], Result]) -> Result:
        worker = self._take(place) or self._start(place)
        try:
            worker.ask_kindly("fork")
            try:
                return step(worker)
            finally:
                if worker.alive:
                    worker.ask_kindly("leave")
        finally:
            self._give_back(worker)

    def _deadline_in(self, place: Place) -> float:
        recipe = self.recipes[place.runtime]
        return self._deadline * _EMULATION if recipe and recipe.emulator else self._deadline

    def _has_room(self) -> bool:
        return memory.available() > _WORKER_BYTES * (self.jobs + 1)

    def _take(self, place: Place) -> Worker | None:
        with self._lock:
            worker = next((each for each in reversed(self._idle) if self._idle[each] == place), None)
            if worker:
                self._busy[worker] = self._idle.pop(worker)
            return worker

    def _make_room(self) -> None:
        """Stop the workers that have been idle longest, until there is memory for one more."""
        while not self._has_room():
            with self._lock:
                if not (oldest := next(iter(self._idle), None)):
                    return
                self._busy[oldest] = self._idle.pop(oldest)
            self._give_back(oldest, keep=False)

    def _start(self, place: Place) -> Worker:
        self._make_room()
        if self.closed:
            raise BrokenRuntime("The run has ended.")
        scratch = Path(tempfile.mkdtemp(prefix="worker-", dir=self.root))
        process = self.launcher.start(self.recipes[place.runtime], self.shared, scratch)
        worker = Worker(process, scratch, self._deadline_in(place))
        with self._lock:
            self._busy[worker] = place
        try:
            # A process that has run a model has threads, and cannot be forked. Its runtime has been tested before.
            self.hellos[place.runtime] = greet(
                worker, self.shared, smoke_test=self._smoke_tests and place.process != _PRISTINE
            )
        except BrokenRuntime:
            self._give_back(worker, keep=False)
            raise
        worker.runtime_seconds = 0.0
        return worker

    def _give_back(self, worker: Worker, keep: bool = True) -> None:
        with self._lock:
            place = self._busy.pop(worker)
            self.runtime_seconds += worker.runtime_seconds
            worker.runtime_seconds = 0.0
            if keep and worker.alive and not self.closed and worker.uses < _MAX_USES:
                self._idle[worker] = place
                return
        worker.stop()
