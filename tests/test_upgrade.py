"""A team's upgrade: docs/upgrade.md on its example project, and what the page says beside its commands."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sixways as api
from sixways.checking.snippets import Snippet
from sixways.runtimes.overlays import gathered
from support.compiling import printed_values, run_compiled, run_script
from support.running import DENSE, case_file, run_page, sixways, stored

EXAMPLE = Path(__file__).parents[1] / "examples/upgrade"


@pytest.fixture(scope="module")
def trained(catalogue, tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("upgrade") / "project")
    run_script(catalogue, "py-tf2.15", folder / "train.py", folder)
    return folder


@pytest.mark.slow
def test_the_walk_through_ends_with_an_unchanged_go_caller(trained, catalogue, tmp_path):
    project = shutil.copytree(trained, tmp_path / "project")
    printed = run_page("upgrade.md", project)
    assert "FAILED  models/tagger.h5" in printed[0]
    assert "passed  models/ranker.h5" in printed[0]
    assert "only if --loader names it" in printed[0]
    assert "go-tf2.15: savedmodel/model.export\n" in printed[4]
    assert "changed from StatefulPartitionedCall:0 to StatefulPartitionedCall_1:0" in printed[6]

    # The last command wrote a caller for the old model.
    [code] = [
        each["code"]
        for each in stored(project / "reports/check")["checks"]["ranker"]["snippets"]
        if each["language"] == "go"
    ]
    shutil.rmtree(project / "serving/ranker")
    (project / "export/ranker").rename(project / "serving/ranker")
    values = printed_values(run_compiled(catalogue, "go-tf2.15", Snippet("go", "main.go", code), project))
    old = api.check(
        trained / "serving/ranker",
        inputs={"x": np.ones((1, 8))},
        expected={"score": [list(map(float, values["score"]))]},
        readers="c-tf2.15",
        rtol=1e-4,
    )
    assert old.ok, old


@pytest.mark.slow
def test_missing_code_is_no_incompatibility(trained, tmp_path):
    (tmp_path / "needy.py").write_text("import no_such_package\nclass Gain: pass\n")
    for imports, said in (
        ([], "Missing code: Gain"),
        ([str(tmp_path / "needy.py")], "needs the module no_such_package"),
    ):
        result = api.check(trained / "models/ranker.h5", readers="py-tf2.22", imports=imports)
        assert not result
        assert {cell.verdict for cell in result.cells} == {"no-reference"}
        assert said in repr(result)


def test_a_package_from_git_brings_its_dependencies(trained, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "own-layers"\nversion = "1"\ndependencies = ["toolz", "tensorflow"]\n'
    )
    (tmp_path / "own_layers.py").write_text((EXAMPLE / "own_layers.py").read_text() + "import toolz\n")
    git = "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm layers"
    subprocess.run(git, shell=True, cwd=tmp_path, check=True)
    with gathered([(".", tmp_path)], []) as one, gathered([(f"git+file://{tmp_path}", tmp_path)], []) as other:
        assert one.added.content == other.added.content
    assert sorted(each.name for each in tmp_path.iterdir()) == [".git", "own_layers.py", "pyproject.toml"]
    result = api.check(trained / "models/ranker.h5", readers="py-tf2.15", imports="own_layers", packages=str(tmp_path))
    assert result.ok, result
    installed = {pin.partition("==")[0] for pin in result.results.runtimes["py-tf2.15"].requirements}
    assert installed & {"toolz", "tensorflow"} == {"toolz"}


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('reeders = ["litert"]', "unknown field `reeders`. Did you mean `readers`?"),
        ('models = [{ path = "m", singature = "x" }]', "Did you mean `signature`?"),
        ('models = ["none/*"]', "'none/*', which matches nothing"),
        ("", "Name a MODEL"),
    ],
)
def test_a_mistyped_table_is_named(tmp_path, table, said):
    (tmp_path / "pyproject.toml").write_text(f"[tool.sixways]\n{table}\n")
    done = sixways("check", cwd=tmp_path)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


def test_models_that_cannot_be_opened_fail_in_the_one_report(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.sixways]\nmodels = ["*.h5"]\n')
    for name in ("a.h5", "b.h5"):
        (tmp_path / name).touch()
    assert sixways("check", cwd=tmp_path).returncode == 1
    assert ["empty" in each["headline"] for each in stored(tmp_path / "reports/check")["checks"].values()] == [
        True,
        True,
    ]


@pytest.mark.slow
def test_a_baseline_catches_a_planted_saving_bug_and_nothing_else(fleet, tmp_path):
    fleet.ready("py-tf2.22")
    [keras] = (fleet.pool.launcher.root / fleet.recipe("py-tf2.22").environment.folder).glob("lib/python3.12/*/keras")
    shutil.copytree(keras, tmp_path / "keras")
    command = [
        "matrix",
        "--baseline=py-tf2.22",
        "--with=keras",
        "--case",
        case_file(tmp_path, DENSE),
        "--format=keras-zip",
    ]
    untouched = sixways(*command, "--no-shrink", cwd=tmp_path)
    assert untouched.returncode == 0, untouched.stdout + untouched.stderr
    assert "load-error" in untouched.stdout  # tf_keras, which fails on both

    dense = tmp_path / "keras/src/layers/core/dense.py"
    dense.write_text(dense.read_text().replace("activations.serialize(self.activation)", '"linear"'))
    assert sixways(*command, "--no-shrink", cwd=tmp_path).returncode == 1
    new = [cell for cell in stored(tmp_path / "reports")["cells"] if cell["finding"] and not cell.get("expected")]
    assert {(cell["writer"], cell["verdict"]) for cell in new} == {("py-tf2.22-with", "mismatch")}
