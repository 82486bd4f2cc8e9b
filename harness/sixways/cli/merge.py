"""`sixways merge`."""

from pathlib import Path
from typing import Annotated

import typer

from sixways.cli.shared import Out


def merge(runs: Annotated[list[Path], typer.Argument(metavar="RUN...")], out: Out) -> None:
    """Join the shards of one plan into one report. Each RUN is a shard's folder or its results.json."""
    from sixways.matrix.shards import merge_shards
    from sixways.report.files import check_folder, read_run
    from sixways.report.finish import finish

    results = merge_shards([(path, read_run(path)) for path in runs])
    check_folder(out)
    raise typer.Exit(finish(results, out))
