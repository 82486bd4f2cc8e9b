"""Progress and the closing table."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from sixways.report.answers import cell_rows, cells_of, port_lines, render_answer, runtime_problems, title
from sixways.report.summary import Sections, remarks, run_sections, verdict_table
from sixways.results import FAILURES, Cell, Results, RuntimeInfo
from sixways.runtimes.inventory import Row
from sixways.text import printable

_LOG_INTERVAL = 20.0


def console(stderr: bool = False) -> Console:
    """Messages hold other programs' text, which must not be read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    console(stderr=True).print(text)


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

    def begin(self, total: int, minutes: float | None) -> None:
        self._total = total
        self.say(f"Running up to {total:,} cells" + (f", for at most {minutes:g} minutes." if minutes else "."))

    def advance(self, cell: Cell | None, count: int) -> None:
        with self._lock:
            self._done += count
            self._failed += bool(cell and cell.verdict in FAILURES)
            self._bar.update(self._task, total=self._total, completed=self._done, description=f"{self._failed} failed")
            if not self._console.is_terminal and time.monotonic() - self._logged > _LOG_INTERVAL:
                self._logged = time.monotonic()
                self.say(f"{self._done:,} of {self._total:,} cells, {self._failed:,} failed")


def _print_table(rows: Iterable[Sequence[str]], numbers: int) -> None:
    """The first row is the header. Columns from `numbers` on are aligned right."""
    header, *body = rows
    table = Table(box=None, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index >= numbers else "left")
    for row in body:
        table.add_row(*row)
    out = console()
    out.width = max(out.width, 200)  # a cut word would mislead
    out.print(table)


def print_summary(results: Results) -> None:
    _print_table(verdict_table(results), 1)
    print("\n".join(remarks(results)))
    print_sections(run_sections(results))


def print_check(results: Results, folder: Path, with_code: bool) -> None:
    """With many models, only those that failed get more than a line."""
    for id, checked in results.checks.items():
        if checked.passed and len(results.checks) > 2:
            continue
        print(f"\n{printable(title(checked))}")
        for each in checked.snippets if with_code else ():
            print(f"\n--- {each.loader} in {', '.join(each.readers)} ---\n{printable(each.code)}")
        if cells := cells_of(results, id):
            _print_table(cell_rows(cells), 3)
        programs = [f"{folder / each.path}: {each.loader} in {', '.join(each.readers)}" for each in checked.snippets]
        names = port_lines(checked.description.format, checked.signature)
        sections = {"Names for C, Go and Rust": names, "Snippets that load it": programs}
        print_sections({heading: lines for heading, lines in sections.items() if lines})
        print(render_answer(checked))
    if len(results.checks) > 2:
        print()
        for checked in results.checks.values():
            print(printable(f"{'passed' if checked.passed else 'FAILED'}  {title(checked)}: {checked.headline}"))
    print("\n".join([*runtime_problems(results), f"Report: {(folder / 'index.html').resolve()}"]))


def print_sections(sections: Sections) -> None:
    for heading, lines in sections.items():
        print("\n  ".join([heading, *map(printable, lines)]))


def print_inventory(rows: Iterable[Row]) -> None:
    sized = ((*row[:3], f"{row.size / 1e9:.2f} GB" if row.size else "") for row in rows)
    _print_table([("runtime", "role", "state", "disk"), *sized], 3)
    print("Runtimes on one environment share its disk.")


def print_runtimes(infos: Mapping[str, RuntimeInfo]) -> None:
    for id, info in infos.items():
        versions = ", ".join(f"{name} {version}" for name, version in info.versions.items())
        print(f"{id} is {info.status}: {info.problem or versions}")
