"""The end of a command that has results."""

from pathlib import Path

from sixways.errors import BrokenRuntime
from sixways.report.files import write_run
from sixways.report.terminal import print_summary
from sixways.results import Results

_INTERRUPTED = 130


def finish(results: Results, folder: Path) -> int:
    """Write the run's folder and print its summary. Returns the exit status."""
    page = write_run(results, folder)
    print_summary(results)
    print(f"Report: {page.resolve()}")
    return _INTERRUPTED if results.partial else BrokenRuntime.exit_status if results.broken else 0
