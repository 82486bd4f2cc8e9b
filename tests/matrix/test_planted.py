import pytest

from planted import FAULTS, plant
from support.running import case, layer

HEADS = [layer("Dense", inputs=["l01"], units=3)] * 2


@pytest.mark.slow
def test_every_float_cell_catches_every_planted_fault(pool):
    subject = case((4, 3), layer("GRU", units=4, unroll=True), layer("BatchNormalization"), *HEADS, batch=2)
    routes = ("freeze", "model.*", "npz", "from_keras_model", "float16")
    tally = plant([subject], "py-tf2.22", ["litert", "c-tf2.22"], routes)
    assert set(tally) == {(fault, precision, True) for fault in FAULTS for precision in ("float32", "float16")}
