"""Run a step in a worker, and turn whatever happens into a cell."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sixways.cases.model import Case
from sixways.errors import BrokenRuntime
from sixways.matrix import steps
from sixways.matrix.steps import Artifact, NoReference, Reference
from sixways.results import Cell, Verdict
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.protocol import Loader, Route
from sixways.text import printable

Made = TypeVar("Made")

_ERRORS: dict[str, Verdict] = {"export": "export-error", "load": "load-error", "run": "run-error"}
_MESSAGE_LENGTH = 3000


def blank(case: Case, writer: str, route: Route | None = None, reader: str = "", loader: Loader | None = None) -> Cell:
    return Cell(
        case=case.id,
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


class Bench:
    """Each method gives what its step made, or the cell that says why there is nothing."""

    def __init__(self, pool: Pool, fresh: bool = False) -> None:
        self._pool = pool
        self._fresh = fresh
        self._temporary = re.compile(re.escape(str(pool.root)) + r"(?:/(?:shared|(?:job|worker|artifact)\b[-\w]*))*")
        installed = r"/\w+/([\w.+-]+)-[0-9a-f]{12}(?:/lib/python[\d.]+/site-packages)?"
        self._installed = re.compile(re.escape(str(pool.launcher.root)) + installed)

    def reference(self, case: Case, writer: str, folder: Path) -> Reference | Cell:
        cell = blank(case, writer)
        made = self._attempt(cell, Place(writer), lambda worker: steps.take_reference(worker, case, folder))
        if cell.verdict in ("crash", "timeout"):
            cell.verdict = "no-reference"
        return made or cell

    def export(self, reference: Reference, writer: str, route: Route, folder: Path) -> Artifact | Cell:
        cell = blank(reference.case, writer, route)
        place = Place(writer, route.process)
        return self._attempt(cell, place, lambda worker: steps.export(worker, reference, route, folder)) or cell

    def read(self, reference: Reference, writer: str, artifact: Artifact, reader: str, loader: Loader) -> Cell:
        cell = blank(reference.case, writer, artifact.route, reader, loader)
        place = Place(reader, loader.process)
        if made := self._attempt(cell, place, lambda worker: steps.read(worker, reference, artifact, loader)):
            call, (problem, cell.max_abs_error, cell.tolerance, cell.sample) = made
            cell.verdict = "mismatch" if problem else "match"
            if problem:
                cell.call, cell.message = call, f"{problem.capitalize()}."
        if cell.call and cell.call > 1:
            batch = reference.inputs[cell.call - 1][0].shape[0]
            cell.message += f"\nThis was call {cell.call}, with a batch of {batch}; the calls before it matched."
        return cell

    def _attempt(self, cell: Cell, place: Place, step: Callable[[Worker], Made]) -> Made | None:
        def timed(worker: Worker) -> Made:
            started = time.perf_counter()
            try:
                return step(worker)
            finally:
                cell.seconds = round(time.perf_counter() - started, 4)

        try:
            return self._pool.run(place, timed, self._fresh)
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
