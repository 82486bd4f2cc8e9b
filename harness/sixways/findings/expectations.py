"""Failures that are known and accepted. Any other fails the run, and so does one of these that has gone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import msgspec
import tomlkit

from sixways.errors import BadInput
from sixways.folders import CASES
from sixways.results import Cell, Results
from sixways.settings import Settings, read_toml
from sixways.storage import write_whole


class Expectation(msgspec.Struct, forbid_unknown_fields=True):
    """It covers one finding, and only within its scope. `docs/findings.md` describes the fields."""

    reason: Annotated[str, msgspec.Meta(min_length=1)]
    ways: list[str]  # globs over FORMAT/ROUTE/LOADER
    scope: dict[str, list[str]]  # writers and their readers, as globs
    cell: tuple[str, str, str, str, str, str] | None = None  # its own: case, writer, format, route, reader, loader

    def covers(self, cell: Cell) -> bool:
        return _any_fits(cell.way, self.ways) and any(
            fnmatchcase(cell.writer, writer) and (not cell.reader or _any_fits(cell.reader, readers))
            for writer, readers in self.scope.items()
        )


Expectations = Mapping[str, Expectation]


def _any_fits(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, each) for each in globs)


def _source(settings: Settings) -> Path:
    """A project's own file starts as a copy of the shipped one, and then stands in its place."""
    return settings.expected if settings.expected.exists() else CASES / "expected.toml"


def load_expectations(settings: Settings) -> Expectations:
    expectations = {}
    for id, entry in read_toml(_source(settings)).items():
        try:
            expectations[id] = msgspec.convert(entry, Expectation)
        except msgspec.ValidationError as error:
            raise BadInput(f"Bad expectation {id!r} in {_source(settings)}: {error}.") from error
    return expectations


def stale(expectations: Expectations, cells: Sequence[Cell]) -> list[str]:
    """Those whose own cell ran and passed."""
    passed = {cell.key for cell in cells if cell.verdict == "match"}
    passed |= {(*cell.key[:4], "", "") for cell in cells if cell.reader}  # its export did
    return [id for id, each in expectations.items() if each.cell in passed]


def accept(results: Results, settings: Settings) -> dict[str, list[str]]:
    """Make the expectations fit this run. Reasons, comments and what the run did not cover stay as they are."""
    expectations = load_expectations(settings)
    document = tomlkit.parse(_source(settings).read_text(encoding="utf-8-sig"))
    gone = stale(expectations, results.cells)
    uncovered = defaultdict(list)
    for cell in results.cells:
        known = expectations.get(cell.finding or "")
        if cell.finding and (not known or cell.finding in gone or not known.covers(cell)):
            uncovered[cell.finding].append(cell)

    for id in gone:
        del document[id]
    for id, cells in sorted(uncovered.items()):
        finding, known = results.findings[id], expectations.get(id)
        reason = known.reason if known else f"{finding.title}. {finding.why if finding.known else ''}".strip()
        own = min(cells, key=lambda cell: (results.cases[cell.case].size, cell.key)).key
        entry = (
            known
            if known and id not in gone
            else msgspec.convert({"reason": reason, "ways": [], "scope": {}, "cell": own}, Expectation)
        )
        entry.ways = sorted({*entry.ways, *(cell.way for cell in cells)})
        for cell in cells:
            entry.scope[cell.writer] = sorted({*entry.scope.get(cell.writer, ()), *filter(None, [cell.reader])})
        table = document.setdefault(id, tomlkit.table())
        table.update(reason=entry.reason, ways=tomlkit.item(entry.ways).multiline(len(entry.ways) > 2))
        table.update({"cell": list(entry.cell)} if entry.cell else {}, scope=dict(sorted(entry.scope.items())))
    if gone or uncovered:
        write_whole(settings.expected, tomlkit.dumps(document).encode())
    return {
        "Added": [id for id in uncovered if id not in expectations],
        "Changed": [id for id in uncovered if id in expectations],
        "Removed": [id for id in gone if id not in uncovered],
    }
