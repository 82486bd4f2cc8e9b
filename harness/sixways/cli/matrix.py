"""`sixways matrix`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sixways.cli.shared import Backend, BackendOption, Jobs, Out, Packages, Previous


def matrix(
    profile: Annotated[str, Option(metavar="quick|nightly|full", help="What to cover by default.")] = "quick",
    seed: Annotated[int | None, Option(min=0, max=2**53, metavar="N", help="Draw new cases from this seed.")] = None,
    models: Annotated[int | None, Option(min=1, max=100_000, metavar="N", help="How many cases to run.")] = None,
    case: Annotated[list[Path] | None, Option(metavar="FILE", help="Run the cases in this file.")] = None,
    writer: Annotated[list[str] | None, Option(metavar="ID", help="Export in these runtimes.")] = None,
    format: Annotated[list[str] | None, Option(metavar="ID", help="Export to these formats.")] = None,
    reader: Annotated[list[str] | None, Option(metavar="ID", help="Load in these runtimes.")] = None,
    backend: BackendOption = Backend.auto,
    time: Annotated[float | None, Option(metavar="MINUTES", help="Run the most varied cells for so long.")] = None,
    jobs: Jobs = None,
    shard: Annotated[str, Option(metavar="I/N", help="Run one part of the plan, for `sixways merge`.")] = "1/1",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", envvar="SIXWAYS_NO_CACHE", help="Run every cell anew.")] = False,
    no_shrink: Annotated[bool, Option("--no-shrink", help="Leave the cases of new findings as they are.")] = False,
    packages: Packages = None,
    baseline: Annotated[str | None, Option(metavar="ID", help="Fail only on what works in this runtime.")] = None,
    previous: Previous = None,
    out: Out = Path("reports"),
) -> None:
    """Export generated models in every way, load them in every runtime, and compare the outputs.

    Options that take an ID or a FILE can be repeated, and IDs take globs such as 'go-*'.
    """
    from sixways.findings.expectations import load_expectations
    from sixways.matrix.options import Options, resolve
    from sixways.matrix.run import run_matrix
    from sixways.matrix.site import open_site
    from sixways.report.files import check_folder, read_run
    from sixways.report.finish import finish
    from sixways.report.terminal import TerminalWatcher
    from sixways.runtimes.known import load_catalogue
    from sixways.runtimes.overlays import gathered
    from sixways.settings import load_settings

    settings = load_settings()
    catalogue = load_catalogue(settings)
    expectations = load_expectations(settings)
    earlier = read_run(previous) if previous else None
    with gathered([(each, Path.cwd()) for each in packages or ()], ()) as overlay:
        chosen = case or (), writer or (), format or (), reader or ()
        scope = resolve(Options(profile, seed, models, *chosen, shard, time, baseline, overlay), catalogue)
        check_folder(out)
        ids = [id for id in catalogue if id in scope.writers or id in scope.readers]
        megabytes = 0 if no_cache else settings.table.cache_mb
        with TerminalWatcher() as watcher:
            site = open_site(scheduler, backend, settings, catalogue, jobs, megabytes, watcher.say)
            with closing(site):
                results = run_matrix(scope, ids, site, watcher, expectations, not no_shrink)
    raise typer.Exit(finish(results, out, earlier))
