"""`sixways convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sixways.cli.shared import (
    Atol,
    Backend,
    BackendOption,
    Feeds,
    Fetches,
    Imports,
    Inputs,
    Packages,
    Pairs,
    Rtol,
    SignatureName,
    Tags,
    Trust,
    paired,
)


def convert(
    model: Annotated[Path, Argument(metavar="MODEL")],
    out: Annotated[Path, Option("-o", "--output", metavar="PATH", help="Where the result goes.")],
    target: Annotated[list[str] | None, Option("--for", metavar="ID", help="The reader that must run it.")] = None,
    loader: Annotated[list[str] | None, Option(metavar="NAME", help="The loaders that must take it.")] = None,
    format: Annotated[str | None, Option(metavar="ID", help="By default, what PATH's suffix says.")] = None,
    cut_from: Annotated[list[str] | None, Option(metavar="NAME", help="A tensor or scope where it starts.")] = None,
    cut_to: Annotated[list[str] | None, Option(metavar="NAME", help="A tensor or scope where it ends.")] = None,
    quantize: Annotated[str | None, Option(metavar="float16|dynamic|int8", help="For TFLite.")] = None,
    optimize: Annotated[bool, Option("--optimize", help="Optimise the frozen graph for inference.")] = False,
    like: Annotated[Path | None, Option(metavar="OLD", help="Keep this model's tags and names.")] = None,
    pair: Pairs = None,
    imports: Imports = None,
    packages: Packages = None,
    inputs: Inputs = None,
    signature: SignatureName = None,
    tag: Tags = None,
    feed: Feeds = None,
    fetch: Fetches = None,
    atol: Atol = None,
    rtol: Rtol = None,
    backend: BackendOption = Backend.auto,
    trust: Trust = False,
    force: Annotated[bool, Option("--force", help="Replace what is at PATH.")] = False,
) -> None:
    """Make a model load in another runtime or format, and write it only if it gives the same outputs.

    Exits 1, and writes nothing, where there is no way.
    """
    from sixways.artifacts.model import Choice
    from sixways.checking.baseline import own_tolerance
    from sixways.checking.request import Request
    from sixways.checking.setup import Setup
    from sixways.converting.goal import Goal
    from sixways.converting.run import run_convert
    from sixways.report.answers import port_lines
    from sixways.report.terminal import print_sections, say
    from sixways.settings import load_settings

    request = Request(
        model=model,
        inputs=inputs,
        choice=Choice(signature, tag or (), feed or (), fetch or ()),
        pairs=paired(pair),
        readers=target or (),
        loaders=loader or (),
        tolerance=own_tolerance(atol, rtol),
    )
    goal = Goal(
        request=request,
        out=out,
        format=format,
        cut_from=cut_from or (),
        cut_to=cut_to or (),
        quantize=quantize,
        like=like,
        optimize=optimize,
        force=force,
    )
    made = run_convert(
        goal,
        Setup(
            settings=load_settings(),
            backend=backend,
            trust=trust,
            imports=imports or (),
            packages=packages or (),
            say=say,
        ),
    )
    names = port_lines(made.format, made.signature)
    sections = {"What changed": made.changes, "Proof": made.proof, "Names for C, Go and Rust": names}
    print_sections({heading: list(lines) for heading, lines in sections.items() if lines})
    print(f"Wrote {' and '.join(map(str, made.files))} ({made.format}).")
