import json

import pytest

from sixways.artifacts.graphs import open_graph_file, ops, risks
from sixways.artifacts.graphs.protos import message_class
from sixways.artifacts.model import Choice
from sixways.errors import BadInput
from support.graphs import RELU, call, function, meta, node, open_graph, open_saved, placeholder, signature, text

INNER = {"field": "node_def"}
SAVER = 'saver_def { filename_tensor_name: "file:0" restore_op_name: "restore" }'


def test_the_listed_ops_exist():
    assert [op for op in (*risks._DOES, *risks.BY_ATTRIBUTE, *risks.READS, *risks.SAVES) if not ops.since(op)] == []


@pytest.mark.parametrize(
    ("op", "attrs", "flagged"),
    [
        ("PyFunc", {}, True),
        ("WriteFile", {}, True),
        ("ExperimentalCSVDataset", {}, True),
        ("ReadFile", {}, True),
        ("SaveV2", {}, True),
        ("CacheDataset", {}, True),
        ("PrintV2", {"output_stream": 's: "file://log"'}, True),
        ("PrintV2", {"output_stream": 'placeholder: "stream"'}, True),
        ("PrintV2", {"output_stream": 's: "stderr"'}, False),
        ("DebugIdentity", {"debug_urls": 'list { s: "file://dump" }'}, True),
        ("DebugIdentity", {}, False),
    ],
)
def test_ops_deep_in_a_call(tmp_path, op, attrs, flagged):
    library = function("f", ["a"], call("c", "g", "a", **INNER))
    library += function("g", ["b"], node("n", op, "b", **INNER, **attrs) + call("again", "f", "b", **INNER))
    graph = placeholder("x") + text("path", "other") + call("y", "f", "path", "^x") + f"library {{ {library} }}"
    assert bool(open_graph(tmp_path, graph).description.hazards) == flagged
    assert bool(open_saved(tmp_path, meta(graph, signature())).description.hazards) == flagged


@pytest.mark.parametrize(
    ("op", "path", "flagged"), [("RestoreV2", "file", False), ("RestoreV2", "other", True), ("SaveV2", "file", True)]
)
def test_a_load_may_only_read_the_file_that_it_is_given(tmp_path, op, path, flagged):
    graph = RELU + text("file", "model") + text("other", "other") + node("restore", op, path)
    assert bool(open_saved(tmp_path, meta(graph, signature() + SAVER)).description.hazards) == flagged


@pytest.mark.parametrize(
    ("name", "path", "flagged"), [("v", "asset", False), ("v", "other", True), ("../v", "asset", True)]
)
def test_a_table_may_only_read_an_asset(tmp_path, name, path, flagged):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/v").write_text("cat\n")
    graph = RELU + text("asset", "v") + text("other", "v") + node("table", "HashTableV2")
    graph += node("init", "InitializeTableFromTextFileV2", "table", path)
    more = f'asset_file_def {{ tensor_info {{ name: "asset:0" }} filename: "{name}" }}'
    assert bool(open_saved(tmp_path, meta(graph, signature() + more)).description.hazards) == flagged


@pytest.mark.parametrize(("kind", "flagged"), [("asset", False), ("constant", True)])
def test_functions_that_only_the_object_graph_calls(tmp_path, kind, flagged):
    graph = RELU + "library { " + function("f", ["a"], node("n", "ReadFile", "a", **INNER)) + "}"
    objects = (
        f'object_graph_def {{ nodes {{ {kind} {{}} }} concrete_functions {{ key: "f" value {{ bound_inputs: 0 }} }} }}'
    )
    assert bool(open_saved(tmp_path, meta(graph, signature() + objects)).description.hazards) == flagged


def test_a_saver_is_no_hazard_and_cannot_be_fetched(tmp_path):
    saver = text("save/Const", "model") + node("save/SaveV2", "SaveV2", "save/Const")
    saver += node("save/control_dependency", "Identity", "save/Const", "^save/SaveV2", T="type: DT_STRING")
    model = open_graph(tmp_path, RELU + saver)
    assert model.description.hazards == []
    assert [port.name for port in model.choose(Choice()).outputs] == ["y:0"]
    with pytest.raises(BadInput, match="would run SaveV2"):
        model.choose(Choice(fetches=["save/control_dependency"]))


def test_skipping_long_weights_hides_no_node(tmp_path):
    start = 'node { name: "c" op: "Const" attr { key: "value" value { tensor {\n tensor_content: "' + "a" * 5000
    (tmp_path / "g").write_text(start + '\\\\" } } } } node { op: "PyFunc" name: "p"\n}\n')
    assert open_graph_file(tmp_path / "g").description.hazards


def test_the_saver_of_a_model_without_signatures_is_not_its_output(tmp_path):
    graph = placeholder("saver_filename", "STRING") + call("call", "save", "saver_filename")
    graph += "library { " + function("save", ["a"], node("n", "SaveV2", "a", **INNER)) + "}"
    found = open_saved(tmp_path, meta(graph)).description
    assert (found.hazards, found.signatures) == ([], [])


LOOKUP = {"class_name": "StringLookup", "name": "words", "config": {"name": "words", "vocabulary": "/data/words.txt"}}
LAMBDA = {"class_name": "Lambda", "config": {"function": ["4wEAAAA=", None, None], "function_type": "lambda"}}


@pytest.mark.parametrize(
    ("layer", "own", "flagged"),
    [(LOOKUP, LOOKUP | {"config": {"vocabulary": None}}, False), (LOOKUP, LOOKUP, True), (LAMBDA, LAMBDA, True)],
)
def test_keras_metadata(tmp_path, layer, own, flagged):
    metadata = message_class("KerasMetadata")()
    model = {"class_name": "Sequential", "config": {"layers": [layer]}}
    metadata.nodes.add(identifier="_tf_keras_sequential", metadata=json.dumps(model))
    metadata.nodes.add(identifier="_tf_keras_layer", metadata=json.dumps(own))
    (tmp_path / "keras_metadata.pb").write_bytes(metadata.SerializeToString())
    found = open_saved(tmp_path, meta(RELU, signature())).description
    assert (found.route, bool(found.hazards)) == ("model.save" if flagged else "", flagged)  # Keras gets no path
