import flatbuffers
import numpy as np
import pytest
import tflite

from sixways.artifacts.model import Choice
from sixways.artifacts.recognise import open_model
from sixways.errors import BadInput


def build(builder, value):
    """A table is a pair of its type and its fields."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, int):
        return value
    if isinstance(value, tuple):
        kind, fields = value[0], {name: build(builder, inner) for name, inner in value[1].items()}
        getattr(tflite, f"{kind}Start")(builder)
        for name, inner in fields.items():
            getattr(tflite, f"{kind}Add{name}")(builder, inner)
        return builder.EndObject()
    if isinstance(value[0], int):
        return builder.CreateNumpyVector(np.array(value, "int32"))
    tables = [build(builder, inner) for inner in value]
    builder.StartVector(4, len(tables), 4)
    for table in reversed(tables):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()


def test_signatures_lookups_and_flex_ops(tmp_path):
    graph = {
        "Tensors": [("Tensor", {"Name": name, "Shape": [9, 2]}) for name in ("ids", "table", "y")],
        "Inputs": [0],
        "Outputs": [2],
        "Operators": [("Operator", {"OpcodeIndex": code, "Inputs": [1, 0], "Outputs": [2]}) for code in (0, 1)],
    }
    fields = {
        "Buffers": [("Buffer", {})],
        "OperatorCodes": [
            ("OperatorCode", {"DeprecatedBuiltinCode": tflite.BuiltinOperator.GATHER}),
            ("OperatorCode", {"DeprecatedBuiltinCode": tflite.BuiltinOperator.CUSTOM, "CustomCode": "FlexReadFile"}),
        ],
        "Subgraphs": [("SubGraph", graph)],
        "SignatureDefs": [
            ("SignatureDef", {"SignatureKey": key, "Inputs": [("TensorMap", {"Name": "x"})]}) for key in "ab"
        ],
    }
    builder = flatbuffers.Builder()
    builder.Finish(build(builder, ("Model", fields)), b"TFL3")
    (tmp_path / "m").write_bytes(builder.Output())
    with open_model(tmp_path / "m") as model:
        about = model.description
    assert (about.ops, about.custom_ops, len(about.hazards)) == (["GATHER"], ["FlexReadFile"], 1)
    (port,) = model.choose(Choice("b")).inputs
    assert (port.name, port.tensor, port.below) == ("x", "ids", 9)
    with pytest.raises(BadInput, match="--signature: a, b"):
        model.choose(Choice())
