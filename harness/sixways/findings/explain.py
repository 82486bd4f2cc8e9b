"""Turn a run's cells into findings, judge them against the expectations, and count what was covered."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import get_args

from sixways.cases.features import all_features, features, tensor_features
from sixways.findings.baseline import regressions
from sixways.findings.boundaries import boundaries
from sixways.findings.causes import Causes, Named, advise
from sixways.findings.expectations import Expectations, stale
from sixways.findings.promises import Promise, promise
from sixways.results import FAILURES, Cell, Finding, Rank, Results


def explain(results: Results, expectations: Expectations) -> None:
    """Findings that `results` already has keep their shrunk case."""
    by_finding, by_case = defaultdict(list), defaultdict(list)
    regressed = {cell.key: cell for cell in regressions(results.cells, results.baselines)} if results.baselines else {}
    for cell in regressed.values():
        cell.finding = cell.finding or Causes(lambda id: results.runtimes[id].versions).name(cell).id
    expectations = {} if results.baselines else expectations
    for cell in results.cells:
        by_case[cell.case].append(cell)
        if cell.finding:
            by_finding[cell.finding].append(cell)
            covered = cell.finding in expectations and expectations[cell.finding].covers(cell)
            cell.expected = cell.key not in regressed if results.baselines else covered

    findings = {id: _finding(cells, results) for id, cells in by_finding.items()}
    for id, finding in findings.items():
        finding.reason = expectations[id].reason if id in expectations else ""
        # The example's case says most about the example; other cases may have met more versions.
        tried = (finding.example, *by_finding[id][:200])
        found = (boundaries(cell, by_case[cell.case], results.runtimes) for cell in tried)
        finding.boundaries = next(filter(None, found), [])
        if (earlier := results.findings.get(id)) and earlier.shrunk:
            finding.smallest_case, finding.example = earlier.smallest_case, earlier.example
            finding.fault, finding.shrunk = earlier.fault, True

    def order(id: str) -> tuple[int, int, str]:
        return get_args(Rank).index(findings[id].rank), -findings[id].cells, id

    results.findings = {id: findings[id] for id in sorted(findings, key=order)}
    results.stale = stale(expectations, results.cells)
    results.coverage = _coverage(results)


def _finding(cells: Sequence[Cell], results: Results) -> Finding:
    named = Causes(lambda id: results.runtimes[id].versions).name(cells[0])
    promises = {cell.key[1:]: cell for cell in cells}
    judged = {place: promise(cell, results.runtimes) for place, cell in promises.items()}

    def plainness(cell: Cell) -> tuple[object, ...]:
        language = results.runtimes[cell.reader or cell.writer].language
        worst = cell.verdict == "mismatch", judged[cell.key[1:]].made
        return (
            cell.expected,
            language != "python",
            [not each for each in worst],
            results.cases[cell.case].size,
            cell.key,
        )

    example = min(cells, key=plainness)
    said = next((each for each in judged.values() if each.made), judged[example.key[1:]])
    return describe_finding(named, said, cells, example)


def describe_finding(named: Named, said: Promise, cells: Sequence[Cell], example: Cell) -> Finding:
    if said.made and not named.cause.promised:
        said = Promise(False, "TensorFlow documents this limit.")
    wrong = any(cell.verdict == "mismatch" for cell in cells)
    return Finding(
        title=named.cause.title.format_map(named.words) if named.known else named.cause.title,
        why=named.cause.why,
        advice=advise(named.cause, example),
        known=named.known,
        rank="wrong-numbers" if wrong else "broken-promise" if said.made else "not-promised",
        promised=said.made,
        promise=said.text,
        cells=len(cells),
        new_cells=sum(not cell.expected for cell in cells),
        smallest_case=example.case,
        example=example,
        fault=example.diagnosis,
    )


def _coverage(results: Results) -> dict[str, dict[str, int]]:
    judged = {
        (cell.case, cell.format == "tensorproto") for cell in results.cells if cell.verdict in ("match", *FAILURES)
    }
    counts = Counter[str]()
    for id, as_tensors in judged:
        tensors = tensor_features(results.cases[id])
        counts.update(tensors if as_tensors else features(results.cases[id]) - tensors)
    return {group: {name: counts[name] for name in names} for group, names in all_features().items()}
