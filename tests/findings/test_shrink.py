import pytest

from sixways.findings.explain import explain
from sixways.findings.shrink import shrink_new_findings
from sixways.results import Results, RuntimeInfo
from support.running import case, layer, plan, run_jobs

PAIR = ["py-tf2.15", "py-tf2.22"]


def shrunk(pool, subject):
    cells = run_jobs(pool, plan(pool, [subject], PAIR[:1], PAIR[1:], ["keras-h5"]))
    results = Results(seed=0, profile="quick", started="", cases={subject.id: subject}, cells=cells)
    results.runtimes = {
        id: RuntimeInfo(language="python", backend="local", versions=pool.greet(id).versions) for id in PAIR
    }
    explain(results, {})
    shrink_new_findings(pool, results, 120, print)
    [(id, finding)] = results.findings.items()
    return id, finding, results.cases[finding.smallest_case], cells


@pytest.mark.parametrize(
    ("culprit", "id", "left"),
    [
        (
            layer("Dense", units=4, activation="hard_sigmoid", use_bias=False),
            "hard-sigmoid",
            layer("Dense", units=4, activation="hard_sigmoid"),
        ),
        (layer("GRU", units=4, return_sequences=True), "unknown-argument.time_major", layer("GRU", units=4)),
    ],
)
@pytest.mark.slow
def test_a_failure_planted_in_six_layers_shrinks_to_the_one_at_fault(pool, culprit, id, left):
    before = layer("Conv1D", filters=3, kernel_size=2), layer("BatchNormalization"), layer("Dense", units=5)
    subject = case((6, 2), *before, culprit, layer("Flatten"), layer("Dense", units=2), batch=2, structure="sequential")
    found, finding, smallest, cells = shrunk(pool, subject)
    assert (found, smallest.layers, smallest.batch) == (id, (left,), None)
    assert f"It takes {left.class_name}(" in finding.fault
    for cell in cells:
        if cell.verdict == "mismatch":
            assert (cell.diagnosis[:42], cell.repeat) == ("The first layer that diverges is l03: Dens", "confirmed")
