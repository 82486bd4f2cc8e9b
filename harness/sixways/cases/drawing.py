"""Draw a varied sequence of cases from a seed."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from typing import get_args

import hypothesis
import msgspec

from sixways.cases.features import features
from sixways.cases.model import Case, Family, walk
from sixways.cases.strategies import cases

_CANDIDATES = 4

# Spelled out, because Hypothesis loads another profile when it sees CI.
SETTINGS = hypothesis.settings(
    database=None,
    deadline=None,
    derandomize=False,
    print_blob=False,
    suppress_health_check=list(hypothesis.HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)


def _candidates(family: Family, seen: Counter[str], seed: int) -> list[Case]:
    drawn: list[Case] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(SETTINGS, max_examples=_CANDIDATES + 1, phases=[hypothesis.Phase.generate])
    @hypothesis.given(cases(family, dict(seen)))
    def collect(case: Case) -> None:
        drawn.append(case)

    collect()
    return drawn[1:]  # the first example is always the minimal one


def draw_cases(seed: int) -> Iterator[Case]:
    """An endless sequence that takes the families in turn. A longer run begins with the cases of a shorter one."""
    seeds = random.Random(seed)
    seen: Counter[str] = Counter()

    def novelty(case: Case) -> float:
        # Per layer, or the largest case would always win, and one failure in it would hide the next.
        return sum(1 / (1 + seen[feature]) ** 2 for feature in sorted(features(case))) / (
            1 + len(list(walk(case.layers)))
        )

    for family in cycle(get_args(Family)):
        case = max(_candidates(family, seen, seeds.getrandbits(64)), key=novelty)
        seen.update(features(case))
        yield msgspec.structs.replace(case, seed=seeds.getrandbits(31))
