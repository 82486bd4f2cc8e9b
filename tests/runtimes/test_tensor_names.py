"""The C and Go workers bind a SavedModel's tensors by name when they are given any."""

import numpy as np
import pytest

from sixways.runtimes.client import StepFailed
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.pool import Place
from sixways.runtimes.prepare import prepared
from sixways.runtimes.protocol import Loaded, Ran, write_tensor
from support.echo import write_echo

DTYPES = ["bool", "float32", "string", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]


@pytest.fixture(scope="module", params=["c-tf2.22", "go-tf2.22"])
def call(request, catalogue):
    def call(path, arrays, outputs, signature=""):
        def step(worker):
            how = {"format": "savedmodel", "loader": "TF_LoadSessionFromSavedModel", "tags": ["serve"]}
            worker.ask("load", Loaded, path=str(path), signature=signature, inputs=list(arrays), outputs=outputs, **how)
            inputs = [write_tensor(*each, worker.scratch / f"in-{at}") for at, each in enumerate(arrays.items())]
            return [worker.collect(each) for each in worker.ask("run", Ran, inputs=inputs).outputs]

        return pool.run(Place(request.param), step)

    with prepared(LocalLauncher(), catalogue, [request.param], 1, print) as (pool, _):
        yield call


@pytest.fixture
def echo(tmp_path):
    write_echo(tmp_path / "echo", DTYPES)
    return tmp_path / "echo"


@pytest.mark.parametrize("shape", [(), (2, 0), (2, 3)])
def test_every_dtype_comes_back(call, echo, shape):
    arrays = [np.full(shape, b"a\0b", object) if each == "string" else np.ones(shape, each) for each in DTYPES]
    feeds = {f"in_{dtype}:0": array for dtype, array in zip(DTYPES, arrays, strict=True)}
    for given, got in zip(arrays, call(echo, feeds, [f"out_{dtype}:0" for dtype in DTYPES]), strict=True):
        np.testing.assert_array_equal(got, given, strict=True)


def test_two_names_may_be_one_tensor(call, echo):
    seven = np.array(7, "int8")
    assert call(echo, {"in_int8:0": seven, "in_int8": seven}, ["out_int8:0", "out_int8:0", "out_int8"]) == [7, 7, 7]


def test_a_wrong_name_is_the_runtimes_fault(call, echo):
    with pytest.raises(StepFailed, match="no operation 'absent'"):
        call(echo, {}, ["absent:0"])


def test_a_reference_is_fetched_with_no_inputs(call, models):
    assert call(models / "counter/saved_model", {}, [], "incr_counter") == [1]
    assert call(models / "counter/saved_model", {}, ["counter:0"]) == [0]
