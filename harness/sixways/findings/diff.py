"""What changed between two runs. It goes by finding, so the runs need not share a seed."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from sixways.cases.features import features, tensor_features
from sixways.results import FAILURES, Cell, Change, Changes, Night, Results

_HISTORY = 365

Place = tuple[str, ...]  # a cell's key without its case


def diff(old: Results, new: Results) -> Changes:
    changes = Changes(since=old.started, versions=list(_versions(old, new)))
    changes.regressions, changes.discoveries = _only_in(new, old, "failing")
    changes.fixes, changes.unchecked = _only_in(old, new, "working")
    return changes


def continue_history(results: Results, previous: Results) -> None:
    failing = sum(cell.verdict in FAILURES for cell in previous.cells)
    night = Night(previous.started, previous.seed, len(previous.cells), failing, len(previous.findings))
    results.changes = diff(previous, results)
    results.history = [*previous.history, night][-_HISTORY:]


def _only_in(run: Results, other: Results, now: str) -> tuple[list[Change], list[Change]]:
    """The findings of `run` that `other` shows to work somewhere, and those that it has no word on."""
    worked = _Evidence(other)
    failed = {(cell.finding, cell.key[1:]) for cell in other.cells if cell.finding}
    places: dict[str, dict[Place, None]] = defaultdict(dict)
    for cell in run.cells:
        if not cell.finding:
            continue
        if worked.same(cell) or ((cell.finding, cell.key[1:]) not in failed and worked.alike(cell, run)):
            places[cell.finding][cell.key[1:]] = None
    shown, unknown = [], []
    for id, finding in run.findings.items():
        if id in places:
            named = [
                f"{writer} → {format} ({route})" + (reader and f" → {reader}")
                for writer, format, route, reader, _ in places[id]
            ]
            named = list(dict.fromkeys(named))
            more = f", and {len(named) - 3} more" if len(named) > 3 else ""
            shown.append(Change(id, finding.title, f"Now {now}: {'; '.join(named[:3])}{more}."))
        elif id not in other.findings:
            unknown.append(Change(id, finding.title, "The other run has no passing cell like it."))
    return shown, unknown


class _Evidence:
    """The cases that worked in one run, by place."""

    def __init__(self, run: Results) -> None:
        self._features = cache(lambda id: features(run.cases[id]))
        self._passed: dict[Place, set[str]] = defaultdict(set)
        for cell in run.cells:
            if cell.reader:
                self._passed[(*cell.key[1:4], "", "")].add(cell.case)  # its export worked
            if cell.verdict == "match":
                self._passed[cell.key[1:]].add(cell.case)

    def same(self, cell: Cell) -> bool:
        return cell.case in self._passed.get(cell.key[1:], ())

    def alike(self, cell: Cell, source: Results) -> bool:
        """Whether a case worked here that has all that the failing one, or its shrunk form, has."""
        finding = source.findings[cell.finding or ""]
        shrunk = finding.shrunk and finding.example.key[1:] == cell.key[1:]
        case = source.cases[finding.smallest_case if shrunk else cell.case]
        needed = tensor_features(case) if cell.format == "tensorproto" else features(case) - tensor_features(case)
        return any(needed <= self._features(id) for id in self._passed.get(cell.key[1:], ()))


def _versions(old: Results, new: Results) -> Iterator[str]:
    for id in {**old.runtimes, **new.runtimes}:
        if id not in old.runtimes or id not in new.runtimes:
            yield f"{id} is only in the {'old' if id in old.runtimes else 'new'} run"
            continue
        before, after = (
            {name: pinned for name, _, pinned in (pin.partition("==") for pin in each.requirements)}
            | {name.replace("_", "-"): version for name, version in each.versions.items()}
            | {"status": each.status}
            for each in (old.runtimes[id], new.runtimes[id])
        )
        for name in sorted({*before, *after}):
            if before.get(name) != after.get(name):
                yield f"{id}: {name} {before.get(name, 'absent')} → {after.get(name, 'absent')}"
