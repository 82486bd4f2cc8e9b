"""Where a finding starts: the last version that works and the first that does not, among those run."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from sixways.findings.promises import age
from sixways.results import Cell, RuntimeInfo


def boundaries(failing: Cell, cells: Sequence[Cell], runtimes: Mapping[str, RuntimeInfo]) -> list[str]:
    """`cells` are those of the failing cell's case. One side changes at a time, and all else stays."""
    route = [cell for cell in cells if (cell.format, cell.route) == (failing.format, failing.route)]
    if not failing.reader:
        exported = {cell.writer: bool(cell.reader) for cell in route if cell.reader or cell.finding == failing.finding}
        return [f"Export {each}." for each in _turns(exported, runtimes)]
    alike = [cell for cell in route if cell.loader == failing.loader and _is_evidence(cell, failing)]
    language = runtimes[failing.reader].language
    readers = {
        cell.reader: cell.verdict == "match"
        for cell in alike
        if cell.reader and cell.writer == failing.writer and runtimes[cell.reader].language == language
    }
    writers = {cell.writer: cell.verdict == "match" for cell in alike if cell.reader == failing.reader}
    return [
        *(f"Written by {failing.writer}, reading {each}." for each in _turns(readers, runtimes)),
        *(f"Read by {failing.reader}, writing {each}." for each in _turns(writers, runtimes)),
    ]


def _is_evidence(cell: Cell, failing: Cell) -> bool:
    return cell.verdict == "match" or cell.finding == failing.finding


def _turns(works: Mapping[str, bool], runtimes: Mapping[str, RuntimeInfo]) -> Iterator[str]:
    for older, newer in pairwise(sorted(works, key=lambda id: (age(runtimes[id]), id))):
        if works[older] and not works[newer]:
            yield f"last works in {older} and first fails in {newer}"
        elif works[newer] and not works[older]:
            yield f"fails in {older} and works from {newer}"
