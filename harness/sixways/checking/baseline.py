"""What a model's cells are compared with, and how closely. `docs/check.md` gives the rule."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sixways.artifacts.description import Port, Signature
from sixways.checking.arrays import Named, dequantize
from sixways.checking.subject import Instance, Subject, Times
from sixways.errors import BadInput
from sixways.matrix.compare import distances
from sixways.matrix.plan import Read
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.protocol import Array, shake


class Rule(NamedTuple):
    of_scale: float
    of_drift: float
    shake: float


_ROUNDING, _EIGHT_BITS = 2.0**-20, 2.0**-8
# From the finest to the coarsest. They allow more than the matrix's, since a file's weights cannot be shaken.
RULES = {
    "float32": Rule(1e-4, 16.0, _ROUNDING),
    "float16": Rule(0.01, 1.0, _EIGHT_BITS),
    "int8-weights": Rule(0.05, 8.0, _EIGHT_BITS),
    "int8": Rule(0.05, 12.0, _EIGHT_BITS),
}


class Tolerance(NamedTuple):
    """A user's own, in place of the rule: `absolute` + `relative` times the output's largest magnitude."""

    absolute: float
    relative: float


def own_tolerance(absolute: float | None, relative: float | None) -> Tolerance | None:
    if absolute is None and relative is None:
        return None
    if not all(0 <= (each or 0) < np.inf for each in (absolute, relative)):
        raise BadInput("A tolerance is a finite number, and not below 0.")
    return Tolerance(absolute or 0.0, relative or 0.0)


@dataclass
class Baseline:
    subject: Subject
    read: Read  # that ran it
    calls: list[Named]
    raw: list[Named]  # the outputs as they came
    times: Times
    outputs: list[Named] = field(default_factory=list)  # dequantised; or what the user expects
    drifts: dict[tuple[float, str], float] = field(default_factory=dict)  # by shake and output
    random: set[str] = field(default_factory=set)
    generated: bool = False
    expected: str = ""  # where the outputs come from, if not from `read`
    own_tolerance: Tolerance | None = None
    notes: list[str] = field(default_factory=list)

    def tolerance(self, name: str, precision: str) -> float:
        arrays = (call[name] for call in self.outputs if call[name].dtype.kind in "fc")
        size = max((float(np.abs(each[np.isfinite(each)]).max(initial=0)) for each in arrays), default=0.0)
        if self.own_tolerance:
            return self.own_tolerance.absolute + self.own_tolerance.relative * size
        rule = RULES[max(precision, self.subject.description.precision, key=list(RULES).index)]
        return rule.of_scale * size + rule.of_drift * self.drifts.get((rule.shake, name), 0.0)

    def spread(self, name: str) -> float:
        """The most that an output changed from the first input to another."""
        first, *others = (call[name] for call in self.outputs)
        rows = (each[:1] if each.shape != first.shape and each.ndim else each for each in others)
        return max((apart(first, each) for each in rows), default=0.0)


def apart(one: Array, other: Array) -> float:
    """The largest difference; infinite where it is no number."""
    if one.shape != other.shape or (one.dtype == object) != (other.dtype == object):
        return np.inf
    if one.dtype == object:
        return 0.0 if np.array_equal(one, other) else np.inf
    return float(np.nan_to_num(distances(one, other), nan=np.inf, posinf=np.inf).max(initial=0))


def real_numbers(outputs: Named, signature: Signature) -> Named:
    ports = {port.name: port for port in signature.outputs}
    return {name: dequantize(array, ports.get(name)) for name, array in outputs.items()}


def _finite(calls: Sequence[Named]) -> bool:
    return all(np.isfinite(each).all() for call in calls for each in call.values() if each.dtype.kind in "fc")


def take_baseline(worker: Worker, subject: Subject, read: Read, candidates: Iterable[list[Named]]) -> Baseline:
    """On the first sequence of calls that runs to finite outputs, or else the first that runs."""
    refusals: list[StepFailed] = []
    best = None
    for calls in candidates:
        instance = Instance(worker, subject, read.loader)
        raw, notes = [], []
        try:
            for number, inputs in enumerate(calls, 1):
                raw.append(instance.call(inputs, number))
        except StepFailed as failure:
            if failure.how != "error":
                raise
            if len(raw) < 2:
                refusals.append(failure)
                continue
            notes = [f"{read.reader} refused a second batch size, so only one was tried."]
        if not best or _finite(raw):
            best = Baseline(subject, read, calls[: len(raw)], raw, instance.times(calls[0]), notes=notes)
        if _finite(raw):
            break
    if not best:
        raise refusals[0]
    best.outputs = [real_numbers(call, subject.signature) for call in best.raw]
    _measure(worker, best, instance)
    return best


def _measure(worker: Worker, baseline: Baseline, used: Instance) -> None:
    """Find the outputs that are random, and how far the others move when the inputs are shaken."""
    subject, calls = baseline.subject, baseline.calls[:2]

    def moved(instance: Instance, inputs: Sequence[Named]) -> dict[str, float]:
        again = [real_numbers(call, subject.signature) for call in instance.replay(inputs)]
        pairs = list(zip(baseline.outputs, again, strict=False))
        return {name: max(apart(one[name], other[name]) for one, other in pairs) for name in again[0]}

    def fresh() -> Instance:
        return Instance(worker, subject, baseline.read.loader)

    changing = {name for name, distance in moved(used, calls[:1]).items() if distance}
    if changing and subject.description.random:
        baseline.random = changing
    elif changing:  # it keeps state, or draws numbers in a way that its file does not show
        baseline.random = {name for name, distance in moved(fresh(), calls).items() if distance}
    random = np.random.RandomState(0)
    for size in (_ROUNDING, _EIGHT_BITS):
        shaken = [
            {port.name: _shaken(call[port.name], port, size, random) for port in subject.signature.inputs}
            for call in calls
        ]
        with contextlib.suppress(StepFailed):  # a shaken input may leave its range
            for name, distance in moved(fresh() if changing else used, shaken).items():
                baseline.drifts[size, name] = distance if np.isfinite(distance) else 0.0


def _shaken(array: Array, port: Port, size: float, random: np.random.RandomState) -> Array:
    if port.quantization and array.dtype.kind in "iu" and size == _EIGHT_BITS:
        limits = np.iinfo(array.dtype)
        return np.asarray(np.clip(array + random.randint(-1, 2, array.shape), limits.min, limits.max), array.dtype)
    if array.dtype.kind != "f":
        return array
    # A whole number may be an index or a code, which the least change would turn into another.
    return np.where(array == np.round(array), array, shake(array, size, random))
