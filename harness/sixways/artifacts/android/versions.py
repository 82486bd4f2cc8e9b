"""The oldest TFLite runtime that has a file's operators."""

import functools
import re
from collections.abc import Mapping, Sequence

import msgspec

from sixways.folders import CASES


class Oldest(msgspec.Struct, frozen=True, kw_only=True):
    version: str  # the later of the next two; empty where neither is known
    by_operators: str
    by_metadata: str  # the file's `min_runtime_version`, which old files lack
    decided_by: list[tuple[str, int]]  # the operators, with their versions, that need `by_operators`
    unknown: list[tuple[str, int]]  # those that the table lacks, which may need a later runtime


@functools.cache
def first_runtimes() -> dict[tuple[str, int], str]:
    rows = [line.split() for line in (CASES / "tflite_versions.txt").read_text().splitlines() if line[0] != "#"]
    return {(op, number): each for op, *runtimes in rows for number, each in enumerate(runtimes, 1) if each != "-"}


def numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"[0-9]{1,6}", version)), 0, 0, 0)[:3]


def oldest_runtime(builtins: Mapping[str, Sequence[int]], metadata: str) -> Oldest:
    table = first_runtimes()
    used = [(op, number) for op, versions in builtins.items() for number in versions]
    needed = max((table[each] for each in used if each in table), key=numbers, default="")
    stated = found[1] if (found := re.fullmatch(r"([0-9]+\.[0-9]+(?:\.[1-9][0-9]*)?)(?:\.0)?", metadata)) else ""
    return Oldest(
        version=max(needed, stated, key=numbers),
        by_operators=needed,
        by_metadata=stated,
        decided_by=[each for each in used if table.get(each) == needed],
        unknown=[each for each in used if each not in table],
    )
