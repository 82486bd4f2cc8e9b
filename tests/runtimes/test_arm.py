import pytest

from sixways.runtimes.recipe import unsupported
from support.running import DENSE, case, layer, plan, run_jobs

CASES = [
    DENSE,
    case((5, 6, 3), layer("Conv2D", filters=4, kernel_size=3, strides=2, padding="same"), family="conv"),
    case((5, 3), layer("GRU", units=4, unroll=True), family="rnn", batch=1),
]


@pytest.fixture(scope="module")
def arm(fleet):
    hello = fleet.ready("litert-arm64")
    assert hello, fleet.infos["litert-arm64"].problem
    return hello


def test_it_is_the_same_litert_on_arm(fleet, arm):
    assert arm.versions["machine"] == "aarch64"
    assert arm.versions["qemu"].startswith("10.2")
    assert arm.versions["ai_edge_litert"] == fleet.recipe("litert").versions["ai_edge_litert"]


def test_each_family_matches(fleet, arm):
    assert fleet.ready("py-tf2.22")
    cells = run_jobs(fleet.pool, plan(fleet.pool, CASES, ["py-tf2.22"], ["litert-arm64"], ["tflite"], ["from_keras_*"]))
    assert {(cell.case, cell.verdict) for cell in cells} == {(each.id, "match") for each in CASES}


def test_macos_skips_it(catalogue):
    assert "no build for osx-arm64" in unsupported(catalogue["litert-arm64"], catalogue, "osx-arm64")
