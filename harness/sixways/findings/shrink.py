"""Shrink a finding, with Hypothesis, to the smallest case that fails for the same cause."""

import contextlib
import random
import time
from collections.abc import Callable

import hypothesis
from hypothesis.errors import NoSuchExample

from sixways.cases.drawing import SETTINGS
from sixways.cases.edits import first_layers
from sixways.cases.features import describe_layer, tensor_features
from sixways.cases.files import check_case
from sixways.cases.model import Case, Input, output_names
from sixways.cases.reductions import PLAIN, reductions
from sixways.findings.causes import Causes
from sixways.matrix.cells import Bench, Trial
from sixways.matrix.diagnose import diagnose
from sixways.matrix.plan import Read
from sixways.matrix.steps import Reference
from sixways.results import Cell, Finding, Results
from sixways.runtimes.pool import Pool

_SECONDS_EACH = 40.0


def shrink_new_findings(pool: Pool, results: Results, seconds: float, say: Callable[[str], None]) -> None:
    """The worst first, for as long as the time lasts."""
    deadline = time.monotonic() + seconds
    new = [finding for finding in results.findings.values() if finding.new_cells]
    if new:
        say(f"Shrinking {len(new)} new findings, for at most {seconds:.0f} s.")
    bench = Bench(pool)
    for finding in new:
        if time.monotonic() < deadline and finding.example.verdict not in ("timeout", "no-reference"):
            _Shrinker(pool, bench, results, finding, min(deadline, time.monotonic() + _SECONDS_EACH)).run()


class _Shrinker:
    def __init__(self, pool: Pool, bench: Bench, results: Results, finding: Finding, deadline: float) -> None:
        cell = finding.example
        route = next(each for each in pool.hellos[cell.writer].routes if (each.format, each.name) == cell.key[2:4])
        loaders = pool.hellos[cell.reader].loaders if cell.reader else ()
        reads = (Read(cell.key[4], each) for each in loaders if (each.format, each.name) == (cell.format, cell.loader))
        self._trial = Trial(results.cases[cell.case], cell.writer, route, next(reads, None))
        self._causes = Causes(lambda id: results.runtimes[id].versions)
        self._bench, self._results, self._finding, self._deadline = bench, results, finding, deadline
        self._best = self._trial.case, cell
        self._known = {cell.case: True}
        self._finished = True

    def run(self) -> None:
        settings = hypothesis.settings(SETTINGS, max_examples=200)
        with contextlib.suppress(NoSuchExample):
            strategy = reductions(self._trial.case, self._input_of)
            hypothesis.find(strategy, self._fails, settings=settings, random=random.Random(0))
        case, cell = self._best
        self._results.cases[case.id] = case
        self._finding.smallest_case, self._finding.example, self._finding.shrunk = case.id, cell, True
        self._finding.fault = _fault(case, cell, self._finished)

    def _fails(self, case: Case) -> bool:
        if case.id not in self._known:
            self._finished = self._finished and time.monotonic() < self._deadline
            self._known[case.id] = self._finished and self._try(case)
        return self._known[case.id]

    def _try(self, case: Case) -> bool:
        try:
            check_case(case)
        except ValueError:
            return False
        if self._trial.route.holds_tensors and not case.tensors:
            return False
        trial = self._trial._replace(case=case)
        cell = self._bench.trial(trial)
        diagnose(self._bench.trial, trial, cell)
        cell.finding = self._causes.finding_id(cell)
        same = (cell.finding, cell.verdict) == (self._finding.example.finding, self._finding.example.verdict)
        if same and (case.size < self._best[0].size or case.layers == PLAIN[1] != self._best[0].layers):
            self._best = case, cell
        return same

    def _input_of(self, case: Case, name: str) -> Input | None:
        if name.startswith("x"):
            return case.inputs[int(name[1:])]
        start = first_layers(case, int(name[1:3]) + 1)
        reference = self._bench.reference(start, self._trial.writer)
        if not isinstance(reference, Reference):
            return None
        return Input(reference.outputs[0][output_names(start.layers).index(name)].shape[1:])


def _fault(case: Case, cell: Cell, finished: bool) -> str:
    if cell.format == "tensorproto":
        return f"It takes a {' and a '.join(sorted(tensor_features(case)))}."
    layers = "only a plain Dense layer" if case.layers == PLAIN[1] else " then ".join(map(describe_layer, case.layers))
    parts = [
        layers,
        {"sequential": "in a Sequential", "deferred": "in a Sequential with no Input"}.get(case.structure),
        case.batch and f"with a fixed batch of {case.batch}",
        case.compile and f"compiled with {case.compile.optimizer} and {case.compile.loss}",
    ]
    start = "It takes" if finished else "When time ran out, it still took"
    return f"{start} {', '.join(str(part) for part in parts if part)}. {cell.diagnosis}".strip()
