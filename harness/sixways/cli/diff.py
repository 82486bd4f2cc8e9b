"""`sixways diff`."""

from pathlib import Path
from typing import Annotated

import typer


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD")],
    new: Annotated[Path, typer.Argument(metavar="NEW")],
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
) -> None:
    """Show regressions, fixes and changed package versions between two runs. Exits 1 on a regression."""
    from sixways.findings.diff import diff
    from sixways.report.files import read_run
    from sixways.report.markdown import render_sections
    from sixways.report.summary import change_sections
    from sixways.report.terminal import print_sections

    changes = diff(read_run(old), read_run(new))
    sections = change_sections(changes) or {"No changes": []}
    if markdown:
        print(render_sections(sections))
    else:
        print_sections(sections)
    raise typer.Exit(1 if changes.regressions else 0)
