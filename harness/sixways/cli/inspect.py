"""`sixways inspect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def inspect(
    model: Annotated[Path, typer.Argument(metavar="MODEL", readable=False)],
    nodes: Annotated[bool, typer.Option("--nodes", help="List the inner tensors or layers too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Describe a model file, folder or archive, without running anything in it."""
    from sixways.artifacts.recognise import open_model
    from sixways.report.inspection import render_json, render_text

    with open_model(model) as opened:
        text = (render_json if json else render_text)(opened, nodes)
    encoding = sys.stdout.encoding  # which may lack the letters of a name in the file
    print(text.encode(encoding, "backslashreplace").decode(encoding))
