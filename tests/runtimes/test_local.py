import dataclasses
import subprocess
import sys

import msgspec
import psutil
import pytest

from sixways.errors import BrokenRuntime
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.recipe import make_recipe
from support.running import SIXWAYS, is_gone, wait_until

BUILD = """
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.prepare import prepared
with prepared(LocalLauncher(), load_catalogue(), ["litert"], 1, print) as (pool, infos):
    assert infos["litert"].status == "ready", infos
"""


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIXWAYS_CACHE", str(tmp_path / "my cache"))
    return tmp_path / "my cache"


def test_two_runs_at_once_finish_a_build_that_was_killed(empty_cache):
    killed = subprocess.Popen([sys.executable, "-c", BUILD])
    wait_until(lambda: list(empty_cache.glob("environments/*/bin")))
    killed.kill()
    killed.wait()
    assert not list(empty_cache.glob("*/*/.sixways-ready"))
    runs = [subprocess.Popen([sys.executable, "-c", BUILD]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]


def test_a_download_with_the_wrong_hash_is_refused_and_leaves_nothing(empty_cache, catalogue):
    recipe = make_recipe(catalogue["litert"], catalogue, "linux-64")
    lock = recipe.environment.lock
    forged = msgspec.structs.replace(lock, python=(msgspec.structs.replace(lock.python[-1], sha256=("0" * 64,)),))
    recipe = dataclasses.replace(recipe, environment=dataclasses.replace(recipe.environment, lock=forged))
    with pytest.raises(BrokenRuntime, match=r"(?i)hash mismatch"):
        LocalLauncher().build(recipe)
    assert not (empty_cache / recipe.environment.folder).exists()


def test_no_worker_outlives_a_killed_controller_even_when_stuck(pool, tmp_path):
    words = ["matrix", "--writer=py-tf2.15", "--reader=c-tf2.15", f"--out={tmp_path}"]
    controller = psutil.Popen([*SIXWAYS, *words], stderr=subprocess.PIPE, text=True)
    assert any("cells" in line for line in controller.stderr)
    for worker in controller.children():
        worker.suspend()
    started = controller.children(recursive=True)
    controller.kill()
    controller.communicate()
    assert len(started) >= 2
    wait_until(lambda: all(map(is_gone, started)), 10)
