"""`sixways merge`."""

from pathlib import Path
from typing import Annotated

import typer

from sixways.cli.shared import Out, Previous


def merge(runs: Annotated[list[Path], typer.Argument(metavar="RUN...")], out: Out, previous: Previous = None) -> None:
    """Join the shards of one plan into one report. Each RUN is a shard's folder or its results.json."""
    from sixways.findings.expectations import load_expectations
    from sixways.findings.explain import explain
    from sixways.matrix.shards import merge_shards
    from sixways.report.files import check_folder, read_run
    from sixways.report.finish import finish
    from sixways.settings import load_settings

    results = merge_shards([(path, read_run(path)) for path in runs])
    explain(results, load_expectations(load_settings()))
    earlier = read_run(previous) if previous else None
    check_folder(out)
    raise typer.Exit(finish(results, out, earlier))
