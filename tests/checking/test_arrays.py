import numpy as np
import pytest

from sixways.artifacts.description import Feature, Port
from sixways.checking.arrays import fit_inputs, read_arrays, write_arrays
from sixways.checking.pairing import pair_inputs
from sixways.checking.payloads import example
from sixways.errors import BadInput

X = Port(name="x", tensor="serving_default_x:0", dtype="float32", shape=(None, 2))
IDS = Port(name="ids", tensor="ids:0", dtype="int32", shape=(None, 2))


def fit(ports, **arrays):
    return fit_inputs(read_arrays(arrays), ports, any_batch=False)


def test_keys_are_names_or_tensors_and_values_are_cast():
    fitted = fit([X, IDS], serving_default_x=[[1, 2]], ids=[[3.0, 4.0]])
    assert {name: (array.dtype.name, array.tolist()) for name, array in fitted.items()} == {
        "x": ("float32", [[1, 2]]),
        "ids": ("int32", [[3, 4]]),
    }


def test_a_single_input_takes_the_one_array_that_fits():
    assert fit([X], features=[[1, 2]], labels=[0])["x"].tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("ports", "arrays", "said"),
    [
        ([X], {"a": [[1, 2]], "b": [[3, 4]]}, "has the keys 'a', 'b', and the model has 'x'"),
        ([X, IDS], {"x": [[1, 2]], "idz": [[1, 2]]}, "has the keys 'x', 'idz'"),
        ([X, IDS], {"x": [[1, 2]]}, "lacks 'ids'"),
        ([X], {"x": [1, 2]}, "lacks the batch axis"),
        ([X], {"x": [[1e300, 2]]}, "do not fit"),
        ([X], {"x": [["a", "b"]]}, "do not fit"),
        ([IDS], {"ids": [[1.5, 2]]}, "do not fit"),
        ([IDS], {"ids": [[2**40, 2]]}, "do not fit"),
        ([IDS, Port(name="alias", tensor="ids:0")], {"ids": [[1, 2]], "alias": [[3, 4]]}, "two values"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(ports, arrays, said):
    with pytest.raises(BadInput, match=said):
        fit(ports, **arrays)


def test_an_example_that_ends_in_zero_survives_an_npz(tmp_path):
    record = example({"n": np.array([0])})
    assert record.endswith(b"\0")
    write_arrays(tmp_path / "x.npz", {"x": np.array([record], object)})
    port = Port(name="x", dtype="string", content="example", features=(Feature("n", "int64"),))
    assert fit_inputs(read_arrays(tmp_path / "x.npz"), [port], False)["x"].tolist() == [record]


def test_files_that_are_no_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "objects.npz", x=np.array([{}], object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "objects.npz").read_bytes()[:50])
    (tmp_path / "text.npz").write_text("1, 2")
    for name, said in {
        "objects": "Python objects",
        "cut": "not a whole",
        "text": "not a whole",
        "no": "No such",
    }.items():
        with pytest.raises(BadInput, match=said):
            read_arrays(tmp_path / f"{name}.npz")


def test_two_files_inputs_are_paired_by_name_or_shape_and_never_by_luck():
    def floats(*names):
        return [Port(name=name, dtype="float32", shape=(1, 2)) for name in names]

    assert pair_inputs(floats("serving_default_b:0", "a"), floats("a", "b"), {}) == {
        "serving_default_b:0": "b",
        "a": "a",
    }
    assert pair_inputs([Port(name="q", dtype="int32"), *floats("p")], [X, IDS], {}) == {"p": "x", "q": "ids"}
    with pytest.raises(BadInput, match="--pair"):
        pair_inputs(floats("p", "q"), floats("a", "b"), {})
    assert pair_inputs(floats("p", "q"), floats("a", "b"), {"a": "q"}) == {"q": "a", "p": "b"}
