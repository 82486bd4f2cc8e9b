from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from tensorboard.compat.proto.attr_value_pb2 import AttrValue

from conversion import measure
from sixways.artifacts.recognise import open_model
from sixways.artifacts.rewrites import keras
from sixways.checking.request import Request
from sixways.converting import tensors
from sixways.converting.deliver import deliver
from sixways.converting.goal import Goal
from sixways.converting.run import convert_model
from sixways.converting.workshop import Workshop
from sixways.errors import NoWay
from support.running import sixways


@pytest.fixture
def convert(fleet, tmp_path):
    def convert(path, name, *readers, **options):
        goal = Goal(request=Request(model=path, readers=readers), out=tmp_path / name, **options)
        with ExitStack() as stack:
            made = convert_model(Workshop(fleet, stack), stack.enter_context(open_model(path)), goal)
            deliver(made.files, [path], force=False)
        return "\n".join([*made.changes, *made.proof])

    return convert


@pytest.mark.parametrize(
    ("path", "name", "reader", "loader"),
    [
        ("hls4ml-json-weights", "model.keras", "py-tf2.22", "load_model"),
        ("hls4ml-json-weights", "model.json", "py-tf2.22", "model_from_json"),
        ("idaes-keras-v3/PT_data_2_10_10_2_sigmoid.keras", "model.keras", "py-tf2.15", "load_model"),
        ("tf2onnx-regression/frozen.pb", "model", "go-tf2.22", "TF_LoadSessionFromSavedModel"),
        ("tf2onnx-regression/checkpoint", "model.pb", "c-tf2.22", "TF_GraphImportGraphDef"),
        ("tfx-transform-vocab", "model", "c-tf2.22", "TF_LoadSessionFromSavedModel"),
    ],
)
def test_real_models(convert, models, tmp_path, path, name, reader, loader):
    said = convert(models / path, name, reader, format=None if "." in name else "savedmodel")
    assert f"{reader} ({loader}) runs it" in said
    with open_model(tmp_path / name) as model:
        assert not model.unrunnable


def test_the_matrixs_load_errors_are_mended(fleet):
    rows = measure(fleet, count=3, seed=2)
    assert {group for group, *_ in rows} >= {"graphs", "keras 3 to 2"}
    assert [row for row in rows if row[1] != "match"] == []


def test_an_lstm_reaches_an_old_interpreter(convert, made):
    assert "The batch size is fixed at 1." in convert(made / "lstm.h5", "model.tflite", "tflite-2.14")


def test_a_training_graph_is_cut_where_its_prediction_does_not_reach(convert, models, tmp_path):
    convert(models / "tf2onnx-regression/checkpoint", "part.pb", "c-tf2.22", cut_from=["pred"], cut_to=["Pow"])
    with open_model(tmp_path / "part.pb") as part:
        assert {port.tensor for port in part.description.signatures[0].inputs} == {"pred:0", "Y:0"}
        assert not {"Mul", "VariableV2"} & set(part.description.ops)


def test_a_random_output_is_said_to_be(convert, made):
    assert "checked by shape and dtype alone: noisy." in convert(made / "noisy", "model.pb", "c-tf2.22")


def test_the_op_in_the_way_is_named(convert, made, tmp_path):
    with pytest.raises(NoWay, match="Dawsn"):
        convert(made / "special", "model", "c-tf1.15")
    assert not list(tmp_path.iterdir())


def test_outputs_that_show_nothing_prove_nothing(convert, made):
    with pytest.raises(NoWay, match="Give --inputs"):
        convert(made / "dead", "model.pb")


def test_a_rewrite_that_changes_the_numbers_is_not_written(convert, made, tmp_path, monkeypatch):
    def faulty(*arguments, translate=keras.translate):
        done = translate(*arguments)
        arrays = dict(np.load(done.path / "weights.npz"))
        np.savez(done.path / "weights.npz", **{name: array * np.float32(1.01) for name, array in arrays.items()})
        return done

    monkeypatch.setattr(keras, "translate", faulty)
    with pytest.raises(NoWay, match="mismatch"):
        convert(made / "hard-sigmoid.h5", "model.h5", "py-tf2.22")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_gives_its_variables(convert, models, tmp_path):
    assert "equals the checkpoint's own bytes" in convert(models / "tf2onnx-regression/checkpoint", "weights.npz")
    data = (models / "tf2onnx-regression/checkpoint/model.data-00000-of-00001").read_bytes()
    assert b"".join(array.tobytes() for _, array in sorted(np.load(tmp_path / "weights.npz").items())) == data


@pytest.mark.parametrize("as_text", [False, True])
def test_a_constants_value_is_read(fleet, tmp_path, as_text):
    text = "tensor { dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: 7 }"
    binary = text_format.Parse(text, AttrValue()).SerializeToString()
    (tmp_path / "value").write_bytes(text.encode() if as_text else binary)
    made = tensors.from_protos(Workshop(fleet, ExitStack()), tensors.find_protos(tmp_path / "value"), Path("x.npy"))
    assert np.load(made.files[Path("x.npy")]).tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-o", "taken.pb"], "give --force"),
        (["-o", "model", "--force"], "which is an input"),
        (["-o", "model/variables/x.pb"], "which is an input"),
        (["-o", "papers", "--force", "--format", "savedmodel"], "a folder of other things"),
        (["-o", "x"], "--for READER or --format"),
        (["-o", "x.h5", "--for", "go-tf2.22"], "go-tf2.22 does not read keras-h5"),
        (["-o", "x.bin", "--format", "keras-zip"], "must end in .keras"),
        (["-o", "x.tflite", "--quantize", "int8"], "needs --inputs"),
    ],
)
def test_bad_options_lose_nothing(made, tmp_path, words, said):
    (tmp_path / "model").symlink_to(made / "dense")
    (tmp_path / "papers").mkdir()
    for name in ("taken.pb", "papers/thesis"):
        (tmp_path / name).write_text("mine")
    done = sixways("convert", "model", *words, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), said in done.stderr) == (2, 1, True), done.stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["model", "papers", "taken.pb"]
    assert (tmp_path / "taken.pb").read_text() == (tmp_path / "papers/thesis").read_text() == "mine"
