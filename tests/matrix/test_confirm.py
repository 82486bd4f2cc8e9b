from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest

from sixways.errors import BrokenRuntime
from sixways.matrix import steps
from sixways.matrix.cells import Bench, Trial, Trials
from sixways.matrix.diagnose import Confirmer
from sixways.runtimes.pool import Place
from sixways.runtimes.smoke import greet
from support.results import cell
from support.running import DENSE, plan


def wrong(error):
    return msgspec.structs.replace(cell("py-tf2.22", "litert", "mismatch", "Output 0 differs."), max_abs_error=error)


MATCH = cell("py-tf2.22", "litert")


@pytest.mark.parametrize(
    ("repeats", "outcome"),
    [
        ([wrong(0.5)], ("mismatch", "confirmed")),
        ([wrong(9.0)], ("mismatch", "varies")),
        ([MATCH, wrong(0.5)], ("mismatch", "varies")),
        ([MATCH, MATCH], ("match", "varies")),
    ],
)
def test_a_mismatch_is_marked_by_what_new_processes_give(repeats, outcome):
    confirmer = Confirmer(SimpleNamespace(trial=lambda _: repeats.pop(0)), lambda cell: "kind")
    result = confirmer.confirm(None, wrong(0.5))
    assert (result.verdict, result.repeat, repeats) == (*outcome, [])


@pytest.mark.parametrize("runtime", ["py-tf1.15", "litert"])
def test_a_fresh_step_finds_nothing_of_the_step_before(pool, runtime):
    def step(worker):
        with pytest.raises(BrokenRuntime, match="no model is loaded"):
            worker.ask("run", dict, inputs=[])
        return greet(worker, pool.shared, smoke_test=True)  # which loads one

    assert pool.run(Place(runtime), step, fresh=True) == pool.run(Place(runtime), step, fresh=True)


def test_trials_of_one_artifact_export_once_and_leave_nothing(pool, monkeypatch):
    [job] = plan(pool, [DENSE], ["py-tf2.8"], ["py-tf2.8", "c-tf2.8"], ["graphdef"], ["freeze"])
    [(route, reads)] = job.exports.items()
    made, export = [], steps.export
    monkeypatch.setattr(steps, "export", lambda *given: made.append(export(*given)) or made[-1])
    with closing(Trials(Bench(pool))) as trials:
        cells = [trials.run(Trial(DENSE, "py-tf2.8", route, read)) for read in reads]
    assert [(each.reader, each.verdict) for each in cells] == [("py-tf2.8", "match"), ("c-tf2.8", "match")]
    assert [each.folder.exists() for each in made] == [False]
