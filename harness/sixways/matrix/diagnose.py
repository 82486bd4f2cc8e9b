"""Say where a mismatch comes from, and check that a mismatch or crash is no accident of a used worker."""

import math
import threading
from collections.abc import Callable

import msgspec

from sixways.cases.edits import first_layers, unnested
from sixways.cases.features import describe_layer
from sixways.cases.model import Case, layer_name
from sixways.matrix.cells import Bench, Trial
from sixways.results import Cell

Run = Callable[[Trial], Cell]


def diagnose(run: Run, trial: Trial, cell: Cell) -> None:
    """Run ever longer beginnings of the model the same way; the first that mismatches ends in the layer at fault."""
    if cell.verdict != "mismatch" or cell.diagnosis:
        return
    case, nested = trial.case, ""
    if (flat := unnested(case)) != case:
        verdict = run(trial._replace(case=flat)).verdict
        if verdict == "match":
            cell.diagnosis = "It agrees when its layers are not in a nested model."
            return
        if verdict == "mismatch":  # any other says nothing of this one
            case, nested = flat, " with the nested model laid flat"
    index, sure = _first_diverging(run, trial, case)
    doubt = "" if sure else " The layers before it could not be run alone, so one of them may be at fault."
    layer = describe_layer(case.layers[index])
    cell.diagnosis = f"The first layer that diverges is {layer_name(index)}{nested}: {layer}.{doubt}"


def _first_diverging(run: Run, trial: Trial, case: Case) -> tuple[int, bool]:
    """Its index, and whether the layers before it were seen to match."""
    sure = True
    for index in range(len(case.layers) - 1):
        cell = run(trial._replace(case=first_layers(case, index + 1)))
        if cell.verdict == "mismatch" and not cell.diagnosis:  # with one, it has trouble of its own, such as its order
            return index, sure
        sure = cell.verdict == "match"
    return len(case.layers) - 1, sure


class Confirmer:
    """Repeats, in new processes, the first cell of each kind of mismatch or crash on each route and reader."""

    def __init__(self, fresh: Bench, kind_of: Callable[[Cell], str | None]) -> None:
        self._fresh = fresh
        self._kind_of = kind_of
        self._done: set[tuple[str | None, ...]] = set()
        self._lock = threading.Lock()

    def confirm(self, trial: Trial, cell: Cell, repeat: Run | None = None) -> Cell:
        """`repeat` can share one new export among the cells of an artifact."""
        if cell.verdict not in ("mismatch", "crash"):
            return cell
        key = (self._kind_of(cell), cell.format, cell.route, cell.reader)
        with self._lock:
            if key in self._done:
                return cell
            self._done.add(key)
        again = (repeat or self._fresh.trial)(trial)
        if again.verdict == "broken-runtime":
            return again
        if _same(again, cell):
            return msgspec.structs.replace(cell, repeat="confirmed")
        if again.verdict == "match" and self._fresh.trial(trial).verdict == "match":
            self._done.discard(key)  # the next of its kind cannot be trusted either
            said = f"It matched twice in new processes, after a {cell.verdict} in a used one. {cell.message}"
            return msgspec.structs.replace(again, repeat="varies", message=said)
        said = f"{cell.message}\nIt varies between runs. In new processes: {again.verdict}. {again.message}"
        return msgspec.structs.replace(cell, repeat="varies", message=said.strip())


def _same(one: Cell, other: Cell) -> bool:
    errors = (one.max_abs_error or 0.0, other.max_abs_error or 0.0)
    return (one.verdict, one.call) == (other.verdict, other.call) and math.isclose(*errors, rel_tol=0.01)
