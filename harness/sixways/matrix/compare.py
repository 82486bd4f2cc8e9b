"""Compare one call's outputs with the reference: count, shape, dtype and values."""

import math
from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from sixways.results import Sample
from sixways.runtimes.protocol import Array, dtype_name, encode

_SAMPLE_SIZE = 24


class Comparison(NamedTuple):
    problem: str  # empty when they agree
    error: float | None = None
    tolerance: float | None = None
    sample: Sample | None = None
    reordered: bool = False

    @property
    def severity(self) -> tuple[bool, float]:
        share = (self.error or 0.0) / self.tolerance if self.tolerance else 0.0
        return bool(self.problem), math.inf if self.error is None else share


def compare(
    expected: Sequence[Array], actual: Sequence[Array], tolerances: Sequence[float] | None, names: Sequence[str] = ()
) -> Comparison:
    """The output that is worst for its tolerance. With no tolerances, they must be equal bit for bit."""
    if len(actual) != len(expected):
        return Comparison(f"there are {len(actual)} outputs where the reference has {len(expected)}")

    def one(index: int, array: Array) -> Comparison:
        name = f"output {repr(names[index]) if names else index}"
        return _compare_one(index, name, expected[index], array, tolerances[index] if tolerances else None)

    worst = max(starmap(one, enumerate(actual)), key=lambda each: each.severity)
    if worst.problem and all(any(not one(index, each).problem for each in actual) for index in range(len(expected))):
        return worst._replace(reordered=True)
    return worst


def distances(expected: Array, actual: Array) -> Array:
    """By element. Where both hold the same infinity, or both NaN, it is zero."""
    with np.errstate(invalid="ignore"):
        apart = np.abs(actual.astype(np.result_type(actual, np.float64)) - expected)
    found: Array = np.where((actual == expected) | (np.isnan(actual) & np.isnan(expected)), 0.0, apart).ravel()
    return found


def _compare_one(index: int, name: str, expected: Array, actual: Array, tolerance: float | None) -> Comparison:
    if actual.shape != expected.shape:
        return Comparison(f"{name} has shape {actual.shape} where the reference has {expected.shape}")
    if dtype_name(actual) != dtype_name(expected):
        return Comparison(f"{name} has dtype {dtype_name(actual)} where the reference has {dtype_name(expected)}")
    if tolerance is None or expected.dtype.kind not in "fc":
        return Comparison("", 0.0, 0.0) if encode(actual) == encode(expected) else Comparison(f"{name} differs")
    errors = distances(expected, actual)
    worst = float(errors.max(initial=0.0))
    if worst <= tolerance:
        return Comparison("", worst, tolerance)
    ranked = np.argsort(-np.nan_to_num(errors, nan=np.inf), kind="stable")
    shown = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _SAMPLE_SIZE)).astype(int)]
    sample = Sample(index, _numbers(expected.ravel()[shown].real), _numbers(actual.ravel()[shown].real))
    if not math.isfinite(worst):
        return Comparison(f"{name} is not finite", None, tolerance, sample)
    return Comparison(f"{name} differs by {worst:.3g}, and {tolerance:.3g} is allowed", worst, tolerance, sample)


def _numbers(values: Array) -> list[float | None]:
    return [float(f"{value:.7g}") if math.isfinite(value) else None for value in values.tolist()]
