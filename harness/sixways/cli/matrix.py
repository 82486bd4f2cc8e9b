"""`sixways matrix`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def matrix(
    profile: Annotated[str, Option(help="What to cover when no other option says: quick.")] = "quick",
    seed: Annotated[
        int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Draw new cases from this seed.")
    ] = None,
    models: Annotated[int | None, Option(min=1, max=100_000, metavar="N", help="How many cases to run.")] = None,
    case: Annotated[list[Path] | None, Option(metavar="FILE", help="Run the cases in this file.")] = None,
    writer: Annotated[list[str] | None, Option(metavar="ID", help="Export in these runtimes.")] = None,
    format: Annotated[list[str] | None, Option(metavar="ID", help="Export to these formats.")] = None,
    reader: Annotated[list[str] | None, Option(metavar="ID", help="Load in these runtimes.")] = None,
    jobs: Annotated[int | None, Option(min=1, max=256, metavar="N", help="Steps at once [default: the cores].")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the report goes.")] = Path("reports"),
) -> None:
    """Export generated models in every way, load them in every runtime, and compare the outputs.

    Options that take an ID or a FILE can be repeated, and IDs take globs such as 'go-*'.
    """
    # Imported here, so that --help stays quick.
    from sixways.errors import BrokenRuntime
    from sixways.matrix.options import Options, resolve
    from sixways.matrix.run import run_matrix
    from sixways.report.files import check_folder, write_run
    from sixways.report.terminal import TerminalWatcher, print_summary
    from sixways.runtimes.catalogue import load_catalogue
    from sixways.runtimes.local import LocalLauncher
    from sixways.runtimes.pool import cores

    catalogue = load_catalogue()
    scope = resolve(Options(profile, seed, models, case or (), writer or (), format or (), reader or ()), catalogue)
    check_folder(out)
    with TerminalWatcher() as watcher:
        results = run_matrix(scope, catalogue, LocalLauncher(), jobs or cores(), watcher)
    page = write_run(results, out)
    print_summary(results)
    print(f"Report: {page.resolve()}")
    raise typer.Exit(130 if results.partial else BrokenRuntime.exit_status if results.broken else 0)
