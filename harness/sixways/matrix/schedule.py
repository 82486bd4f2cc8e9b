"""Spread tasks over threads, preferring those whose worker is already running."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sixways.runtimes.pool import Place, Pool

# Tasks for a runtime with no worker wait until this many are queued, so that one start serves many of them.
_LOOKAHEAD = 1000


class Task(NamedTuple):
    place: Place
    run: Callable[[], Iterable[Task]]  # returns the tasks that can run after it


class Scheduler:
    def __init__(self, pool: Pool, tasks: Iterator[Task], go_on: Callable[[], bool] = lambda: True) -> None:
        self._pool = pool
        self._source = tasks
        self._go_on = go_on
        self._waiting: list[Task] = []
        self._running: list[Place] = []
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._stopped = False

    def run(self) -> None:
        threads = [threading.Thread(target=self._work, daemon=True) for _ in range(self._pool.jobs)]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            self._stopped = True
        if self._failure:
            raise self._failure

    def _work(self) -> None:
        try:
            while task := self._next():
                following = list(task.run())
                with self._changed:
                    self._running.remove(task.place)
                    self._waiting[:0] = following  # first, so that artifacts are read and removed early
                    self._changed.notify_all()
        except BaseException as error:
            self._failure, self._stopped = error, True
        finally:
            with self._changed:
                self._changed.notify_all()

    def _next(self) -> Task | None:
        with self._changed:
            while not self._stopped and self._go_on():
                if (index := self._choose()) is not None:
                    self._running.append(self._waiting[index].place)
                    return self._waiting.pop(index)
                if not self._running:
                    break
                self._changed.wait()
        return None

    def _choose(self) -> int | None:
        idle, room = self._pool.idle()
        start = 0
        while True:
            for index in range(start, len(self._waiting)):
                place = self._waiting[index].place
                if place in idle or (room and place not in self._running):
                    return index
            start = len(self._waiting)
            # A second worker for a busy runtime is worth its start only when nothing else is near.
            if start >= (self._pool.jobs * 8 if room else _LOOKAHEAD) or not (task := next(self._source, None)):
                return 0 if self._waiting else None
            self._waiting.append(task)
