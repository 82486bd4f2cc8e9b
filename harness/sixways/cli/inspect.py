"""`sixways inspect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def inspect(
    model: Annotated[Path, typer.Argument(metavar="MODEL", readable=False)],
    nodes: Annotated[bool, typer.Option("--nodes", help="List the inner tensors or layers too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    ops_to_register: Annotated[
        bool, typer.Option("--ops-to-register", help="Print only ops_to_register.h, for a selective build.")
    ] = False,
) -> None:
    """Describe a model file, folder or archive, without running anything in it."""
    from sixways.artifacts.android import header, sentences
    from sixways.artifacts.recognise import open_model
    from sixways.errors import BadInput
    from sixways.report.inspection import render_json, render_text

    if ops_to_register and (json or nodes):
        raise BadInput("--ops-to-register prints a C++ header, so it goes with neither --json nor --nodes.")
    with open_model(model) as opened:
        if ops_to_register:
            text, lacking = header.ops_to_register(opened)
            if lacking:
                print(sentences.left_out(lacking), file=sys.stderr)
        else:
            text = (render_json if json else render_text)(opened, nodes)
    encoding = sys.stdout.encoding  # which may lack the letters of a name in the file
    print(text.encode(encoding, "backslashreplace").decode(encoding))
