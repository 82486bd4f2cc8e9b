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
    Inputs,
    Jobs,
    Out,
    Rtol,
    SignatureName,
    Tags,
    Trust,
)


def check(
    model: Annotated[Path, Argument(metavar="MODEL")],
    other: Annotated[Path | None, Argument(metavar="[OTHER]")] = None,
    inputs: Inputs = None,
    expected: Annotated[Path | None, Option(metavar="FILE.npz", help="The right outputs for those inputs.")] = None,
    signature: SignatureName = None,
    tag: Tags = None,
    feed: Feeds = None,
    fetch: Fetches = None,
    pair: Annotated[list[str] | None, Option(metavar="FIRST=SECOND", help="Two files' names for one input.")] = None,
    reader: Annotated[list[str] | None, Option(metavar="ID", help="Require these readers, and skip the rest.")] = None,
    loader: Annotated[list[str] | None, Option(metavar="NAME", help="Count only these loaders.")] = None,
    atol: Atol = None,
    rtol: Rtol = None,
    backend: BackendOption = Backend.auto,
    trust: Trust = False,
    jobs: Jobs = None,
    out: Out = Path("reports/check"),
) -> None:
    """Run your own model in every reader that applies, and compare the outputs.

    With OTHER, tell whether the two files are the same model. IDs and loaders take globs such as 'go-*'.
    """
    from sixways.artifacts.model import Choice
    from sixways.checking.baseline import own_tolerance
    from sixways.checking.request import Request
    from sixways.checking.run import Setup, run_checks
    from sixways.report.finish import exit_status
    from sixways.report.terminal import print_check, say
    from sixways.settings import load_settings

    request = Request(
        model=model,
        other=other,
        inputs=inputs,
        expected=expected,
        choice=Choice(signature, tag or (), feed or (), fetch or ()),
        pairs={first: second for first, _, second in (each.partition("=") for each in pair or ())},
        readers=reader or (),
        loaders=loader or (),
        tolerance=own_tolerance(atol, rtol),
    )
    setup = Setup(settings=load_settings(), backend=backend, trust=trust, jobs=jobs, say=say)
    results = run_checks([request], setup, out)
    print_check(results, out, with_code=bool(reader))
    raise typer.Exit(exit_status(results))
