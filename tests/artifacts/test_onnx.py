import pytest
from onnx import TensorProto, helper

from sixways.artifacts.recognise import open_model


@pytest.mark.parametrize(
    ("place", "files", "hazards", "weights"),
    [("w.bin", 2, 0, "present"), ("gone.bin", 1, 0, "missing"), ("../w.bin", 1, 1, "present")],
)
def test_external_data_subgraphs_and_lookups(tmp_path, place, files, hazards, weights):
    table = TensorProto(name="table", data_type=TensorProto.FLOAT, dims=[5, 2], data_location=TensorProto.EXTERNAL)
    table.external_data.add(key="location", value=place)
    branch = helper.make_graph([helper.make_node("Mine", [], ["z"], domain="my")], "branch", [], [])
    nodes = [helper.make_node("Gather", ["table", "x"], ["y"]), helper.make_node("If", [], [], then_branch=branch)]
    x, y, initialised = (helper.make_tensor_value_info(name, TensorProto.INT64, ["n"]) for name in ("x", "y", "table"))
    graph = helper.make_graph(nodes, "graph", [x, initialised], [y], [table])
    (tmp_path / "m").write_bytes(helper.make_model(graph).SerializeToString())
    (tmp_path / "w.bin").write_bytes(bytes(40))
    with open_model(tmp_path / "m") as model:
        about = model.description
    assert (len(model.files), len(about.hazards), about.weights) == (files, hazards, weights)
    assert (about.ops, about.custom_ops) == (["Gather", "If"], ["my.Mine"])
    assert [(port.name, port.shape, port.below) for port in about.signatures[0].inputs] == [("x", (None,), 5)]
