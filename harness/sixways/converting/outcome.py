"""What a conversion gives: files and an account, or the reasons that there is no way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sixways.artifacts.description import Signature
from sixways.artifacts.rewrites import Blocked
from sixways.converting.workshop import Failed
from sixways.errors import NoWay
from sixways.findings.causes import Causes
from sixways.results import FAILURES
from sixways.runtimes.prepare import Fleet
from sixways.text import shortened

_SHOWN = 4


@dataclass(frozen=True)
class Converted:
    files: Mapping[Path, Path]  # for each path of the result, where it is until it is delivered
    format: str
    changes: Sequence[str]
    proof: Sequence[str]
    signature: Signature = field(default_factory=Signature)  # by which it was proved


def no_way(path: Path, obstacles: Sequence[Blocked], fleet: Fleet) -> NoWay:
    causes = Causes(lambda id: fleet.infos[id].versions if id in fleet.infos else {}, "")
    lines = {}
    # What one of our rewrites says names the op or layer, so it comes first.
    for each in sorted(obstacles, key=lambda each: isinstance(each, Failed)):
        if not isinstance(each, Failed):
            lines[str(each)] = str(each)
            continue
        cell = each.cell
        named = causes.name(cell) if cell.verdict in FAILURES else None
        title = f"{named.cause.title.format_map(named.words)}. " if named and named.known else ""
        where = f"{cell.reader} ({cell.loader})" if cell.reader else f"{cell.writer} ({cell.route})"
        lines.setdefault(
            named.id if named else cell.message, f"{where}: {cell.verdict}. {title}{shortened(cell.message, 400)}"
        )
    said = [line for line in lines.values() if line][:_SHOWN] or ["No route leads from its format to that one."]
    return NoWay("\n  ".join([f"Found no way to convert {path}, and wrote nothing.", *said]))
