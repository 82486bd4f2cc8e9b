"""Split a plan over machines, and join what they found."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from sixways.errors import BadInput
from sixways.matrix.plan import Job
from sixways.results import Results, Shard


def parse_shard(text: str) -> Shard:
    parts = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise BadInput(f"--shard takes I/N with I from 1 to N, such as 2/3, and not {text!r}.")
    return Shard(int(parts[1]), int(parts[2]))


def belongs(job: Job, shard: Shard) -> bool:
    """By a hash, so that a runtime that is broken on one machine moves no cell between shards."""
    return zlib.crc32(f"{job.case.id} {job.writer}".encode()) % shard.count == shard.index - 1


def merge_shards(runs: Sequence[tuple[Path, Results]]) -> Results:
    first_path, first = runs[0]
    for path, run in runs:
        if (run.plan, run.shard.count) != (first.plan, first.shard.count):
            raise BadInput(f"{path} is from another plan than {first_path}: {_difference(run, first)}.")
    given = Counter(run.shard.index for _, run in runs)
    for index in range(1, first.shard.count + 1):
        if given[index] != 1:
            raise BadInput(f"Shard {index}/{first.shard.count} is {'given twice' if given[index] else 'missing'}.")
    shards = [run for _, run in runs]
    return msgspec.structs.replace(
        first,
        shard=Shard(),
        started=min(run.started for run in shards),
        seconds=round(sum(run.seconds for run in shards), 1),
        partial=any(run.partial for run in shards),
        # A runtime that failed on any machine must not be hidden by the others.
        runtimes={
            id: max(
                (run.runtimes[id] for run in shards), key=lambda each: (each.status == "broken", bool(each.problem))
            )
            for id in first.runtimes
        },
        not_run=dict(sum((Counter(run.not_run) for run in shards), Counter())),
        findings={
            id: finding
            for run in shards
            for id, finding in run.findings.items()
            if finding.shrunk  # the others are made anew from the cells
        },
        cases={id: case for run in shards for id, case in run.cases.items()},
        cells=sorted((cell for run in shards for cell in run.cells), key=lambda cell: cell.key),
    )


def _difference(run: Results, other: Results) -> str:
    for name, one, two in (
        ("seed", run.seed, other.seed),
        ("profile", run.profile, other.profile),
        ("number of shards", run.shard.count, other.shard.count),
    ):
        if one != two:
            return f"its {name} is {one}, not {two}"
    return "its cases, formats, runtimes or locks differ"
