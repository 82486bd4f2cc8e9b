"""Translating small dumps. The tests of `convert` run the results in real TensorFlow."""

from itertools import pairwise

import numpy as np
import pytest

from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.keras import translate
from sixways.artifacts.rewrites.keras.form import Dump, Graph, Layer, Node, read_dump, write_dump
from sixways.runtimes.protocol import Hello

COMMON = {
    "Dense": "units activation",
    "LSTM": "units activation recurrent_activation",
    "Activation": "activation",
    "ReLU": "threshold max_value",
    "Rescaling": "scale offset",
    "TimeDistributed": "layer",
    "BatchNormalization": "axis",
}


def hello(keras):
    layers = {**COMMON, "LeakyReLU": "negative_slope" if keras >= "3" else "alpha"}
    arguments = {name: frozenset([*each.split(), "trainable"]) for name, each in layers.items()}
    activations = frozenset({"linear", "tanh", "hard_sigmoid", "swish"})
    return Hello(1, {"keras": keras}, (), layers=arguments, activations=activations)


@pytest.fixture
def moved(tmp_path):
    def move(*layers, source="2.15.0", target="3.16.0", args=(), compiled=False):
        tensors = [{"tensor": str(at), "shape": [None, 4, 2], "dtype": "float32"} for at in range(len(layers) + 1)]
        nodes = [Node(each.name, [x, *args], [y]) for each, (x, y) in zip(layers, pairwise(tensors), strict=True)]
        graph = Graph([{**tensors[0], "name": "x"}], list(layers), nodes, tensors[0], tensors[-1])
        (tmp_path / "new").mkdir()
        write_dump(Dump(source, Layer("model", "Sequential", graph=graph), compiled), tmp_path)
        result = translate(tmp_path, hello(source), hello(target), tmp_path / "new")
        return read_dump(result.path).model.graph.layers, " ".join(result.changes)

    return move


def test_arguments_are_renamed_or_dropped_where_they_change_nothing(moved):
    (leaky, lstm, norm), changes = moved(
        Layer("a", "LeakyReLU", {"alpha": 0.1}),
        Layer("b", "LSTM", {"units": 2, "time_major": False, "implementation": 2}),
        Layer("c/d", "BatchNormalization", {"axis": [2]}),
        compiled=True,
    )
    assert (leaky.config, lstm.config, norm.config) == ({"negative_slope": 0.1}, {"units": 2}, {"axis": 2})
    assert norm.name == "c_d"
    assert "time_major, implementation" in changes
    assert "optimizer" in changes


@pytest.mark.parametrize(
    ("layer", "named"),
    [
        (Layer("a", "LSTM", {"time_major": True}), "time_major"),
        (Layer("a", "LSTM", {"activation": "hard_sigmoid"}, weights={"recurrent_kernel": np.ones(4)}), "hard_sigmoid"),
        (Layer("a", "LocallyConnected1D"), "LocallyConnected1D"),
        (Layer("a", "Op", {"function": "tf.signal.fft"}), "tf.signal.fft"),
        (Layer("a", "Mine", obstacle="it is a subclassed model"), "subclassed"),
    ],
)
def test_what_has_no_equivalent_is_named(moved, layer, named):
    with pytest.raises(Blocked, match=f"The layer a .*{named}"):
        moved(layer)


@pytest.mark.parametrize(
    ("source", "target", "ratio"), [("2.15", "3.16", 1.2), ("3.4", "2.8", 5 / 6), ("2.2", "2.8", 1)]
)
def test_hard_sigmoid_keeps_its_slope_through_the_gates_columns(moved, source, target, ratio):
    weights = {role: np.ones((1, 4), "float32") for role in ("kernel", "recurrent_kernel")}
    layer = Layer("a", "LSTM", {"activation": "tanh", "recurrent_activation": "hard_sigmoid"}, weights=weights)
    (lstm,), _ = moved(layer, source=source, target=target)
    for array in lstm.weights.values():
        np.testing.assert_allclose(array, [[ratio, ratio, 1, ratio]], rtol=1e-6)


def test_a_missing_activation_follows_its_layer_and_keeps_the_outputs_name(moved):
    (dense, relu), _ = moved(Layer("out", "Dense", {"activation": "relu6"}), source="3.16", target="2.15")
    assert (dense.name, dense.config) == ("out_linear", {"activation": "linear"})
    assert (relu.name, relu.config) == ("out", {"max_value": 6.0})


def test_a_wrapped_layer_that_needs_several_becomes_a_model(moved):
    inner = {"layer": Layer("step", "Dense", {"units": 2, "activation": "relu6"})}
    (wrapper,), _ = moved(Layer("a", "TimeDistributed", inner=inner), source="3.16", target="2.15")
    assert [each.class_name for each in wrapper.inner["layer"].walk()] == ["Functional", "Dense", "ReLU"]


@pytest.mark.parametrize("function", ["tf.math.multiply", "ops.Multiply", "raw.Mul"])
def test_arithmetic_becomes_a_layer(moved, function):
    (layer,), _ = moved(Layer("a", "Op", {"function": function}), args=[0.5])
    assert (layer.name, layer.class_name, layer.config) == ("a", "Rescaling", {"scale": 0.5, "offset": 0.0})


def test_a_slice_becomes_layers(moved):
    key = [{"slice": [None, None, None]}, -1]
    layers, _ = moved(Layer("a", "Op", {"function": "tf.__operators__.getitem"}), args=[key])
    configs = [{"target_shape": [1, 4, 2]}, {"cropping": [[0, 0], [3, 0]]}, {"target_shape": [2]}]
    assert [each.config for each in layers] == configs
