"""Models from other projects give the answers that were recorded with bare TensorFlow."""

import json

import numpy as np
import pytest

from sixways.artifacts.model import Choice
from sixways.checking.request import Request
from sixways.checking.run import run_checks
from sixways.checking.setup import Setup
from sixways.settings import load_settings

pytestmark = pytest.mark.slow

RUNTIMES = {"tf1.15.5": "py-tf1.15", "tf2.15.1": "py-tf2.15", "tf2.22.1": "py-tf2.22"}
LOADERS = {
    "v1.saved_model.loader.load": ["Session"],
    "v2.saved_model.load": ["tf.saved_model.load"],
    "import_meta_graph+restore": ["import_meta_graph"],
    "import_graph_def": ["import_graph_def"],
    "tf.keras": ["load_model", "model_from_json"],
    "keras3": ["load_model", "model_from_json"],
    "tf_keras": ["tf_keras"],
    "Interpreter": ["by name", "by position"],
    "InferenceSession": ["InferenceSession"],
}
READERS = [*RUNTIMES.values(), "c-tf2.22", "go-tf2.22", "litert", "onnxruntime"]

TONE = np.sin(2 * np.pi * 440 * np.arange(43844) / 22050).astype("float32").reshape(1, -1, 1)
STEAM = [[(t - 369.983611) / 5.836047, (p * 101325 - 111421.319811) / 5917.954504] for t, p in
         ((360, 1.05), (370, 1.10), (380, 1.15))]  # fmt: skip


def ramp(size):
    return {"x": [np.arange(size) / size]}


def ones(ports):
    return {name: np.ones((1, 2), int) for name in ports}


def taxi(ports):
    words = {"payment_type": "Credit Card"}
    return {name: [[words.get(name, "x") if port["dtype"] == "string" else 1]] for name, port in ports.items()}


# By the start of a model's name.
INPUTS = {
    "half-plus-two": {"x": [[1], [2], [5]]},
    "counter": {"delta": 3.0},
    "rust-train": {"x": [2], "y": [4]},
    "tfjs": {"x": [3, 4]},
    "mlnet": ones,
    "tfx": taxi,
    "basic-pitch": {"audio": TONE},
    "tf2onnx": {"X": [1, 2]},
    "rust-addition": {"x": 2, "y:0": 40},
    "hand": ramp(42),
    "hls4ml": ramp(16),
    "idaes": {"x": STEAM},
    "hello-world/hello_world_float": {"x": [[1.0]]},
    "hello-world/hello_world_int8": {"x": [[-63]]},
    "person": None,
    "tract": "tract-tf2onnx/io.npz",
}
CHOICES = {"counter": Choice("incr_counter_by"), "tf2onnx-regression/checkpoint": Choice(fetches=["pred"])}


@pytest.fixture(scope="module")
def checked(models, tmp_path_factory):
    entries = [each for each in json.loads((models / "models.json").read_bytes()) if isinstance(each["observed"], dict)]
    requests = []
    for entry in entries:
        [inputs] = [inputs for start, inputs in INPUTS.items() if entry["name"].startswith(start)]
        if callable(inputs):
            inputs = inputs(next(iter(entry["signature"]["signatures"].values()))["inputs"])
        inputs = models / inputs if isinstance(inputs, str) else inputs
        choice = CHOICES.get(entry["name"], Choice())
        requests.append(Request(model=models / entry["path"], inputs=inputs, choice=choice, readers=READERS))
    out = tmp_path_factory.mktemp("report")
    results = run_checks(requests, Setup(settings=load_settings(), backend="local"), out)
    cells = [[cell for cell in results.cells if cell.case == id] for id in results.checks]
    return list(zip(entries, cells, strict=True)), results, out


def recorded_cells(entry, cells):
    for version, loaders in entry["observed"].items():
        readers = [RUNTIMES[version]] if version in RUNTIMES else ["litert", "onnxruntime"]
        for name, seen in loaders.items() if isinstance(loaders, dict) else ():
            for cell in cells:
                if cell.reader in readers and cell.loader in LOADERS.get(name, ()):
                    yield cell, seen


def test_each_loader_does_what_was_recorded(checked):
    models, _, out = checked
    compared = 0
    for entry, cells in models:
        pairs = list(recorded_cells(entry, cells))
        assert pairs, entry["name"]
        for cell, seen in pairs:
            wanted = ("match", "ran") if seen.get("runs") else ("run-error",) if seen["loads"] else ("load-error",)
            assert cell.verdict in wanted, (entry["name"], cell)
            made = dict(np.load(out / cell.outputs)) if cell.outputs else {}
            for name, output in seen.get("outputs", {}).items():
                values = output.get("values") or output["first8"]
                if cell.outputs and (len(made) == 1 or name in made):
                    array = made.get(name, next(iter(made.values()))).ravel()[: len(values)]
                    np.testing.assert_allclose(array, values, atol=1e-5, rtol=1e-5, err_msg=entry["name"])
                    compared += 1
    assert compared > 100


def test_c_and_go_do_what_a_session_does(checked):
    for entry, cells in checked[0]:
        sessions = [cell for cell in cells if cell.loader in ("Session", "import_graph_def", "import_meta_graph")]
        native = {cell.reader: cell.verdict for cell in cells if cell.reader.startswith(("c-", "go-"))}
        verdict = "match" if any(cell.outputs for cell in sessions) else "run-error"
        assert native == (dict.fromkeys(["c-tf2.22", "go-tf2.22"], verdict) if sessions else {}), entry["name"]


def test_every_failure_has_a_plain_reason(checked):
    assert [each.title for each in checked[1].findings.values() if not each.known] == []
