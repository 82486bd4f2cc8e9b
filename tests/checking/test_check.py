"""One run checks many small models, since starting the readers takes longest."""

import numpy as np
import pytest

from sixways.artifacts.model import Choice
from sixways.checking.baseline import Tolerance
from sixways.checking.request import Request
from sixways.checking.run import run_checks
from sixways.checking.setup import Setup
from sixways.settings import load_settings

BOTH = ["py-tf2.15", "c-tf2.22"]
KERAS = ["py-tf2.15", "py-tf2.22"]
ALONE = ["py-tf2.15"]
ASKED = {
    "dense": ("dense", {"readers": BOTH}),
    "alone": ("dense", {"readers": ALONE}),
    "too old": ("dense", {"readers": ["c-tf2.8"]}),
    "no loader": ("dense.h5", {"readers": ["go-tf2.22"]}),
    "tflite": ("dense", {"other": "dense.tflite", "readers": ["litert"]}),
    "int8": ("dense.h5", {"other": "dense-int8.tflite", "readers": ["litert"]}),
    "frozen": ("dense", {"other": "dense.pb", "readers": ["c-tf2.22"]}),
    "retrained": ("retrained.h5", {"other": "dense-int8.tflite", "readers": ["litert"]}),
    "other inputs": ("dense.h5", {"other": "dicts.h5", "readers": ALONE}),
    "slope": ("hard-sigmoid.h5", {"readers": KERAS}),
    "slope in tf_keras": ("hard-sigmoid.h5", {"readers": KERAS, "loaders": ["tf_keras"]}),
    "slope allowed": ("hard-sigmoid.h5", {"readers": KERAS, "tolerance": Tolerance(1, 0)}),
    "right": ("total", {"inputs": {"x": 2}, "expected": {"y": 2.0}, "readers": ["c-tf2.22"]}),
    "wrong": ("total", {"inputs": {"x": 2}, "expected": {"y": 2.01}, "readers": ["c-tf2.22"]}),
    "own loss": ("own-loss.h5", {"readers": KERAS}),
    "torch": ("lstm.h5", {"readers": ["torch"]}),
    "arm": ("dense.tflite", {"readers": ["litert-arm64"]}),
    "rust": ("dense", {"readers": ["rust-tf2.22"]}),
    "dicts": ("dicts.h5", {"readers": KERAS}),
    **{
        name: (name, {"readers": BOTH}) for name in ("words", "total", "noisy", "dead", "log", "wide", "picky", "image")
    },
}


@pytest.fixture(scope="module")
def asked(made, models, tmp_path_factory):
    requests = [
        Request(model=made / path, **{key: made / each if key == "other" else each for key, each in options.items()})
        for path, options in ASKED.values()
    ]
    example = Choice("regress_x_to_y")
    requests.append(Request(model=models / "half-plus-two-tf1", choice=example, readers=["c-tf2.22"]))
    out = tmp_path_factory.mktemp("report")
    results = run_checks(requests, Setup(settings=load_settings(), backend="local"), out)
    ids = iter(results.checks)
    last = {
        name: [next(ids) for _ in range(1 + bool(each.other))][-1]
        for name, each in zip([*ASKED, "example"], requests, strict=True)
    }

    def asked(name):
        return results.checks[last[name]], [cell for cell in results.cells if cell.case == last[name]]

    asked.out = out
    return asked


def verdicts(cells):
    return sorted(cell.verdict for cell in cells)


@pytest.mark.parametrize("name", ["dense", "dicts", "words", "total", "noisy", "log", "wide", "image", "example"])
def test_readers_agree_on_generated_inputs(asked, name):
    checked, cells = asked(name)
    assert checked.passed
    assert {cell.verdict for cell in cells if not cell.reference} == {"match"}
    assert [cell.verdict for cell in cells if cell.reference] == ["ran"]
    assert all(cell.load_seconds > 0 and cell.warm_call_seconds > 0 for cell in cells)


def test_the_reference_is_the_writers_version_and_each_reader_has_a_snippet(asked):
    checked, _ = asked("dense")
    assert "py-tf2.15" in checked.reference
    assert {reader for each in checked.snippets for reader in each.readers} == set(BOTH)
    assert all((asked.out / each.path).read_text() == each.code for each in checked.snippets)


def test_one_reader_alone_is_not_agreement(asked):
    checked, cells = asked("alone")
    assert checked.passed
    assert verdicts(cells) == ["ran"] * 3


def test_constant_outputs_are_not_agreement(asked):
    checked, cells = asked("dead")
    assert set(verdicts(cells)) == {"ran"}
    assert "Give --inputs" in str(checked.answer)


def test_inputs_that_no_reader_takes_are_no_failure_of_theirs(asked):
    checked, cells = asked("picky")
    assert not checked.passed
    assert set(verdicts(cells)) == {"no-reference"}


def test_a_random_output_is_named(asked):
    assert asked("noisy")[0].answer["Notes"][-1].endswith("shape and dtype alone: noisy.")


def test_generated_inputs_keep_the_reference_finite(asked):
    assert np.isfinite(np.load(asked.out / asked("log")[1][0].outputs)["y"]).all()


def test_a_required_reader_that_fails_is_explained(asked):
    checked, _ = asked("too old")
    assert not checked.passed
    assert "The graph has ops or attributes that the reader lacks" in checked.answer["Fails in"][0]
    assert "--for c-tf2.8 -o converted`" in checked.answer["Fails in"][0]
    checked, _ = asked("no loader")
    assert not checked.passed
    assert "go-tf2.22: no loader for keras-h5" in checked.answer["Cannot be read by"][0]


def test_other_numbers_fail_unless_their_loader_or_size_is_excused(asked):
    checked, cells = asked("slope")
    assert not checked.passed
    assert [(cell.reader, cell.loader, cell.finding) for cell in cells if cell.verdict == "mismatch"] == [
        ("py-tf2.22", "load_model", "hard-sigmoid")
    ]
    assert asked("slope in tf_keras")[0].works == KERAS
    assert asked("slope allowed")[0].passed


def test_a_loss_that_keras_cannot_find_does_not_stop_the_check(asked):
    checked, cells = asked("own loss")
    assert checked.passed
    assert {cell.loader for cell in cells if cell.outputs and cell.reader == "py-tf2.15"} == {"compile=False"}


@pytest.mark.parametrize(("name", "reader"), [("torch", "torch"), ("arm", "litert-arm64"), ("rust", "rust-tf2.22")])
def test_the_other_readers_take_part(asked, name, reader):
    checked, cells = asked(name)
    assert checked.passed
    assert {cell.verdict for cell in cells if cell.reader == reader} == {"match"}
    assert "On Android" in checked.answer


def test_expected_outputs_are_the_reference(asked):
    assert [(asked(name)[0].passed, verdicts(asked(name)[1])) for name in ("right", "wrong")] == [
        (True, ["match"]),
        (False, ["mismatch"]),
    ]


@pytest.mark.parametrize(
    ("name", "same"),
    [("tflite", True), ("int8", True), ("frozen", True), ("retrained", False), ("other inputs", False)],
)
def test_two_files(asked, name, same):
    checked, _ = asked(name)
    assert checked.passed == same
    assert checked.headline.startswith("It is the same model" if same else "It is not the same model")
