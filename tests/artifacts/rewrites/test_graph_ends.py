import pytest

from sixways.artifacts.description import Port, Signature
from sixways.artifacts.graphs import open_graph_file, open_graph_folder
from sixways.artifacts.graphs.protos import read_proto
from sixways.artifacts.model import Choice
from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.graphs import cut, find_cut, placeholder_name, reencode, rename_like, wrap
from sixways.errors import BadInput
from support.graphs import RELU, binary, meta, node, open_graph, open_saved, placeholder, signature

T = "type: DT_FLOAT"
LAYERS = "".join(
    [
        placeholder("x"),
        placeholder("side"),
        node("m/a/w", "Const", dtype=T),
        node("m/b/w", "Const", dtype=T),
        node("m/a/Mul", "Mul", "x", "m/a/w", T=T),
        node("m/a/Unpack", "Unpack", "m/a/Mul", T=T, num="i: 2"),
        node("m/b/Mul", "Mul", "m/a/Unpack:1", "m/b/w", T=T, _class='list { s: "loc:@m/a/w" }'),
        node("NoOp", "NoOp", "^m/a/w", "^m/b/w"),
        node("y", "Add", "m/b/Mul", "side", "^NoOp", T=T),
    ]
)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def port(name, tensor):
    return Port(name=name, tensor=tensor, dtype="float32", shape=(None, 2))


@pytest.mark.parametrize(
    ("starts", "ends", "found"),
    [
        (["b"], [], (["m/a/Unpack:1", "side:0"], ["y:0"])),
        (["m/b/"], ["b"], (["m/a/Unpack:1"], ["m/b/Mul:0"])),
        ([], ["a"], (["x:0"], ["m/a/Unpack:1"])),
        (["m/a/Mul"], ["m/a/Unpack:0"], (["m/a/Mul:0"], ["m/a/Unpack:0"])),
    ],
)
def test_finds_tensors_ops_and_scopes(tmp_path, starts, ends, found):
    assert find_cut(open_graph(tmp_path, LAYERS), starts, ends, ["y:0"]) == found


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        ("Mul", "y", "m/a/Mul, m/b/Mul"),
        ("sied", "y", "Did you mean side"),
        ("y:3", "y", "1 output"),
        ("b", "m/a/Mul", "use"),
    ],
)
def test_a_bad_name_gets_candidates(tmp_path, start, end, words):
    with pytest.raises(BadInput, match=words):
        find_cut(open_graph(tmp_path, LAYERS), [start], [end], [])


def test_an_inlined_call_belongs_to_its_scope(tmp_path):
    graph = placeholder("x") + node("Func/m/a/in", "Identity", "x", T=T) + node("m/a/Relu", "Relu", "Func/m/a/in", T=T)
    assert find_cut(open_graph(tmp_path, graph), ["a"], ["a"], []) == (["x:0"], ["m/a/Relu:0"])


def test_nothing_upstream_stays(tmp_path, out):
    feeds = [port("", "m/a/Unpack:1"), port("", "side:0")]
    path, changes = cut(open_graph(tmp_path, LAYERS), feeds, ["y:0"], out)
    assert b"m/a/w" not in path.read_bytes()
    inputs = open_graph_file(path).choose(Choice()).inputs
    assert {(each.tensor, each.shape) for each in inputs} == {(placeholder_name(f.tensor), f.shape) for f in feeds}
    assert "m/a/Unpack:1 is now m/a/Unpack_output_1:0" in changes[1]


def test_wrap_makes_keywords(tmp_path, out):
    ends = Signature(inputs=(port("in:0", "x:0"),), outputs=(port("a/b:0", "y:0"), port("a_b", "x:0")))
    found = open_graph_folder(wrap(open_graph(tmp_path, RELU), ends, out).path).choose(Choice())
    assert (found.name, found.tags) == ("serving_default", ("serve",))
    assert [each.name for each in found.inputs + found.outputs] == ["in_", "a_b", "a_b_1"]


def test_text_and_back(tmp_path, out):
    text = open_graph_file(reencode(open_graph(tmp_path, LAYERS), True, out).path)
    assert text.description.format == "graphdef-text"
    assert read_proto(reencode(text, False, out).path).message == read_proto(tmp_path / "graph.pb").message


def test_text_would_lose_an_unknown_field(tmp_path, out):
    (tmp_path / "graph.pb").write_bytes(binary(RELU) + b"\xf8\x07\x01")
    with pytest.raises(Blocked, match="lose"):
        reencode(open_graph_file(tmp_path / "graph.pb"), True, out)


def test_takes_the_old_names_even_where_they_clash(tmp_path, out):
    model = open_saved(tmp_path, meta(RELU, signature()))
    old = Signature(name="predict", tags=("old",), inputs=(port("a", "y:0"),), outputs=(port("b", "x:1"),))
    path = rename_like(model, model.choose(Choice()), old, {"input:in": "a", "output:out": "b"}, out).path
    found = open_graph_folder(path).choose(Choice())
    assert (found.name, found.tags) == ("predict", ("old",))
    assert [(each.name, each.tensor) for each in found.inputs + found.outputs] == [("a", "y:0"), ("b", "x:1")]
    nodes = read_proto(path / "saved_model.pb").message.meta_graphs[0].graph_def.node
    assert [(each.name, each.input) for each in nodes] == [("y", []), ("y_inner", ["y"]), ("x", ["y_inner:0"] * 2)]
