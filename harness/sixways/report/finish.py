"""The end of a command that has results."""

from pathlib import Path

from sixways.errors import BrokenRuntime
from sixways.findings.diff import continue_history
from sixways.report.files import write_run
from sixways.report.terminal import print_summary
from sixways.results import Results

_UNEXPECTED = 1
_INTERRUPTED = 130


def finish(results: Results, folder: Path, previous: Results | None) -> int:
    """Write the run's folder and print its summary. Returns the exit status."""
    if previous:
        continue_history(results, previous)
    page = write_run(results, folder)
    print_summary(results)
    print(f"Report: {page.resolve()}")
    return exit_status(results)


def exit_status(results: Results) -> int:
    if results.broken:
        return BrokenRuntime.exit_status
    return _INTERRUPTED if results.partial else _UNEXPECTED if results.unexpected else 0
