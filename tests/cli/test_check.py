import json
import shutil

import jsonschema
import pytest

import sixways as api
from support.running import sixways, stored
from test_results_schema import PUBLISHED


def test_the_command_answers_and_leaves_the_users_files_alone(models, tmp_path):
    model = shutil.copyfile(models / "rust-addition/model.pb", tmp_path / "<b>it's.pb")
    (tmp_path / "out/checked").mkdir(parents=True)
    (tmp_path / "out/checked/mine.npz").write_text("mine")
    for reader in ("c-tf2.22", "go-tf2.22"):
        done = sixways("check", model, "--reader", reader, "--out", tmp_path / "out")
        assert done.returncode == 0, done.stderr
    assert "package main" in done.stdout
    assert "output z:0: operation 'z', index 0" in done.stdout
    assert "Passed: It runs and agrees in 2 of 2 readers." in done.stdout
    assert model.read_bytes() == (models / "rust-addition/model.pb").read_bytes()
    assert (tmp_path / "out/checked/mine.npz").exists()
    assert not list((tmp_path / "out").rglob("*c-tf2.22*"))
    assert "<b>it" not in (tmp_path / "out/index.html").read_text()
    jsonschema.validate(stored(tmp_path / "out"), json.loads(PUBLISHED.read_bytes()))
    assert sixways("diff", tmp_path / "out", tmp_path / "out").returncode == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["gpd-lambda-json/model_pol.json"], "--trust"),
        (["counter"], "--signature"),
        (["README.md"], "README.md"),
        (["rust-addition/model.pb", "--reader", "nope"], "No reader matches 'nope'"),
        (["rust-addition/model.pb", "--inputs", "tract-tf2onnx/io.npz"], "has the keys 'input', 'output'"),
        (["rust-addition/model.pb", "--expected", "tract-tf2onnx/io.npz"], "--expected needs"),
        (["rust-addition/model.pb", "--loader", "Sesion"], "No loader matches 'Sesion'"),
    ],
)
def test_bad_input_is_one_line_and_builds_nothing(models, tmp_path, words, said):
    done = sixways("check", *words, "--out", tmp_path / "out", cwd=models, SIXWAYS_CACHE=str(tmp_path / "cache"))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert said in done.stderr
    assert not (tmp_path / "cache/environments").exists()


def test_code_in_a_model_runs_only_when_trusted(made):
    with pytest.raises(api.BadInput, match="Lambda"):
        api.check(made / "lambda.h5", readers="py-tf2.15")
    result = api.check(
        made / "lambda.h5", readers="py-tf2.15", trust=True, inputs={"x": [[1, 2]]}, expected={"y": [[2, 5]]}
    )
    assert not result
    with pytest.raises(AssertionError, match="differs by 1"):
        result.require()
