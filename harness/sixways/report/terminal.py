"""Progress and the closing table."""

import threading
import time
from collections import Counter
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from sixways.results import FAILURES, FORMATS, Cell, Results

_LOG_INTERVAL = 20.0


def console(stderr: bool = False) -> Console:
    """Messages hold other programs' text, which must not be read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class TerminalWatcher:
    """A bar in a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        self._bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("starting runtimes", total=None)
        self._lock = threading.Lock()
        self._done = self._total = self._failed = 0
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def begin(self, total: int) -> None:
        self._total = total
        self.say(f"Running up to {total:,} cells.")

    def advance(self, cell: Cell | None, count: int) -> None:
        with self._lock:
            self._done += count
            self._failed += bool(cell and cell.verdict in FAILURES)
            self._bar.update(self._task, total=self._total, completed=self._done, description=f"{self._failed} failed")
            if not self._console.is_terminal and time.monotonic() - self._logged > _LOG_INTERVAL:
                self._logged = time.monotonic()
                self.say(f"{self._done:,} of {self._total:,} cells, {self._failed:,} failed")


def print_summary(results: Results) -> None:
    out = console()
    counts = Counter((cell.format, cell.verdict) for cell in results.cells)
    totals = Counter(cell.verdict for cell in results.cells)
    verdicts = [each for each in ("match", *FAILURES, "no-reference", "broken-runtime") if totals[each]]
    table = Table("format", box=None, pad_edge=False)
    for verdict in verdicts:
        table.add_column(verdict, justify="right")
    for format in FORMATS:
        if any(counts[format, verdict] for verdict in verdicts):
            table.add_row(format, *(f"{counts[format, verdict]:,}" for verdict in verdicts))
    table.add_row("all", *(f"{totals[verdict]:,}" for verdict in verdicts), style="bold")
    out.width = max(out.width, 120)  # never cut a verdict's name
    out.print(table)
    out.print(f"{len(results.cells):,} cells from {len(results.cases):,} cases in {results.seconds:.0f} s.")
    if unused := results.cases.keys() - {cell.case for cell in results.cells}:
        out.print(f"{len(unused)} of the cases had no cell.")
    for id, runtime in results.runtimes.items():
        if runtime.status != "ready":
            out.print(f"{id} is {runtime.status}: {runtime.problem}")
    if results.partial:
        out.print("Interrupted: the report is partial.")
