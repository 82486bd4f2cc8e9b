"""What makes a verdict true, on real TensorFlow."""

import random

import pytest

from sixways.cases.files import read_cases
from sixways.cases.model import Case, Input
from sixways.folders import CASES
from sixways.matrix.plan import Job
from sixways.matrix.profiles import PROFILES
from sixways.runtimes.client import Worker
from support.running import DENSE, case, layer, plan, run_jobs

WRITERS = ["py-tf1.15", "py-tf2.15", "py-tf2.22"]
READERS = [*WRITERS, "litert", "c-tf1.15", "c-tf2.15", "c-tf2.22", "go-tf2.15", "go-tf2.22"]


@pytest.mark.slow
def test_shuffled_cells_get_the_same_verdicts(pool):
    cases = [read_cases(CASES / "quick.json")[index] for index in (1, 2, 6)]
    jobs = plan(pool, cases, WRITERS, READERS, routes=PROFILES["quick"].routes)
    pieces = [Job(job.case, job.writer, {route: list(reads)}) for job in jobs for route, reads in job.exports.items()]
    shuffle = random.Random(1).shuffle
    shuffle(pieces)
    for piece in pieces:
        shuffle(*piece.exports.values())
    ordered, shuffled = ({cell.key: cell.verdict for cell in run_jobs(pool, each)} for each in (jobs, pieces))
    assert shuffled == ordered
    assert {"match", "mismatch", "load-error", "run-error"} <= set(ordered.values())
    assert "broken-runtime" not in ordered.values()


def test_a_reader_gets_neither_the_seed_nor_the_reference(pool, monkeypatch):
    requests, ask = [], Worker.ask

    def spy(self, command, *rest, **fields):
        requests.append((command, repr(fields)))
        return ask(self, command, *rest, **fields)

    monkeypatch.setattr(Worker, "ask", spy)
    secret = case((4,), layer("Dense", units=3), seed=987654321)
    cells = run_jobs(pool, plan(pool, [secret], ["py-tf2.15"], ["py-tf2.15"], ["keras-weights"]))
    assert {cell.verdict for cell in cells} == {"match"}
    assert {command for command, fields in requests if "987654321" in fields} == {"build", "export"}
    assert not [fields for command, fields in requests if command in ("load", "run") and "output-" in fields]


def test_a_restore_that_does_nothing_cannot_match(pool):
    cells = run_jobs(pool, plan(pool, [DENSE], ["py-tf2.15"], WRITERS, ["checkpoint"], ["tf.train.Checkpoint"]))
    assert {cell.reader: cell.verdict for cell in cells} == {
        "py-tf1.15": "match",
        "py-tf2.15": "match",
        "py-tf2.22": "mismatch",
    }


@pytest.mark.parametrize("writer", WRITERS)
def test_state_starts_at_zero_and_is_kept_between_calls(pool, writer):
    stateful = case((3, 2), layer("SimpleRNN", units=3, stateful=True), family="rnn", batch=1)
    cells = run_jobs(pool, plan(pool, [stateful], [writer], [writer], ["metagraph", "keras-h5"]))
    assert {(cell.format, cell.verdict) for cell in cells if cell.loader != "tf_keras"} == {
        ("metagraph", "match"),
        ("keras-h5", "match"),
    }


@pytest.mark.parametrize("writer", WRITERS)
def test_several_inputs_and_outputs_are_bound_rightly_in_every_language(pool, writer):
    heads = [layer("Dense", units=3, inputs=["l00"]) for _ in range(3)]
    wide = Case("dense", (Input((4,)), Input((4,))), (layer("Subtract", inputs=["x0", "x1"]), *heads), batch=2)
    readers = ["py-tf2.22", "c-tf2.22", "go-tf2.22", "litert"]
    routes = ["freeze", "Saver", "model.export", "from_session", "from_keras_model"]
    cells = run_jobs(
        pool, plan(pool, [wide], [writer], readers, ["graphdef", "metagraph", "savedmodel", "tflite"], routes)
    )
    cells = [cell for cell in cells if cell.loader != "by position"]
    assert {cell.reader for cell in cells} == set(readers)
    assert [cell for cell in cells if cell.verdict != "match"] == []


