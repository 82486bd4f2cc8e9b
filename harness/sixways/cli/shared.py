"""Options that several commands take.

Commands import what they run inside their bodies, so that `--help` stays quick.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Backend(StrEnum):
    auto = "auto"
    local = "local"
    docker = "docker"


BackendOption = Annotated[
    Backend, Option(envvar="SIXWAYS_BACKEND", help="Where runtimes live. auto takes Docker when an engine answers.")
]
Jobs = Annotated[int | None, Option(min=1, max=256, metavar="N", help="Steps at once; by default, one a core.")]
Previous = Annotated[Path | None, Option(metavar="RUN", help="Report the changes since this run, and a trend.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where the report goes.")]
