"""The reader on Rust's tensorflow crate, and the Rust snippet. Their builds run clippy, and the reader's rustfmt."""

import json
import os
import subprocess

import msgspec
import numpy as np
import pytest

from sixways.artifacts.description import Description
from sixways.artifacts.model import Choice, Model
from sixways.artifacts.recognise import open_model
from sixways.cases.drawing import draw_cases
from sixways.checking.snippets import snippet
from sixways.checking.snippets.literals import DTYPES
from sixways.folders import IMAGES
from sixways.runtimes.client import StepFailed
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.pool import Place
from sixways.runtimes.protocol import Loaded, Ran, write_tensor
from sixways.runtimes.recipe import make_recipe
from support.compiling import printed_values
from support.echo import write_echo
from support.running import plan, run_jobs

RUST = "rust-tf2.22"
LOADERS = {"savedmodel": "SavedModelBundle", "graphdef": "import_graph_def"}
SAVED = {"format": "savedmodel", "loader": LOADERS["savedmodel"], "tags": ["serve"], "signature": "serving_default"}
HOSTILE = "a\"b'c\\d\n*/ /* {} {{ x }} é😀\x017\u202e\\"
BUILD = 'set -eu; source "$1/libtensorflow/flags.sh"; source "$1/rust/cargo.sh"; complete_lock; build_binary snippet .'


@pytest.fixture(scope="module")
def recipe(fleet, catalogue):
    fleet.ready(RUST)
    assert fleet.infos[RUST].status != "broken", fleet.infos[RUST].problem
    return make_recipe(catalogue[RUST], catalogue, "linux-64")


@pytest.fixture
def echo(tmp_path):
    write_echo(tmp_path / "echo", DTYPES)
    return tmp_path / "echo"


@pytest.fixture
def call(fleet, recipe):
    def call(path, arrays, outputs=()):
        def step(worker):
            worker.ask("load", Loaded, path=str(path), inputs=list(arrays), outputs=list(outputs), **SAVED)
            inputs = [write_tensor(*each, worker.scratch / f"in-{at}") for at, each in enumerate(arrays.items())]
            return [worker.collect(each) for each in worker.ask("run", Ran, inputs=inputs).outputs]

        return fleet.pool.run(Place(RUST), step)

    return call


@pytest.fixture
def build(recipe, tmp_path):
    """Builds a main.rs with the reader's own lock and cache."""

    def build(code, edit=lambda text: text):
        (tmp_path / "src").mkdir()
        (tmp_path / "src/main.rs").write_text(code, encoding="ascii")
        for name in "Cargo.toml", "Cargo.lock":
            (tmp_path / name).write_text(edit((IMAGES / "rust" / name).read_text().replace("worker", "snippet")))
        root = LocalLauncher().root
        variables = {**os.environ, **recipe.build_variables(root), "DOWNLOADS": str(root / "downloads")}
        command = ["bash", "-c", f"{BUILD}; ./snippet", "build", IMAGES]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return build


def test_generated_cases_match(fleet, recipe):
    drawn = draw_cases(0)
    cases = [next(case for case in drawn if case.family == family) for family in ("dense", "conv", "rnn")]
    fleet.ready("py-tf2.22")
    jobs = plan(fleet.pool, cases, ["py-tf2.22"], [RUST], list(LOADERS), ["model.export", "freeze"])
    cells = [cell for cell in run_jobs(fleet.pool, jobs) if cell.reader]
    assert {(cell.format, cell.verdict, cell.message) for cell in cells} == {(each, "match", "") for each in LOADERS}
    assert len({cell.case for cell in cells}) == len(cases)


@pytest.mark.parametrize("shape", [(), (2, 0), (2, 3)])
def test_every_dtype_comes_back(call, echo, shape):
    arrays = {each: np.ones(shape, each) for each in DTYPES if each != "string"}
    arrays["string"] = np.full(shape, "a\0é".encode() * 9, object)
    for name, got in zip(sorted(arrays), call(echo, arrays), strict=True):
        np.testing.assert_array_equal(got, arrays[name], strict=True)


