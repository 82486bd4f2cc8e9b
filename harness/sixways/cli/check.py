"""`sixways check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sixways.cli.shared import (
    Atol,
    Backend,
    BackendOption,
    Feeds,
    Fetches,
    Imports,
    Inputs,
    Jobs,
    Out,
    Packages,
    Pairs,
    Rtol,
    SignatureName,
    Tags,
    Trust,
    paired,
)


def check(
    model: Annotated[Path | None, Argument(metavar="[MODEL]")] = None,
    other: Annotated[Path | None, Argument(metavar="[OTHER]")] = None,
    inputs: Inputs = None,
    expected: Annotated[Path | None, Option(metavar="FILE.npz", help="The right outputs for those inputs.")] = None,
    signature: SignatureName = None,
    tag: Tags = None,
    feed: Feeds = None,
    fetch: Fetches = None,
    pair: Pairs = None,
    reader: Annotated[list[str] | None, Option(metavar="ID", help="Require these readers, and skip the rest.")] = None,
    loader: Annotated[list[str] | None, Option(metavar="NAME", help="Count only these loaders.")] = None,
    via: Annotated[str | None, Option(metavar="WRITER", help="Load it there, and export it by each route.")] = None,
    route: Annotated[list[str] | None, Option(metavar="FORMAT/ROUTE", help="Only these routes of --via.")] = None,
    interface: Annotated[bool, Option("--interface", help="Compare names, dtypes and shapes, not numbers.")] = False,
    imports: Imports = None,
    packages: Packages = None,
    atol: Atol = None,
    rtol: Rtol = None,
    backend: BackendOption = Backend.auto,
    trust: Trust = False,
    jobs: Jobs = None,
    out: Out = Path("reports/check"),
) -> None:
    """Run your own model in every reader that applies, and compare the outputs.

    With OTHER, tell whether the two files are the same model. With no MODEL, check those that
    [tool.sixways] lists. IDs and loaders take globs such as 'go-*'.
    """
    from sixways.artifacts.model import Choice
    from sixways.checking.baseline import own_tolerance
    from sixways.checking.gate import project_requests
    from sixways.checking.request import Request
    from sixways.checking.run import run_checks
    from sixways.checking.setup import Setup
    from sixways.report.finish import exit_status
    from sixways.report.terminal import print_check, say
    from sixways.settings import load_settings

    request = Request(
        model=model or Path(),
        other=other,
        inputs=inputs,
        expected=expected,
        choice=Choice(signature, tag or (), feed or (), fetch or ()),
        pairs=paired(pair),
        readers=reader or (),
        loaders=loader or (),
        tolerance=own_tolerance(atol, rtol),
        via=via,
        routes=route or (),
        interface=interface,
    )
    setup = Setup(
        settings=load_settings(),
        backend=backend,
        trust=trust,
        jobs=jobs,
        imports=imports or (),
        packages=packages or (),
        say=say,
    )
    results = run_checks([request] if model else project_requests(setup.settings, request), setup, out)
    print_check(results, out, with_code=bool(reader and model))
    raise typer.Exit(exit_status(results))
