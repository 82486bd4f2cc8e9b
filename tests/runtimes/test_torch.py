import json
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.keras.architecture import architecture_of
from sixways.cases.support import lacking
from sixways.matrix.cells import Bench
from sixways.matrix.plan import Read
from sixways.runtimes.protocol import Route
from support.running import DENSE, case, layer, plan, run_jobs

WRITER = "py-tf2.22"
GRU = case((5, 3), layer("GRU", units=4, go_backwards=True, stateful=True), family="rnn", batch=2)
CASES = [
    case((5, 4), layer("Dense", units=4, activation="gelu"), layer("BatchNormalization"), layer("LayerNormalization")),
    case(
        (6, 7, 4),
        layer("Conv2D", filters=4, kernel_size=[3, 2], strides=2, padding="same", groups=2),
        layer("DepthwiseConv2D", kernel_size=2, depth_multiplier=2),
        layer("Conv2DTranspose", filters=3, kernel_size=3, strides=2, padding="same"),
        layer("AveragePooling2D", pool_size=3, padding="same"),
        family="conv",
    ),
    GRU,
    case(
        (5, 3),
        layer("Bidirectional", layer("LSTM", units=3, return_sequences=True)),
        layer("TimeDistributed", layer("Sequential", layer("Dense", units=4), layer("BatchNormalization"))),
        layer("SimpleRNN", units=4, activation="relu", return_state=True),
        family="rnn",
    ),
    case(
        (4,),
        layer("Functional", layer("Dense", units=4)),
        layer("Add", inputs=["l00", "x0"]),
        layer("Dense", units=3),
        layer("Dense", units=3, inputs=["l01"]),
    ),
]


@pytest.fixture(scope="module")
def torch(fleet):
    assert fleet.ready(WRITER)
    hello = fleet.ready("torch")
    assert hello, fleet.infos["torch"].problem
    return hello


@pytest.fixture
def saved(fleet, torch):
    """Gives a case's file, and a function that reads it in PyTorch."""
    bench = Bench(fleet.pool)

    def save(subject, format="arrays", route="npz", writer=WRITER):
        assert fleet.ready(writer)
        reference = bench.reference(subject, writer)
        artifact = bench.export(reference, writer, Route(format, route))

        def read(rebuilt=subject, path=artifact.told.path):
            told = msgspec.structs.replace(artifact.told, path=str(path))
            changed = replace(reference, case=rebuilt), writer, replace(artifact, told=told)
            return bench.read(*changed, Read("torch", torch.loaders[0]))

        return Path(artifact.told.path), read

    return save


def test_it_has_no_tensorflow(fleet, torch):
    assert set(torch.versions) == {"python", "numpy", "torch"}
    assert not {each.name for each in fleet.recipe("torch").environment.lock.conda} & {"tensorflow", "keras", "mkl"}


def test_each_family_matches(fleet, torch):
    cells = run_jobs(fleet.pool, plan(fleet.pool, CASES, [WRITER], ["torch"], ["arrays"]))
    assert {(cell.case, cell.verdict) for cell in cells} == {(each.id, "match") for each in CASES}


@pytest.mark.parametrize(
    ("unfit", "reason"),
    [
        (layer("GRU", units=3, reset_after=False), "reset_after=false in GRU"),
        (layer("Bidirectional", layer("LSTM", units=3, activation="relu")), "activation=relu in LSTM"),
        (layer("Dense", units=3, activation="sparsemax"), "the activation sparsemax"),
        (layer("Masking"), "the layer Masking"),
    ],
)
def test_what_it_cannot_express_is_no_cell(fleet, torch, unfit, reason):
    subject = case((5, 3), unfit)
    assert lacking(torch, subject) == reason
    assert plan(fleet.pool, [subject], [WRITER], ["torch"], ["arrays"]) == []


@pytest.mark.parametrize(
    ("subject", "name", "field"),
    [(GRU, "l00/recurrent_kernel", "gates"), (case((4,), layer("Dense", units=4)), "l00/kernel", "axes")],
)
def test_a_wrong_order_in_the_layout_is_a_mismatch(saved, subject, name, field):
    path, read = saved(subject)
    assert read().verdict == "match"
    layout = json.loads(path.with_suffix(".json").read_text())
    layout[name][field].reverse()
    path.with_suffix(".json").write_text(json.dumps(layout))
    assert read().verdict == "mismatch"


def test_an_array_that_is_left_over_is_a_load_error(saved):
    path, read = saved(DENSE)
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays, spare=np.ones(2))
    cell = read()
    assert (cell.verdict, "spare" in cell.message) == ("load-error", True)


@pytest.mark.parametrize("writer", [WRITER, "py-tf2.15"])
@pytest.mark.parametrize("subject", CASES, ids=lambda each: each.id)
def test_a_dumped_model_is_read(saved, torch, subject, writer):
    dump, read = saved(subject, "portable", "dump", writer)
    found = architecture_of(dump)
    assert lacking(torch, found) is None
    assert read(found, dump / "arrays.npz").verdict == "match"


def test_a_dump_omits_todays_defaults(saved):
    assert architecture_of(saved(GRU, "portable", "dump")[0]).layers[0].config == GRU.layers[0].config


def test_a_dump_keeps_the_order_of_its_outputs_or_names_the_layer_in_the_way(saved):
    dump, read = saved(CASES[-1], "portable", "dump")
    form = json.loads((dump / "model.json").read_text())
    outputs = form["model"]["graph"]["outputs"]

    def rewritten():
        (dump / "model.json").write_text(json.dumps(form))
        return architecture_of(dump)

    outputs.reverse()
    assert read(rewritten(), dump / "arrays.npz").verdict == "mismatch"
    outputs.pop()
    with pytest.raises(Blocked, match=r"l02 \(Dense\) is in the way"):
        rewritten()
