import pytest
from google.protobuf import text_format
from tensorboard.compat.proto.op_def_pb2 import OpList

from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs import open_graph_file
from sixways.artifacts.graphs.protos import read_proto
from sixways.artifacts.graphs.walk import Graph
from sixways.artifacts.model import Choice
from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.graphs import backport
from support.graphs import call, meta, node, open_graph, open_saved, placeholder, signature

T = "type: DT_FLOAT"
X = placeholder("x")


def op(name, output="z", **defaults):
    defaults["T"] = T
    attrs = "".join(f'attr {{ name: "{key}" default_value {{ {value} }} }} ' for key, value in defaults.items())
    return f'op {{ name: "{name}" output_arg {{ name: "{output}" }} {attrs} }}'


SHARED = "".join(
    [
        *map(op, ("Relu", "NoOp", "Identity", "Transpose", "ReadVariableOp", "AssignVariableOp", "VarHandleOp")),
        op("Add", "sum"),
        op("InitializeTableV2"),
        op("Placeholder", dtype=T),
        op("Const", dtype=T, value=""),
        op("PartitionedCall", f="", Tout=""),
        op("MaxPool", data_format='s: "NHWC"', ksize=""),
    ]
)


def run(model, tmp_path, own="", target="", name=None):
    registries = (text_format.Parse(SHARED + each, OpList()).SerializeToString() for each in (own, target))
    (folder := tmp_path / "out").mkdir()
    chosen = model.choose(Choice(signature=name, fetches=() if model.description.format == "savedmodel" else ["y"]))
    path, changes = backport(model, chosen, *registries, "1.15.5", folder)
    proto = read_proto(path / "saved_model.pb" if path.is_dir() else path).message
    return (proto.meta_graphs[0] if path.is_dir() else proto), " ".join(changes)


@pytest.mark.parametrize("attrs", [{"mode": "i: 1"}, {"grad_a": "b: true"}])
def test_drops_an_attribute_that_changes_nothing(tmp_path, attrs):
    model = open_graph(tmp_path, X + node("y", "Tanh", "x", **attrs))
    graph, changes = run(model, tmp_path, op("Tanh", mode="i: 1", grad_a="b: false"), op("Tanh"))
    assert set(graph.node[1].attr) == {"T"}
    assert f"{next(iter(attrs))} (1)" in changes


def test_an_attribute_that_matters_blocks(tmp_path):
    model = open_graph(tmp_path, X + node("y", "Tanh", "x", mode="i: 2"))
    with pytest.raises(Blocked, match="attribute mode of the op Tanh"):
        run(model, tmp_path, op("Tanh", mode="i: 1"), op("Tanh"))


def test_writes_out_a_default_that_differs(tmp_path):
    model = open_graph(tmp_path, X + node("y", "Tanh", "x"))
    graph, _ = run(model, tmp_path, op("Tanh", mode="i: 1"), op("Tanh", mode="i: 2"))
    assert graph.node[1].attr["mode"].i == 1


def test_replaces_an_op_in_a_function_and_drops_unused_ones(tmp_path):
    body = node("n", "AddV2", "a", "a", field="node_def", T=T) + 'ret { key: "r" value: "n:z:0" }'
    library = "".join(f'function {{ signature {{ name: "{f}" input_arg {{ name: "a" }} }} {body} }}' for f in "fg")
    model = open_graph(tmp_path, X + call("y", "f", "x") + f"library {{ {library} }}")
    graph, changes = run(model, tmp_path, op("AddV2"))
    (function,) = graph.library.function
    assert (function.node_def[0].op, function.ret["r"]) == ("Add", "n:sum:0")
    assert "AddV2 (1)" in changes


def test_channels_first_runs_between_transposes(tmp_path):
    pool = node("y", "MaxPool", "x", T=T, data_format='s: "NCHW"', ksize="list { i: [1, 1, 2, 3] }")
    graph, _ = run(open_graph(tmp_path, X + pool), tmp_path)
    needed = Graph(graph).main.upstream(["y"])
    (inner,) = (each for each in needed if each.op == "MaxPool")
    assert (inner.attr["data_format"].s, inner.attr["ksize"].list.i) == (b"NHWC", [1, 2, 3, 1])
    assert [each.op for each in needed].count("Transpose") == 2


def two_signatures(tmp_path):
    graph = X + node("y", "Relu", "x") + node("z", "Novel", "x") + node("w", "Relu", "z")
    more = 'collection_def { key: "train_op" value { node_list { value: "w" } } }'
    return open_saved(tmp_path, meta(graph, signature() + signature("other", "w:0") + signature("fine") + more))


def test_drops_only_the_signatures_in_the_way(tmp_path):
    saved, changes = run(two_signatures(tmp_path), tmp_path, op("Novel"))
    assert set(saved.signature_def) == {"serving_default", "fine"}
    assert not saved.collection_def
    assert "signatures that used them: other." in changes


def test_names_the_op_in_the_way(tmp_path):
    with pytest.raises(Blocked, match="lacks the op Novel"):
        run(two_signatures(tmp_path), tmp_path, op("Novel"), name="other")
    assert not any((tmp_path / "out").iterdir())


def test_tables_get_an_init_op(tmp_path):
    graph = X + node("y", "Relu", "x") + node("fill", "InitializeTableV2")
    saved, _ = run(open_saved(tmp_path, meta(graph, signature())), tmp_path)
    assert "fill" in {each.name for each in Graph(saved.graph_def).main.upstream(metas.init_ops(saved))}


def test_the_model_reads_the_variable_that_is_restored(tmp_path):
    graph = X + node("a", "VarHandleOp") + node("b", "VarHandleOp") + node("read", "ReadVariableOp", "a")
    graph += node("copy", "AssignVariableOp", "b", "read") + node("restore", "NoOp", "b") + node("y", "Add", "x", "a")
    more = 'saver_def { restore_op_name: "restore" } object_graph_def { nodes { user_object {} } }'
    (tmp_path / "variables").mkdir()
    (tmp_path / "variables" / "variables").write_bytes(bytes(40) + (0xDB4775248B80FB57).to_bytes(8, "little"))
    saved, _ = run(open_saved(tmp_path, meta(graph, signature() + more)), tmp_path)
    assert saved.graph_def.node[-1].input == ["x", "b"]
    assert saved.HasField("object_graph_def")


def test_text_loses_hints_aloud_and_nothing_else(tmp_path):
    path = tmp_path / "graph.pbtxt"
    path.write_text(X + 'node { name: "y" op: "Relu" input: "x" experimental_type { type_id: TFT_PRODUCT } }')
    graph, changes = run(open_graph_file(path), tmp_path)
    assert not graph.node[1].HasField("experimental_type")
    assert "experimental_type" in changes
    path.write_text(X + 'node { name: "y" op: "Relu" input: "x" novel: 1 }')
    (tmp_path / "again").mkdir()
    with pytest.raises(Blocked, match="novel"):
        run(open_graph_file(path), tmp_path / "again")
