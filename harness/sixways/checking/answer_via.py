"""The answer for a model that was loaded in another writer, and exported again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sixways.checking.answer import answer, explained
from sixways.checking.inquiry import Inquiry
from sixways.results import Cell, Checked, Finding


def _way(cell: Cell) -> str:
    return f"{cell.format}/{cell.route}"


def answer_via(inquiry: Inquiry, findings: Mapping[str, Finding]) -> Checked:
    """It passes when the writer loads it, and each required reader agrees with the original by some route."""
    writer, checked = inquiry.writer, answer(inquiry, inquiry.subjects[0], findings)
    if writer not in checked.works:
        checked.passed, checked.works = False, []
        checked.headline = f"It does not load in {writer} with the original's numbers, so it was not exported again."
        return checked
    routes: dict[str, list[str]] = defaultdict(list)
    for subject in inquiry.exports:
        counted = inquiry.counted(subject)
        for reader in dict.fromkeys(cell.reader or "" for cell in counted):
            own = [cell for cell in counted if cell.reader == reader]
            verdicts = {cell.verdict for cell in own}
            if "match" in verdicts and "mismatch" not in verdicts:
                routes[reader].append(_way(own[0]))
    failing = [id for id in inquiry.named if id not in routes and id != writer]
    cells = [*inquiry.failed_exports, *(cell for subject in inquiry.exports for cell in inquiry.cells_of(subject))]
    working = {way for ways in routes.values() for way in ways}
    checked.passed, checked.works = bool(routes) and not failing, list(routes)
    checked.headline = (
        f"It loads in {writer}, and {len(working)} of {len(set(map(_way, cells)))} routes from there work."
    )
    checked.headline += f" None works in the required {', '.join(failing)}." * bool(failing)
    readers = defaultdict(list)
    for reader, ways in routes.items():
        readers[", ".join(ways)].append(reader)
    sections = {
        "Routes that work": [f"{', '.join(ids)}: {ways}" for ways, ids in readers.items()],
        "Routes that give other numbers": _why_not([cell for cell in cells if cell.verdict == "mismatch"], findings),
        "Routes that fail": _why_not([cell for cell in cells if cell.verdict not in ("match", "mismatch")], findings),
        "Notes": checked.answer.get("Notes", []),
    }
    checked.answer = {heading: lines for heading, lines in sections.items() if lines}
    return checked


def _why_not(cells: Sequence[Cell], findings: Mapping[str, Finding]) -> list[str]:
    groups: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell.finding or cell.message].append(cell)
    lines = []
    for some in groups.values():
        readers = ", ".join(dict.fromkeys(cell.reader for cell in some if cell.reader))
        where = ", ".join(dict.fromkeys(map(_way, some))) + (readers and f" in {readers}")
        lines.append(f"{where}\n{explained(some[-1], findings, 'MODEL')}")
    return lines
