"""`sixways accept`."""

from pathlib import Path
from typing import Annotated

import typer


def accept(run: Annotated[Path, typer.Argument(metavar="[RUN]")] = Path("reports")) -> None:
    """Expect the failures of a run from now on, and stop expecting those that it shows to be gone."""
    from sixways.findings.expectations import accept
    from sixways.report.files import read_run
    from sixways.report.terminal import print_sections
    from sixways.settings import load_settings

    settings = load_settings()
    done = {heading: ids for heading, ids in accept(read_run(run), settings).items() if ids}
    print_sections(done)
    print(f"Wrote {settings.expected}" if done else "The expectations already fit this run.")
