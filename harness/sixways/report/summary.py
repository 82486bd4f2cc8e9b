"""The short account of a run that the terminal and a CI job's summary both show."""

from collections import Counter

from sixways.report.answers import runtime_problems
from sixways.results import FAILURES, FORMATS, Changes, Results

Sections = dict[str, list[str]]  # lists under their headings

_LISTED = 12


def verdict_table(results: Results) -> list[list[str]]:
    """A header, a row a format, and the totals."""
    counts = Counter((cell.format, cell.verdict) for cell in results.cells)
    totals = Counter(cell.verdict for cell in results.cells)
    verdicts = [each for each in ("match", *FAILURES, "no-reference", "broken-runtime") if totals[each]]
    formats = [format for format in FORMATS if any(counts[format, verdict] for verdict in verdicts)]
    return [
        ["format", *verdicts],
        *([format, *(f"{counts[format, verdict]:,}" for verdict in verdicts)] for format in formats),
        ["all", *(f"{totals[verdict]:,}" for verdict in verdicts)],
    ]


def remarks(results: Results) -> list[str]:
    run = {cell.case for cell in results.cells}
    lines = [
        f"{len(results.cells):,} cells from {len(run):,} cases in {results.seconds:.0f} s "
        f"({results.profile}, seed {results.seed})."
    ]
    if cached := sum(cell.cached for cell in results.cells):
        lines.append(f"{cached:,} of them are from the cache; --no-cache runs them again.")
    if results.findings:
        ranks = Counter(each.rank for each in results.findings.values())
        lines.append(
            f"{len(results.findings)} findings: {ranks['wrong-numbers']} with wrong numbers, {ranks['broken-promise']} "
            f"broken promises, {ranks['not-promised']} that nobody promised to avoid."
        )
    if left := sum(results.not_run.values()):
        lines.append(f"{left:,} more cells were planned and not run.")
    if results.shard.count > 1:
        lines.append(f"This is shard {results.shard.index}/{results.shard.count}.")
    elif unused := results.cases.keys() - run - {each.smallest_case for each in results.findings.values()}:
        lines.append(f"{len(unused)} of the cases had no cell.")
    return lines + runtime_problems(results)


def _capped(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _LISTED else [*lines[:_LISTED], f"and {len(lines) - _LISTED} more, in the report"]


def gate_sections(results: Results) -> Sections:
    new = [f"{each.title} [{id}; {each.new_cells:,} cells]" for id, each in results.findings.items() if each.new_cells]
    if results.baselines:
        return {f"Regressions against {', '.join(set(results.baselines.values()))}": _capped(new) or ["None."]}
    sections = {"New findings": new, "Expected to fail, and now passing": results.stale}
    return {
        f"{heading} (`sixways accept` records this)": _capped(lines) for heading, lines in sections.items() if lines
    }


def change_sections(changes: Changes) -> Sections:
    groups = {
        "Regressions": changes.regressions,
        "Fixes": changes.fixes,
        "Found for the first time": changes.discoveries,
        "Not seen again, and not shown to be fixed": changes.unchecked,
    }
    sections = {
        name: [f"{each.title} [{each.finding}]. {each.detail}" for each in group] for name, group in groups.items()
    }
    return {heading: lines for heading, lines in {**sections, "Changed versions": changes.versions}.items() if lines}


def run_sections(results: Results) -> Sections:
    changes = change_sections(results.changes) if results.changes else {}
    return {**gate_sections(results), **{heading: _capped(lines) for heading, lines in changes.items()}}
