import re

import pytest

from sixways.folders import IMAGES
from sixways.runtimes.locks import PLATFORMS, read_lock
from sixways.runtimes.recipe import make_recipe, unsupported
from support.running import pinned_runtimes


def test_every_runtime_has_a_current_lock_and_no_lock_is_left_over(catalogue):
    used = set()

    def shipped(path, wanted):
        used.add(path)
        lock = read_lock(path, wanted)
        assert lock, f"run `sixways runtimes lock` for {path.stem}"
        hashes = [each.sha256 for each in lock.conda] + [value for each in lock.python for value in each.sha256]
        assert all(re.fullmatch("[0-9a-f]{64}", value) for value in hashes)
        assert "://" not in path.read_text()
        assert len({each.name for each in lock.python} & {"tensorflow", "tensorflow-cpu"}) < 2
        return lock

    for runtime in catalogue.values():
        for platform in PLATFORMS:
            if not runtime.floating and not unsupported(runtime, catalogue, platform):
                make_recipe(runtime, catalogue, platform, shipped)
    assert used == set((IMAGES / "locks").glob("*/*.json"))


@pytest.mark.parametrize("id", pinned_runtimes(r".*\d\.\d+"))
def test_runtimes_report_the_versions_in_their_name(pool, id):
    for short, version in re.findall(r"(tf|keras|tflite-)([\d.]+)", id):
        package = {"tf": "tensorflow", "tflite-": "tflite_runtime"}.get(short, short)
        assert pool.greet(id).versions[package].startswith(version + ".")
