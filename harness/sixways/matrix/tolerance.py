"""How far an output may be from its reference. `docs/verdicts.md` gives the rule and its reasons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sixways.cases.features import features
from sixways.cases.inputs import Calls
from sixways.cases.layers.dense import DIVISIONS, JUMPS, SWELLINGS
from sixways.cases.model import Case

# Each shake moves every weight and input by up to this share of its tensor's largest value: an 8-bit rounding.
SHAKES = (2.0**-8, 2.0**-8)


class Rule(NamedTuple):
    of_scale: float
    of_drift: float


RULES = {
    "float32": Rule(2e-5, 2.0**-8),
    "float16": Rule(1e-3, 1.0),
    "int8-weights": Rule(1e-3, 8.0),
    "int8": Rule(0.04, 12.0),
}


@dataclass(frozen=True)
class Scale:
    """One output of a reference, over all its calls."""

    size: float  # its largest magnitude
    drift: float  # the most that a shake moved it
    spread: float  # the most that an element changed from one input to another

    def tolerance(self, precision: str) -> float:
        rule = RULES[precision]
        return rule.of_scale * self.size + rule.of_drift * self.drift

    def revealing(self, precision: str) -> bool:
        """Whether a model that ignored its input would fail the comparison."""
        return self.spread > 2 * self.tolerance(precision)


def unjudgeable(case: Case, scales: list[Scale], precision: str) -> str | None:
    """Why no bound could both allow this precision's rounding and catch a wrong model."""
    if precision in ("exact", "float32"):
        return None
    if jumping := features(case) & JUMPS:
        return f"{min(jumping)} has a step, where any {precision} rounding can flip an output."
    if precision == "int8" and (dividing := features(case) & DIVISIONS):
        return f"{min(dividing)} divides by a statistic, which int8 rounds to nothing where it is small."
    if precision == "int8" and (swelling := features(case) & SWELLINGS):
        return f"{min(swelling)} passes through values far larger than its own, which int8 rounds too coarsely."
    if not all(scale.revealing(precision) for scale in scales):
        return f"The rounding of {precision} is as large as the changes in an output."
    return None


def measure(calls: Calls, shaken: list[Calls]) -> list[Scale]:
    def rows(run: Calls, output: int) -> np.typing.NDArray[np.float64]:
        return np.concatenate([call[output].reshape(len(call[output]), -1) for call in run]).astype(np.float64)

    scales = []
    for output in range(len(calls[0])):
        values = rows(calls, output)
        with np.errstate(invalid="ignore"):
            drift = np.max([np.abs(rows(run, output) - values).max() for run in shaken])
            scales.append(Scale(float(np.abs(values).max()), float(drift), float(np.ptp(values, axis=0).max())))
    return scales