@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ([layer("Dense", units=1, activation="softmax")], "constant"),
        ([layer("Rescaling", scale=1e4), layer("Dense", units=3, activation="exponential")], "not finite"),
        ([layer("Conv2D", filters=2, kernel_size=2)], "does not build"),
    ],
)
def test_a_case_with_no_usable_reference_is_no_evidence(pool, layers, said):
    [cell] = run_jobs(pool, plan(pool, [case((4,), *layers)], ["py-tf2.15"], READERS))
    assert (cell.verdict, cell.route, cell.reader) == ("no-reference", None, None)
    assert said in cell.message


def test_what_cannot_exist_is_no_cell(pool):
    newer = case((4,), layer("Dense", units=3, activation="gelu"))
    jobs = plan(pool, [newer], WRITERS, READERS)
    reads = {(route.format, read.reader) for job in jobs for route, reads in job.exports.items() for read in reads}
    assert [job.writer for job in jobs] == ["py-tf2.15", "py-tf2.22"]
    assert ("keras-h5", "py-tf1.15") in reads
    assert not {("keras-h5", "go-tf2.22"), ("arrays", "py-tf1.15"), ("savedmodel", "litert")} & reads


def test_a_model_without_weights_has_no_cell_that_restores_them(pool):
    jobs = plan(pool, [case((4,), layer("ELU"))], ["py-tf2.15"], ["py-tf2.15"], ["checkpoint", "keras-h5"])
    assert {cell.format for cell in run_jobs(pool, jobs)} == {"keras-h5"}


def test_a_tensor_that_a_model_gives_twice_counts_twice(pool):
    subject = case((3, 2), layer("LSTM", units=3, unroll=True, return_state=True), family="rnn", batch=1)
    cells = run_jobs(pool, plan(pool, [subject], ["py-tf2.22"], ["litert"], ["tflite"], ["from_keras_model"]))
    by_name, by_position = sorted(cells, key=lambda cell: cell.loader)
    assert by_name.verdict == "match"
    assert by_position.verdict == "match" or by_position.finding == "tensors-reordered"


def test_a_flat_model_that_does_not_load_says_nothing_of_the_nested_one(pool):
    inner = layer("Sequential", layer("Dense", units=4), layer("Normalization", axis=None))
    subject = case((6,), inner, layer("Activation", activation="hard_sigmoid"), structure="sequential")
    cells = run_jobs(pool, plan(pool, [subject], ["py-tf2.15"], ["py-tf2.22"], ["keras-h5"]))
    [cell] = [cell for cell in cells if cell.loader == "load_model"]
    assert "diverges is l00: Sequential" in cell.diagnosis
    assert cell.finding == "stale-normalization"


@pytest.mark.parametrize(("activation", "verdict"), [("elu", "match"), ("selu", "no-reference")])
def test_int8_is_not_judged_where_an_inner_value_is_rounded_too_coarsely(pool, activation, verdict):
    subject = case((4,), layer("Dense", units=8, activation=activation))
    cells = run_jobs(pool, plan(pool, [subject], ["py-tf2.22"], ["litert"], ["tflite"], ["int8"]))
    assert {cell.verdict for cell in cells} == {verdict}


@pytest.mark.parametrize(
    ("cause", "shape", "culprit", "writer", "route"),
    [
        (
            "toco-dilation",
            (5, 7, 3),
            layer("Conv2D", filters=2, kernel_size=2, dilation_rate=2),
            "1.15",
            "from_session",
        ),
        ("toco-half-pixel", (5, 7, 3), layer("UpSampling2D", interpolation="bilinear"), "1.15", "from_session"),
        ("int8-padding", (6, 3), layer("ZeroPadding1D"), "2.22", "int8"),
        ("per-channel-dense", (5, 3), layer("TimeDistributed", layer("Dense", units=4)), "2.22", "int8"),
    ],
)
def test_wrong_numbers_in_old_tflite_are_named(pool, cause, shape, culprit, writer, route):
    jobs = plan(pool, [case(shape, culprit, batch=1)], [f"py-tf{writer}"], ["py-tf1.15"], ["tflite"], [route])
    assert {(cell.verdict, cell.finding) for cell in run_jobs(pool, jobs)} == {("mismatch", cause)}
