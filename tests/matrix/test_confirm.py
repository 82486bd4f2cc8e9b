from types import SimpleNamespace

import msgspec
import pytest

from sixways.errors import BrokenRuntime
from sixways.matrix.diagnose import Confirmer
from sixways.runtimes.pool import Place
from sixways.runtimes.smoke import greet
from support.results import cell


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
