"""Whatever a worker does, its cell gets the right verdict and the next cell is not harmed."""

import os

import numpy as np
import pytest

from sixways.errors import BrokenRuntime
from sixways.matrix.cells import Bench
from sixways.matrix.plan import Read
from sixways.matrix.steps import Artifact, Reference
from sixways.matrix.tolerance import Scale
from sixways.runtimes.local import LocalProcess
from sixways.runtimes.pool import Pool
from sixways.runtimes.protocol import Exported, Loader, Route
from support.running import DENSE, FaultyLauncher


@pytest.fixture
def read():
    with Pool(FaultyLauncher(), {"fake": None}, 1, deadline=2) as pool:
        x = np.array([[1, 2, 3]], "float32")
        reference = Reference(DENSE, [[x]], [[2 * x + 1]], [Scale(7, 0, 4)], 1)
        artifact = Artifact(Route("graphdef", "freeze"), pool.shared, Exported("model"))
        yield lambda fault: Bench(pool).read(reference, "writer", artifact, Read("fake", Loader("graphdef", fault)))


@pytest.mark.parametrize(
    ("fault", "verdict", "said"),
    [
        ("refuse", "load-error", "no such op"),
        ("abort", "crash", "SIGABRT in `load`.\nCheck failed: planted"),
        ("out-of-memory", "crash", "memory runs out"),
        ("hang", "timeout", "2 seconds"),
        ("chatter", "match", ""),
        ("flood", "broken-runtime", "flooded"),
        ("nonsense", "broken-runtime", "hello there"),
        ("stale", "broken-runtime", "reply to request 0"),
        ("own-fault", "broken-runtime", "KeyError"),
        ("full-disk", "broken-runtime", "No space left"),
        ("no-outputs", "broken-runtime", "after it listed"),
        ("no-file", "broken-runtime", "Cannot read"),
        ("short-file", "broken-runtime", "Cannot read"),
        ("foreign-file", "broken-runtime", "outside its folder"),
    ],
)
def test_a_fault_is_one_cells_verdict(read, fault, verdict, said):
    cell = read(fault)
    assert cell.verdict == verdict
    assert said in cell.message
    assert cell.message.replace("\n", "").isprintable()
    assert read("well").verdict == "match"


def test_a_processor_without_avx_is_named_as_the_cause():
    class Emulated(FaultyLauncher):
        def start(self, recipe, shared, scratch):
            return LocalProcess(["bash", "-c", "kill -ILL $$"], os.environ, scratch)

    with Pool(Emulated(), {"fake": None}, 1) as pool, pytest.raises(BrokenRuntime, match="lacks the AVX"):
        pool.greet("fake")


def test_an_earlier_output_file_cannot_stand_in_for_a_missing_one(read):
    assert read("well").verdict == "match"
    assert read("no-file").verdict == "broken-runtime"


def test_a_crash_that_an_earlier_model_caused_does_not_count(read):
    assert read("well").verdict == "match"
    assert read("abort-when-used").verdict == "match"


def test_a_slow_read_has_its_whole_time_in_a_new_process(read):
    assert read("well").verdict == "match"
    cell = read("slow")
    assert cell.verdict == "match"
    assert cell.seconds >= 0.6
