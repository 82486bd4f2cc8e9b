"""How far an output may be from its reference. `docs/verdicts.md` gives the rule and its reasons."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sixways.cases.inputs import Calls

# Each shake moves every weight and input by up to this share of its tensor's largest value: an 8-bit rounding.
SHAKES = (2.0**-8, 2.0**-8)


class Rule(NamedTuple):
    of_scale: float
    of_drift: float


RULES = {"float32": Rule(2e-5, 2.0**-8)}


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
