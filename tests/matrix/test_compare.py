import numpy as np
import pytest

from sixways.matrix.compare import compare
from sixways.matrix.tolerance import measure

REFERENCE = np.array([[1.0, -2.0]], "float32")


def test_an_error_within_the_tolerance_matches_and_is_kept():
    result = compare([REFERENCE], [REFERENCE + np.float32(2**-12)], [1e-3])
    assert (result.problem, result.error) == ("", 2**-12)


@pytest.mark.parametrize(
    ("actual", "said"),
    [
        ([REFERENCE + 1], "differs by 1"),
        ([REFERENCE[0]], "shape (2,)"),
        ([REFERENCE.astype("float64")], "dtype float64"),
        ([REFERENCE * np.nan], "not finite"),
        ([REFERENCE * np.inf], "not finite"),
        ([], "0 outputs"),
        ([REFERENCE, REFERENCE], "2 outputs"),
    ],
)
def test_any_difference_is_a_mismatch(actual, said):
    assert said in compare([REFERENCE], actual, [1e-3]).problem


def test_a_small_output_is_not_hidden_by_a_large_one():
    result = compare([REFERENCE * 1000, REFERENCE], [REFERENCE * 1000 + 0.5, REFERENCE + 0.25], [1.0, 1e-3])
    assert result.problem.startswith("output 1 ")
    assert result.sample.actual == [1.25, -1.75]


def test_the_tolerance_follows_the_scale_of_the_case():
    def tolerance(factor):
        calls = [[REFERENCE * factor], [-REFERENCE * factor]]
        return measure(calls, [[[call[0] * 1.01] for call in calls]])[0].tolerance("float32")

    assert tolerance(1024) == pytest.approx(1024 * tolerance(1))
    assert tolerance(1) < 2e-4


def test_an_output_that_ignores_the_input_reveals_nothing():
    calls = [[REFERENCE], [REFERENCE]]
    assert not measure(calls, [calls])[0].revealing("float32")
