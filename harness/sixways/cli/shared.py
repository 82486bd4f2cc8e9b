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

# For a user's own model.
Inputs = Annotated[Path | None, Option(metavar="FILE.npz", help="Inputs by name; by default they are generated.")]
SignatureName = Annotated[str | None, Option(metavar="NAME", help="The signature to call.")]
Tags = Annotated[list[str] | None, Option(metavar="TAG", help="The tags of a SavedModel's MetaGraph.")]
Feeds = Annotated[list[str] | None, Option(metavar="TENSOR", help="An input of a graph with no signature.")]
Fetches = Annotated[list[str] | None, Option(metavar="TENSOR", help="An output of a graph with no signature.")]
Atol = Annotated[float | None, Option(metavar="X", help="Allow this difference, in place of the tolerance rule.")]
Rtol = Annotated[float | None, Option(metavar="X", help="Allow this share of an output's largest value, likewise.")]
Trust = Annotated[bool, Option("--trust", help="Run a model that carries code, even outside Docker.")]
Imports = Annotated[list[str] | None, Option("--import", metavar="MODULE", help="Your custom layers' module or file.")]
Packages = Annotated[
    list[str] | None,
    Option("--with", metavar="PACKAGE", help="Lay a requirement, path, wheel or git URL over the Python runtimes."),
]
Pairs = Annotated[list[str] | None, Option(metavar="FIRST=SECOND", help="Two files' names for one input or output.")]


def paired(words: list[str] | None) -> dict[str, str]:
    return {first: second for first, _, second in (each.partition("=") for each in words or ())}