def test_two_names_may_be_one_tensor(call, echo):
    seven = np.array(7, "int8")
    assert call(echo, {"in_int8:0": seven, "in_int8": seven}, ["out_int8:0", "out_int8"]) == [7, 7]


def test_a_string_that_is_not_text_is_the_crates_limit(call, echo):
    with pytest.raises(StepFailed, match="crate holds a string tensor as UTF-8"):
        call(echo, {"in_string": np.array(b"\xff", object)}, ["out_string"])


def test_each_fault_has_its_owner(recipe, echo, tmp_path):
    load = {"command": "load", "path": str(echo), **SAVED}
    (tmp_path / "three").write_bytes(b"abc")
    short = {"name": "in_int32", "dtype": "int32", "shape": [], "file": "three"}
    steps = [
        ({"command": "run", "inputs": []}, "worker"),
        ({"command": "dance"}, "worker"),
        ({**load, "path": "absent"}, "worker"),
        ({**load, "tags": ["other"]}, "runtime"),
        ({**load, "signature": "other"}, "runtime"),
        ({**load, "inputs": [], "outputs": ["absent:0"]}, "runtime"),
        ({**load, "inputs": [], "outputs": ["out_int32:1"]}, "runtime"),
        ({**load, "inputs": ["in_int32"], "outputs": ["out_int32"]}, None),
        ({"command": "run", "inputs": []}, "worker"),
        ({"command": "run", "inputs": [short]}, "worker"),
        ({"command": "run", "inputs": [{**short, "dtype": "int8", "shape": [3]}]}, "runtime"),
    ]
    lines = "".join(json.dumps({"id": id, **request}) + "\n" for id, (request, _) in enumerate(steps)) + "{\n"
    command = recipe.command(LocalLauncher().root)
    done = subprocess.run(command, input=lines, cwd=tmp_path, capture_output=True, text=True, check=True)
    replies = [(reply["id"], reply.get("fault")) for reply in map(json.loads, done.stdout.splitlines())]
    assert replies == [*enumerate(fault for _, fault in steps), (None, "worker")]


def test_the_snippet_prints_the_known_answer(build, models):
    with open_model(models / "tf2onnx-regression/frozen.pb") as model:
        done = build(snippet(model, model.choose(Choice()), {}, "rust", LOADERS["graphdef"], {}).code)
    assert done.returncode == 0, done.stderr
    assert float(printed_values(done.stdout)["pred:0"][0]) == pytest.approx(1.263487, abs=1e-5)


def test_the_snippet_has_every_dtype_and_keeps_names_as_text(build, tmp_path):
    path = tmp_path / HOSTILE.replace("/", "")
    signature = write_echo(path, DTYPES, [HOSTILE, "serve"], HOSTILE, HOSTILE)
    unstated = msgspec.structs.replace(signature.outputs[0], dtype="")
    signature = msgspec.structs.replace(signature, outputs=(unstated, *signature.outputs[1:]))
    description = Description(path=str(path), format="savedmodel")
    model = Model(description=description, files={}, entry="", shown=str(path), choose=None, words=[HOSTILE.encode()])
    done = build(snippet(model, signature, {}, "rust", LOADERS["savedmodel"], {}).code)
    ones = {"bool": "true", "complex64": "1+0i", "complex128": "1+0i", "string": HOSTILE}
    assert done.stdout == "".join(f"{HOSTILE}{name}: {ones.get(name, 1)}\n" for name in DTYPES), done.stderr


def test_a_wrong_checksum_stops_the_build(build):
    done = build("fn main() {}", lambda text: text.replace('checksum = "', 'checksum = "0', 1))
    assert done.returncode
    assert "checksum" in done.stderr
