"""The cache saves time, and never changes a verdict."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing

import msgspec
import pytest

from sixways.matrix.cache import Cache
from sixways.matrix.cells import blank
from sixways.matrix.execute import Executor
from sixways.matrix.shelf import Shelf
from sixways.runtimes.catalogue import Added
from sixways.runtimes.protocol import Loader, Route
from sixways.runtimes.recipe import make_recipe
from support.running import DENSE, SIXWAYS, plan, run_jobs, stored, verdicts, wait_until

FORMATS = ["graphdef", "savedmodel", "metagraph", "tensorproto"]


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("SIXWAYS_VERDICT_CACHE", str(tmp_path / "verdicts"))
    monkeypatch.delenv("SIXWAYS_NO_CACHE")
    return tmp_path / "verdicts"


@pytest.fixture
def run(fleet, monkeypatch):
    """The verdicts, and the runtimes that were asked anything."""
    pool, plain = fleet.pool, fleet.pool.run

    def run(*readers):
        assert all(map(fleet.ready, ["py-tf2.15", *readers]))
        asked = set()
        monkeypatch.setattr(pool, "run", lambda place, *more: asked.add(place.runtime) or plain(place, *more))
        with closing(Cache(pool.recipes, "local", 100)) as cache:
            cells = run_jobs(pool, plan(pool, [DENSE], ["py-tf2.15"], readers, FORMATS), Executor(pool, cache))
        assert not asked or not all(cell.cached for cell in cells)
        return {cell.key: (cell.verdict, cell.finding, cell.max_abs_error) for cell in cells}, asked

    return run


def test_a_rerun_asks_nothing_and_a_new_reader_costs_only_its_own_cells(run, file):
    first, _ = run("c-tf2.8")
    assert {verdict for verdict, *_ in first.values()} == {"match", "load-error"}
    assert run("c-tf2.8") == (first, set())
    both, asked = run("c-tf2.8", "c-tf2.15")
    assert asked == {"c-tf2.15"}
    file.unlink()
    assert run("c-tf2.8", "c-tf2.15")[0] == both


@pytest.mark.parametrize("damage", ["entries", "file"])
def test_a_damaged_cache_costs_only_time(run, file, damage):
    first, _ = run("c-tf2.15")
    if damage == "file":
        file.write_bytes(b"x" * 5000 + file.read_bytes()[5000:])
    else:
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("update entries set value = cast(substr(value, 1, length(value) - 1) || 'x' as blob)")
    assert run("c-tf2.15") == (first, {"py-tf2.15", "c-tf2.15"})
    assert run("c-tf2.15") == (first, set())


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"verdict": "load-error"}, True),
        ({"verdict": "timeout"}, False),
        ({"verdict": "broken-runtime"}, False),
        ({"verdict": "crash", "message": "The process was ended by SIGKILL"}, False),
        ({"verdict": "mismatch", "repeat": "varies"}, False),
    ],
)
def test_what_may_pass_is_not_kept_and_an_overlay_has_its_own(catalogue, change, kept):
    def cache(content):
        runtime = msgspec.structs.replace(catalogue["py-tf2.15"], added=Added((), "anywhere", content))
        return closing(Cache({"w": make_recipe(runtime, catalogue, "linux-64")}, "local", 1))

    with cache("one") as one, cache("other") as other:
        one.keep_cell(msgspec.structs.replace(blank(DENSE.id, "w", Route("f", "r"), "w", Loader("f", "l")), **change))
        assert [bool(each.cell(DENSE, "w", "f", "r", "l", reader="w")) for each in (one, other)] == [kept, False]


def test_the_size_limit_holds_and_what_was_used_last_stays(file):
    with closing(Shelf(file, 1_000_000)) as shelf:
        for number in range(100):
            shelf.put(str(number), os.urandom(50_000))
            assert shelf.get("0")
        assert (bool(shelf.get("1")), bool(shelf.get("99"))) == (False, True)
    assert sum(each.stat().st_size for each in file.parent.iterdir()) <= 1_000_000


def test_two_runs_at_once_go_on_from_where_a_killed_one_stopped(fleet, file, tmp_path):
    command = [
        *SIXWAYS,
        "matrix",
        "--writer=py-tf2.15",
        "--reader=c-tf2.15",
        "--format=graphdef",
        "--jobs=1",
        "--no-shrink",
    ]

    def kept():
        with closing(sqlite3.connect(file)) as database:
            return database.execute("select count(*) from entries").fetchone()[0]

    killed = subprocess.Popen(command, cwd=tmp_path)
    wait_until(lambda: file.with_name("verdicts-wal").exists() and time.sleep(0.2) is None and kept() > 12)
    killed.kill()
    killed.wait()
    runs = [subprocess.Popen([*command, f"--out={name}"], cwd=tmp_path) for name in "ab"]
    assert [each.wait() in (0, 1) for each in runs] == [True, True]
    assert verdicts(tmp_path / "a") == verdicts(tmp_path / "b")
    cached = [[cell.get("cached", False) for cell in stored(tmp_path / name)["cells"]] for name in "ab"]
    assert min(map(sum, cached)) >= 3
    assert not all(cached[0] + cached[1])
    assert "cached)" in (tmp_path / "a/index.html").read_text()
