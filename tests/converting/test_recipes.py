"""The recipes of docs/convert.md, run as they stand."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from sixways.artifacts.recognise import open_model
from support.running import need, run_page

pytestmark = pytest.mark.slow

SAMPLES = np.random.default_rng(0).uniform(-1, 1, (50, 4)).astype("float32")


@pytest.fixture(scope="module")
def cooked(made, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    shutil.copytree(made / "dense", folder / "new_model")
    shutil.copyfile(made / "hard-sigmoid.h5", folder / "keras2.h5")
    np.savez(folder / "samples.npz", x=SAMPLES)
    assert all("Proof" in printed for printed in run_page("convert.md", folder))
    return folder


def test_each_result_is_what_its_recipe_says(cooked):
    formats = {
        "old_model": "savedmodel", "keras3.keras": "keras-zip", "keras2-again.h5": "keras-h5", "frozen.pb": "graphdef",
        "wrapped": "savedmodel", "model.tflite": "tflite", "model.onnx": "onnx", "head.pb": "graphdef",
    }  # fmt: skip
    for name, format in formats.items():
        with open_model(cooked / name) as model:
            assert model.description.format == format
            assert model.description.precision == ("int8" if format == "tflite" else "float32")


def test_a_part_has_no_weights_from_before_the_cut(cooked):
    weights, part = load_file(cooked / "weights.safetensors"), (cooked / "head.pb").read_bytes()
    assert {name for name, array in weights.items() if name.endswith("kernel") and array.tobytes() in part} == {
        "y/kernel"
    }
    assert json.loads((cooked / "weights.json").read_bytes())["y/kernel"]["axes"] == ["in", "out"]


def test_a_tensor_comes_back_and_is_read_in_cpp(cooked, fleet):
    assert np.load(cooked / "tensor.npy").tobytes() == SAMPLES.tobytes()
    fleet.ready("py-tf2.15")
    [wheel] = (fleet.pool.launcher.root / fleet.recipe("py-tf2.15").environment.folder).glob(
        "lib/python3.10/*/tensorflow"
    )
    source = Path(__file__).parents[2] / "examples/read_tensor.cc"
    flags = [
        "-std=c++17",
        "-Wall",
        "-Werror",
        "-isystem",
        wheel / "include",
        f"-Wl,-rpath,{wheel}",
        "-o",
        "read_tensor",
    ]
    subprocess.run(
        [need(shutil.which("g++"), "g++"), source, wheel / "libtensorflow_framework.so.2", *flags],
        cwd=cooked,
        check=True,
    )
    printed = subprocess.run([cooked / "read_tensor", "tensor.pb"], cwd=cooked, capture_output=True, text=True).stdout
    assert "type: float shape: [50,4]" in printed
    assert f"{SAMPLES[0, 0]:.5f}"[:-1] in printed
