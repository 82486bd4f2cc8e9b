"""Run a step in a worker, and turn whatever happens into a cell."""

import copy
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import msgspec

from sixways.cases.features import tensor_features
from sixways.cases.model import Case
from sixways.errors import BrokenRuntime
from sixways.matrix import steps
from sixways.matrix.compare import Comparison
from sixways.matrix.plan import Read
from sixways.matrix.steps import Artifact, Reference
from sixways.matrix.tolerance import unjudgeable
from sixways.results import Cell, Verdict
from sixways.runtimes.client import NoReference, StepFailed, Worker
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import Loader, Route
from sixways.text import printable

_ERRORS: dict[str, Verdict] = {"export": "export-error", "load": "load-error", "run": "run-error"}
_MESSAGE_LENGTH = 3000
_KEPT_REFERENCES = 4000  # a run against the clock comes back to a case with one route at a time


def blank(case: str, writer: str, route: Route | None = None, reader: str = "", loader: Loader | None = None) -> Cell:
    return Cell(
        case=case,
        writer=writer,
        format=route.format if route else None,
        route=route.name if route else None,
        reader=reader or None,
        loader=loader.name if loader else None,
        verdict="broken-runtime",
        message="",
        max_abs_error=None,
        seconds=0.0,
        finding=None,
    )


def record(cell: Cell, call: int, comparison: Comparison) -> None:
    problem, cell.max_abs_error, cell.tolerance, cell.sample, _ = comparison
    cell.verdict = "mismatch" if problem else "match"
    if problem:
        cell.call, cell.message = call, f"{problem[0].upper()}{problem[1:]}."


def note_call(cell: Cell, batch: int) -> None:
    if cell.call and cell.call > 1:
        cell.message += f"\nThis was call {cell.call}, with a batch of {batch}; the calls before it matched."


class Trial(NamedTuple):
    """Where one cell stands in the matrix."""

    case: Case
    writer: str
    route: Route
    read: Read | None  # None to try only the export


class Bench:
    """Each method gives what its step made, or the cell that says why there is nothing."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._fresh = False
        self._references: OrderedDict[tuple[str, str], Reference | Cell] = OrderedDict()
        self._temporary = re.compile(re.escape(str(pool.root)) + r"(?:/(?:shared|(?:worker|artifact)\b[-\w]*))*")
        installed = r"/\w+/([\w.+-]+)-[0-9a-f]{12}(?:/lib/python[\d.]+/site-packages)?"
        self._installed = re.compile(re.escape(str(pool.launcher.root)) + installed)

    def in_new_processes(self) -> Bench:
        """A bench that shares this one's references, and runs each step in a process that has run nothing."""
        other = copy.copy(self)
        other._fresh = True
        return other

    def reference(self, case: Case, writer: str) -> Reference | Cell:
        if not (found := self._references.get((case.id, writer))):
            cell = blank(case.id, writer)
            made = self.attempt(cell, Place(writer), lambda worker: steps.take_reference(worker, case))
            if cell.verdict in ("crash", "timeout"):
                cell.verdict = "no-reference"
            found = self._references[case.id, writer] = made or cell
            if len(self._references) > _KEPT_REFERENCES:
                self._references.popitem(last=False)
        return found

    def export(self, reference: Reference, writer: str, route: Route) -> Artifact | Cell:
        cell = blank(reference.case.id, writer, route)
        if reason := unjudgeable(reference.case, reference.scales, route.precision):
            cell.verdict, cell.message = "no-reference", reason
            return cell
        place = Place(writer, route.process)
        return (
            self.attempt(cell, place, lambda worker: steps.export(worker, reference, route, self._pool.shared)) or cell
        )

    def read(self, reference: Reference, writer: str, artifact: Artifact, read: Read) -> Cell:
        cell = blank(reference.case.id, writer, artifact.route, *read)
        place = Place(read.reader, read.loader.process)
        step = partial(steps.read, reference=reference, artifact=artifact, loader=read.loader)
        if made := self.attempt(cell, place, step, quick=True):
            record(cell, made.call, made.comparison)
            problem = made.comparison.problem
            if problem and made.unrestored:
                cell.diagnosis = f"Loading left these weights as they were: {', '.join(made.unrestored)}."
            elif made.comparison.reordered:
                cell.diagnosis = "The outputs are right, in another order."
            elif problem and made.shuffled:
                cell.diagnosis = steps.SHUFFLED
            elif problem and artifact.route.holds_tensors:
                cell.diagnosis = f"The tensors are {', '.join(sorted(tensor_features(reference.case)))}."
        note_call(cell, len(reference.inputs[(cell.call or 1) - 1][0]))
        return cell

    def trial(self, trial: Trial) -> Cell:
        """One cell from nothing: its reference, its export and its read."""
        with closing(Trials(self)) as trials:
            return trials.run(trial)

    def attempt[Made](
        self, cell: Cell, place: Place, step: Callable[[Worker], Made], quick: bool = False
    ) -> Made | None:
        """What the step gives. If it fails, the cell says how."""

        def timed(worker: Worker) -> Made:
            started = time.perf_counter()
            try:
                return step(worker)
            finally:
                cell.seconds = round(time.perf_counter() - started, 4)

        try:
            return self._pool.run(place, timed, self._fresh, quick)
        except NoReference as reason:
            cell.verdict, cell.message = "no-reference", self._tidy(reason)
        except StepFailed as failure:
            cell.verdict = _ERRORS[failure.command] if failure.how == "error" else failure.how
            cell.message, cell.call = self._tidy(failure), failure.call
        except (BrokenRuntime, OSError) as error:
            cell.verdict, cell.message = "broken-runtime", self._tidy(error)
        return None

    def _tidy(self, error: Exception) -> str:
        """Printable, of bounded length, and the same on every machine."""
        text = str(error)
        if len(text) > _MESSAGE_LENGTH:
            text = f"{text[: _MESSAGE_LENGTH // 2]}\n[...]\n{text[-_MESSAGE_LENGTH // 2 :]}"
        return self._installed.sub(r"<\1>", self._temporary.sub("<folder>", printable(text))).strip()


class Trials:
    """Cells of one writer and route. Each case is exported once, and all its reads get that artifact."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._made: dict[str, Artifact | Cell] = {}
        self._lock = threading.Lock()

    def run(self, trial: Trial) -> Cell:
        reference = self._bench.reference(trial.case, trial.writer)
        if isinstance(reference, Cell):
            return reference
        with self._lock:
            if not (made := self._made.get(trial.case.id)):
                made = self._made[trial.case.id] = self._bench.export(reference, trial.writer, trial.route)
        if isinstance(made, Cell):
            return made
        if not trial.read:
            return msgspec.structs.replace(blank(trial.case.id, trial.writer, trial.route), verdict="no-reference")
        return self._bench.read(reference, trial.writer, made, trial.read)

    def close(self) -> None:
        for made in self._made.values():
            if isinstance(made, Artifact):
                made.remove()
