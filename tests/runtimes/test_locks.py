import re

from sixways.folders import IMAGES
from sixways.runtimes.locks import read_lock
from sixways.runtimes.recipe import make_recipe, shipped_lock


def test_every_runtime_has_a_current_lock_and_no_lock_is_left_over(catalogue):
    used = set()

    def shipped(name, wanted):
        used.add(shipped_lock(name, wanted))
        lock = read_lock(shipped_lock(name, wanted), wanted)
        assert lock, f"run `sixways runtimes lock` for {name}"
        hashes = [each.sha256 for each in lock.conda] + [value for each in lock.python for value in each.sha256]
        assert all(re.fullmatch("[0-9a-f]{64}", value) for value in hashes)
        assert "://" not in shipped_lock(name, wanted).read_text()
        return lock

    for runtime in catalogue.values():
        make_recipe(runtime, catalogue, "linux-64", shipped)
    assert used == set((IMAGES / "locks").glob("*/*.json"))


def test_runtimes_report_the_version_in_their_name(pool, catalogue):
    for id in catalogue:
        if named := re.search(r"-tf([\d.]+)", id):
            assert pool.greet(id).versions["tensorflow"].startswith(named[1] + ".")
