"""Run a subject in one reader and loader, and compare it with a baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sixways.checking.arrays import Named, cast, dequantize
from sixways.checking.baseline import Baseline, real_numbers
from sixways.checking.pairing import pair_outputs
from sixways.checking.subject import Instance, Subject, Times
from sixways.matrix.cells import Bench, note_call, record
from sixways.matrix.compare import Comparison, compare
from sixways.matrix.plan import Read
from sixways.results import Cell
from sixways.runtimes.client import Worker
from sixways.runtimes.pool import Place


class Outcome(NamedTuple):
    cell: Cell
    outputs: Named | None = None  # of the first call


def calls_for(subject: Subject, baseline: Baseline) -> list[Named]:
    """The baseline's calls, as this subject takes them."""
    if subject is baseline.subject:
        return baseline.calls
    theirs = {port.name: port for port in baseline.subject.signature.inputs}
    pairs = [(port, theirs[subject.pairs[port.name]]) for port in subject.signature.inputs]
    return [
        {own.name: cast(dequantize(call[other.name], other), own, "The first model") for own, other in pairs}
        for call in baseline.calls
    ]


def judge(bench: Bench, subject: Subject, read: Read, baseline: Baseline) -> Outcome:
    cell, calls = subject.blank(read), calls_for(subject, baseline)

    def replay(worker: Worker) -> tuple[list[Named], Times]:
        instance = Instance(worker, subject, read.loader)
        return instance.replay(calls), instance.times(calls[0])

    own = subject is baseline.subject and read == baseline.read
    made = (
        (baseline.raw, baseline.times) if own else bench.attempt(cell, Place(read.reader, read.loader.process), replay)
    )
    if not made:
        note_call(cell, _batch(calls, cell.call))
        return Outcome(cell)
    raw, times = made
    cell.load_seconds, cell.first_call_seconds, cell.warm_call_seconds = (each and round(each, 6) for each in times)
    if own and not baseline.expected:
        cell.verdict, cell.reference = "ran", True
    else:
        _compare(cell, subject, baseline, [real_numbers(call, subject.signature) for call in raw])
        note_call(cell, _batch(calls, cell.call))
    return Outcome(cell, raw[0])


def _batch(calls: Sequence[Named], number: int | None) -> int:
    return next((len(each) for each in calls[(number or 1) - 1].values() if each.ndim), 1)


def _compare(cell: Cell, subject: Subject, baseline: Baseline, calls: Sequence[Named]) -> None:
    pairs = pair_outputs(baseline.outputs[0], calls[0])
    if len(pairs) < len(baseline.outputs[0]):
        record(
            cell, 1, Comparison(f"there are {len(calls[0])} outputs where the reference has {len(baseline.outputs[0])}")
        )
        return
    names = list(pairs)
    tolerances = [baseline.tolerance(name, subject.description.precision) for name in names]
    comparisons = []
    for expected, actual in zip(baseline.outputs, calls, strict=False):
        wanted, got = [expected[name] for name in names], [actual[pairs[name]] for name in names]
        for index, name in enumerate(names):
            if name in baseline.random:  # only its shape and dtype can be compared
                wanted[index], got[index] = np.zeros_like(wanted[index]), np.zeros_like(got[index])
        comparisons.append(compare(wanted, got, tolerances, names))
        if comparisons[-1].problem:
            break
    record(cell, *max(enumerate(comparisons, 1), key=lambda each: each[1].severity))
    if len(names) > 1 and (renamed := [f"{own!r} is {name!r}" for name, own in pairs.items() if own != name]):
        cell.diagnosis = f"By their values, {', '.join(renamed)}."
    if cell.verdict == "match" and (doubt := _doubt(baseline, names, cell.max_abs_error or 0.0)):
        cell.verdict, cell.message = "ran", doubt


def _doubt(baseline: Baseline, names: Sequence[str], error: float) -> str:
    """Why agreement shows nothing here."""
    fixed = [name for name in names if name not in baseline.random]
    if not fixed:
        return "Its outputs are random, so only their shapes and dtypes were compared."
    arrays = [call[name] for call in baseline.outputs for name in fixed]
    if not any(each.size if each.dtype.kind not in "fc" else np.isfinite(each).any() for each in arrays):
        return "The reference has no finite value to compare."
    if baseline.generated and not any(baseline.spread(name) > 2 * error for name in fixed):
        return "Its outputs hardly change with the generated inputs, so agreement shows nothing. Give --inputs."
    return ""
