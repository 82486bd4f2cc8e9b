import pytest

from sixways.artifacts.graphs import open_graph_file, open_graph_folder
from sixways.artifacts.model import Choice
from sixways.errors import BadInput
from support.graphs import RELU, binary, call, function, meta, node, open_graph, open_saved, placeholder, signature


def test_text_with_unknown_fields(tmp_path):
    (tmp_path / "g").write_text("# comment\n" + RELU + "versions { producer: 1645 }\nfuture { a: 1 }")
    found = open_graph_file(tmp_path / "g").description
    assert (found.format, found.written_by, found.weights) == ("graphdef-text", {"tensorflow": "2.15"}, "none")


@pytest.mark.parametrize("data", [b"\n\nhello", b'node { calculator: "A" }', b"\x08\x07\x12\x02tf", b"\x12\x00"])
def test_foreign_files(tmp_path, data):
    (tmp_path / "g.pb").write_bytes(data)
    assert open_graph_file(tmp_path / "g.pb") is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (binary(RELU)[:-3], "truncated"),
        (RELU.encode()[:-9], "truncated"),
        (binary(node("y", "Relu", "x")), "not in the graph"),
        (binary(RELU + RELU), "same name"),
        (b"node { " + b"a { " * 5000, "nested"),
    ],
    ids=range(5),
)
def test_damaged_files(tmp_path, data, cause):
    (tmp_path / "g").write_bytes(data)
    with pytest.raises(BadInput, match=cause):
        open_graph_file(tmp_path / "g")


def test_too_large(tmp_path):
    with (tmp_path / "g").open("wb") as file:
        file.write(binary(RELU))
        file.truncate(1 << 31)
    with pytest.raises(BadInput, match="2 GB"):
        open_graph_file(tmp_path / "g")


@pytest.mark.parametrize("name", ["saved_model.pb", "frozen.pb"])
def test_a_frozen_graph_taken_for_a_saved_model(tmp_path, name):
    (tmp_path / name).write_bytes(binary(RELU))
    found = open_graph_folder(tmp_path).description
    assert found.format == "graphdef"
    assert "no matching tags" in str(found.notes)


def test_a_graph_without_its_weights(tmp_path):
    model = open_graph(
        tmp_path, RELU + node("w", "VariableV2") + node("z", "Mine", "y") + node("r", "RandomShuffle", "z")
    )
    found = model.description
    assert (found.weights, found.custom_ops, found.random) == ("missing", ["Mine"], True)
    assert "write_graph" in model.unrunnable


def test_feeding_an_inner_tensor(tmp_path):
    model = open_graph(
        tmp_path, RELU + node("dense/Max", "ArgMax", "y") + node("log", "ScalarSummary", "x", "dense/Max")
    )
    chosen = model.choose(Choice(feeds=["y"]))
    ports = [(port.name, port.dtype) for port in chosen.inputs + chosen.outputs]
    assert ports == [("y:0", "float32"), ("dense/Max:0", "int64")]
    for name, hint in (("dense", "layer name.*dense/Max:0"), ("y:1", "1 outputs"), ("dense/Mx", "mean dense/Max")):
        with pytest.raises(BadInput, match=hint):
            model.choose(Choice(fetches=[name]))


def test_tags_and_keys(tmp_path):
    model = open_saved(tmp_path, meta(RELU, signature("a"), "train") + meta(RELU, signature() + signature("b")))
    assert model.choose(Choice()).name == "serving_default"
    assert model.choose(Choice(tags=["train"])).name == "a"
    for choice, hint in ((Choice(tags=["gpu"]), "{train}, {serve}.*--tag"), (Choice(fetches=["out"]), "key.*y:0")):
        with pytest.raises(BadInput, match=hint):
            model.choose(choice)


def test_inputs_are_followed_into_functions(tmp_path):
    body = node("r", "Reshape", "ids", field="node_def")
    body += node("g", "ResourceGather", "table", "r:output:0", field="node_def")
    body += node("d", "DecodeJpeg", "bytes", field="node_def")
    graph = placeholder("a", "INT32") + placeholder("b", "STRING") + call("y", "f", "a", "b", "w")
    graph += node("w", "VarHandleOp", shape="shape { dim { size: 7 } dim { size: 2 } }")
    graph += f"library {{ {function('f', ['ids', 'bytes', 'table'], body)} }}"
    ids, image = open_graph(tmp_path, graph).choose(Choice()).inputs
    assert (ids.below, image.content) == (7, "image")
