"""Runtimes outside the catalogue, and platforms that lack some."""

import platform

import pytest

from sixways.errors import BadInput
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.prepare import prepared
from sixways.settings import load_settings
from support.running import DENSE, case_file, sixways, stored

PROJECT = """
[tool.sixways.runtimes.app]
python = "3.12"
packages = ["ai-edge-litert==2.4.1", "numpy==2.1.3"]

[tool.sixways.runtimes.half-installed]
python = "3.12"
packages = ["ai-edge-litert==2.4.1", "numpy==2.1.3"]
exact = true
without = ["numpy"]
"""


def run(folder, *words):
    done = sixways("matrix", "--case", case_file(folder, DENSE), "--writer=py-tf2.8", *words, cwd=folder)
    return done, stored(folder / "reports")


def test_an_interpreter_outside_the_catalogue_is_built_on_demand(tmp_path):
    done, results = run(tmp_path, "--reader=tflite-2.13", "--no-shrink")
    assert "match" in {cell["verdict"] for cell in results["cells"]}, done.stdout
    assert results["runtimes"]["tflite-2.13"]["versions"]["tflite_runtime"] == "2.13.0"


@pytest.mark.slow
def test_a_release_outside_the_catalogue_is_built_on_demand(tmp_path):
    done, results = run(tmp_path, "--reader=py-tf2.11", "--reader=c-tf2.11", "--format=metagraph")
    assert done.returncode == 0, done.stdout
    assert {(cell["reader"], cell["verdict"]) for cell in results["cells"]} == {
        ("py-tf2.11", "match"),
        ("c-tf2.11", "match"),
    }
    assert results["runtimes"]["c-tf2.11"]["versions"]["tensorflow"] == "2.11.1"


def test_a_project_declares_locks_and_removes_its_own_runtime(fleet, tmp_path):
    assert fleet.ready("litert")
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    assert sixways("runtimes", "lock", "app", cwd=tmp_path).returncode == 0
    assert (tmp_path / "sixways-locks/linux-64/app.json").is_file()

    done, results = run(tmp_path, "--reader=app", "--reader=half-installed")
    assert done.returncode == 3
    assert results["runtimes"]["app"]["versions"]["numpy"] == "2.1.3"
    assert "numpy" in results["runtimes"]["half-installed"]["problem"]
    assert ("app", "match") in {(cell["reader"], cell["verdict"]) for cell in results["cells"]}

    def listed():
        lines = sixways("runtimes", "list", cwd=tmp_path).stdout.splitlines()
        return {line.split()[0]: " ".join(line.split()[1:]) for line in lines}

    assert listed()["app"].startswith("reader built 0.")
    assert "environments/app-" in sixways("runtimes", "remove", "app", "half-installed", cwd=tmp_path).stdout
    after = listed()
    assert (after["app"], after["litert"][:12]) == ("reader not built", "reader built")


@pytest.mark.slow
def test_a_floating_runtime_that_cannot_import_is_news_and_no_fault(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.sixways.runtimes.today]\npython = "3.12"\nfloating = true\n'
        'packages = ["tensorflow-cpu==2.22.1", "numpy==2.6.0"]\n'
    )
    done, results = run(tmp_path, "--reader=today", "--reader=c-tf2.8", "--format=metagraph")
    sixways("runtimes", "remove", "today", cwd=tmp_path)
    assert (done.returncode, results["runtimes"]["today"]["status"]) == (0, "unusable")
    assert "numpy 2.6.0" in done.stdout
    assert {cell["reader"] for cell in results["cells"]} == {"c-tf2.8"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[tool.sixways]\nbase_image = 'x'", "base_image"),
        ("[tool.sixways.runtimes.a]\npython = '3.11'\npackage = ['x']", "`package`"),
        ("[tool.sixways.runtimes.a]\npython = 3.10\npackages = ['x']", "python"),
        ("[tool.sixways.runtimes.a]\npackages = ['x']", "`python`"),
        ("[tool.sixways.runtimes.a]\npython = '3.11'\npackages = ['--index-url=x']", "package name"),
        ("[tool.sixways.runtimes.a]\nbase = 'nothing'", "`base`"),
        ("[tool.sixways.runtimes.a]\nbase = 'litert'\nworker = '../x'", "`worker`"),
        ("[tool.sixways.runtimes.'../a']\nbase = 'litert'", "an id"),
        ("[tool.sixways.runtimes.tf2.11]\nbase = 'litert'", '"tf2.11"'),
        ("[tool.sixways.runtimes.litert]\nbase = 'litert'", "choose another"),
        ("[tool.sixways", "pyproject.toml"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, text, said):
    (tmp_path / "pyproject.toml").write_text(text)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput) as error:
        load_catalogue(load_settings())
    assert said in str(error.value)


def test_a_runtime_with_no_build_for_the_platform_is_skipped_by_name(catalogue):
    launcher = LocalLauncher()
    launcher.platform = "osx-arm64"
    with prepared(launcher, catalogue, ["py-tf1.15", "go-tf2.22"], 1, print) as (_, infos):
        assert {info.status for info in infos.values()} == {"skipped"}
        assert "--backend docker" in infos["go-tf2.22"].problem


def test_a_platform_that_no_lock_serves_gets_the_remedy(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(BadInput, match=r"riscv64.*--backend docker"):
        LocalLauncher()
