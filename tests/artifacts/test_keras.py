import io
import json
import zipfile

import h5py
import numpy as np
import pytest

from sixways.artifacts.keras.config import custom_training, precision, survey
from sixways.artifacts.keras.ports import signature
from sixways.artifacts.model import Choice
from sixways.artifacts.recognise import open_model
from sixways.errors import BadInput
from support.keras_files import DENSE, layer, sequential, write_h5, write_zip


def function(module, name):
    return {"module": module, "class_name": "function", "config": name, "registered_name": "function"}


def opened(path):
    with open_model(path) as model:
        return model


@pytest.mark.parametrize(
    "risky",
    [
        layer("Lambda", function=["4wEA", None, None], function_type="lambda"),
        layer("Lambda", function="system", function_type="function", module="os"),
        layer("Lambda", function={"class_name": "__lambda__", "config": {"code": "4wEA"}}),
        layer("Dense", activation=function("os", "system")),
        layer("Dense", activation=function("builtins", "eval")),
        {"module": "keras.utils", "class_name": "get_file", "config": {}},
        layer("TorchModuleWrapper"),
        layer("TFSMLayer"),
        layer("StringLookup", vocabulary="words.txt"),
        layer("TFOpLambda", function="io.write_file"),
        layer("TFOpLambda", function="numpy_function"),
        layer("TFOpLambda", function="raw_ops.ReadFile"),
        layer("TensorFlowOpLayer", node_def={"op": "WriteFile"}),
    ],
)
def test_hazards_are_found_inside_wrappers(risky):
    assert survey(sequential(layer("TimeDistributed", layer=risky))).hazards


def test_ordinary_layers_are_neither_custom_nor_hazards():
    found = survey(
        sequential(
            layer("LSTM", activation="tanh", recurrent_activation="hard_sigmoid", stateful=True),
            layer("Conv1D", dilation_rate=[2], kernel_initializer={"class_name": "Zeros", "config": {}}),
            layer("TFOpLambda", function="__operators__.add"),
            layer("TensorFlowOpLayer", node_def={"op": "AddV2"}),
            layer("StringLookup", vocabulary=["a"]),
            {"module": "keras.src.ops.numpy", "class_name": "NotEqual", "config": {}, "registered_name": "NotEqual"},
        )
    )
    assert found.custom_layers == found.hazards == []
    assert found.layers[:2] == [
        "LSTM(activation='tanh', recurrent_activation='hard_sigmoid', stateful=True)",
        "Conv1D(dilation_rate=2)",
    ]


def test_custom_objects():
    mine = layer("Bidirectional", layer=layer("Mine", activation="wobble"))
    found = survey(sequential(mine, layer("Dense", activation=function("builtins", "bend"))))
    assert (found.custom_layers, found.hazards) == (["Mine", "wobble", "bend"], [])
    assert custom_training({"loss": "my_loss", "metrics": [["accuracy", "mse"]]}) == ["my_loss"]


@pytest.mark.parametrize(("name", "expected"), [("mixed_float16", "float16"), ("int8_from_float32", "int8-weights")])
def test_precision(name, expected):
    assert precision(sequential(layer("Dense", dtype={"class_name": "Policy", "config": {"name": name}}))) == expected


def test_dict_ports_are_sorted_and_embeddings_bound_their_input():
    inner = sequential(layer("Embedding", input_dim=7)) | {"name": "inner", "inbound_nodes": [[["flat", 0, 0, {}]]]}
    layers = [
        layer("InputLayer", "ids", batch_input_shape=[None, 3], dtype="float32"),
        layer("InputLayer", "x", batch_shape=[None, None], dtype="int32"),
        layer("Flatten", "flat", ["ids"]),
        inner,
        layer("GRU", "gru", ["inner"]),
    ]
    ends = {"input_layers": {"b": ["ids", 0, 0], "a": ["x", 0, 0]}, "output_layers": [["gru", 0, 0], ["gru", 0, 1]]}
    found = signature({"class_name": "Functional", "config": {"layers": layers, **ends}})
    assert [(port.name, port.dtype, port.shape, port.below) for port in found.inputs] == [
        ("a", "int32", (None, None), None),
        ("b", "float32", (None, 3), 7),
    ]
    assert [port.name for port in found.outputs] == ["gru", "gru_1"]


def test_models_that_declare_no_input():
    assert signature(sequential(layer("Dense"))).inputs[0].shape is None
    assert signature(sequential(layer("Dense"), build_input_shape=[None, 5])).inputs[0].shape == (None, 5)
    subclassed = signature({"class_name": "Mine", "config": {}, "build_config": {"input_shape": [1, 2]}})
    assert (subclassed.inputs[0].shape, subclassed.outputs) == ((1, 2), ())


@pytest.mark.parametrize("weights", ["m.h5", "m_weights.h5", "m.weights.h5", "other.hdf5"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_either_half_finds_the_other(tmp_path, weights, encoding):
    (tmp_path / "m.json").write_text(json.dumps(DENSE), encoding)
    write_h5(tmp_path / weights)
    for given in ("m.json", weights, "."):
        model = opened(tmp_path / given)
        assert (model.entry, set(model.files), model.unrunnable) == ("m.json", {"m.json", weights}, "")


def test_halves_alone_or_ambiguous(tmp_path):
    assert "weights alone" in opened(write_h5(tmp_path / "a.h5")).unrunnable
    write_h5(tmp_path / "b.h5")
    (tmp_path / "m.json").write_text(json.dumps(DENSE))
    assert "a.h5, b.h5" in opened(tmp_path / "m.json").unrunnable


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_hdf5_that_reaches_other_files(tmp_path, method):
    weights = write_h5(tmp_path / "w.h5")
    with h5py.File(weights, "a") as file:
        file["link"] = h5py.ExternalLink("other.h5", "/")
        file.create_dataset("stored", (1,), "f", external=[("other.bin", 0, 4)])
        layout = h5py.VirtualLayout((1,), "f")
        layout[:] = h5py.VirtualSource("other.h5", "x", (1,))
        file.create_virtual_dataset("virtual", layout)
    members = {"config.json": json.dumps(DENSE), "model.weights.h5": weights.read_bytes()}
    for path in (weights, write_zip(tmp_path / "m.keras", members, method)):
        assert len(opened(path).description.hazards) == 3


@pytest.mark.parametrize(("array", "count"), [(np.array({}), 1), (np.zeros(2), 0)])
def test_pickled_weights(tmp_path, array, count):
    np.savez(arrays := io.BytesIO(), array)
    path = write_zip(tmp_path / "m.keras", {"config.json": json.dumps(DENSE), "model.weights.npz": arrays.getvalue()})
    assert len(opened(path).description.hazards) == count


def test_a_misleading_name_and_options_that_do_not_apply(tmp_path):
    model = opened(write_h5(tmp_path / "m.keras", DENSE))
    assert (model.description.format, model.entry) == ("keras-h5", "m.keras")
    assert ".h5" in model.description.notes[0]
    for choice in (Choice(signature="x"), Choice(tags=["serve"]), Choice(feeds=["x"])):
        with pytest.raises(BadInput):
            model.choose(choice)
