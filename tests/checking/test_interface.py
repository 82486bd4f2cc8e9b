import pytest
from msgspec.structs import replace

from sixways.artifacts.description import Port, Signature
from sixways.checking.interface import differences

X = Port(name="x", tensor="serving_default_x:0", dtype="float32", shape=(None, 2))
A, B = (Port(name=name, tensor=f"call:{index}", dtype="float32", shape=(None,)) for index, name in enumerate("ab"))
OLD = Signature(name="serving_default", tags=("serve",), inputs=(X,), outputs=(A, B))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"tags": ("serve", "gpu")}, "The tags changed"),
        ({"name": "serve"}, "'serving_default' is gone"),
        ({"inputs": (replace(X, name="y"),)}, "The inputs of 'serving_default' changed"),
        ({"inputs": (replace(X, dtype="float64"),)}, "The dtype of the input"),
        ({"inputs": (replace(X, shape=(1, 2)),)}, "from [?, 2] to [1, 2]"),
        ({"outputs": (A, replace(B, tensor="call_1:1"))}, "The tensor of the output 'b'"),
        ({"outputs": (B, A)}, "The order of the outputs"),
    ],
)
def test_each_change_is_named(change, said):
    [found] = differences("tflite", [OLD], "tflite", [replace(OLD, **change)])
    assert said in found


def test_an_added_signature_breaks_no_caller():
    assert differences("savedmodel", [OLD], "savedmodel", [replace(OLD, name="serve"), OLD]) == []
