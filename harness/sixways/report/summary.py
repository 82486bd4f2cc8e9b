"""The short account of a run that the terminal and a CI job's summary both show."""

from collections import Counter

from sixways.results import FAILURES, FORMATS, Results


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
    lines = [
        f"{len(results.cells):,} cells from {len(results.cases):,} cases in {results.seconds:.0f} s "
        f"({results.profile}, seed {results.seed})."
    ]
    if left := sum(results.not_run.values()):
        lines.append(f"{left:,} more cells were planned and not run.")
    if results.shard.count > 1:
        lines.append(f"This is shard {results.shard.index}/{results.shard.count}.")
    elif unused := results.cases.keys() - {cell.case for cell in results.cells}:
        lines.append(f"{len(unused)} of the cases had no cell.")
    lines += [f"{id} is {each.status}: {each.problem}" for id, each in results.runtimes.items() if each.problem]
    return lines + ["Interrupted: the report is partial."] * results.partial
