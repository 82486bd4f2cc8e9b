import psutil
import pytest

from sixways.runtimes import memory
from sixways.runtimes.pool import Place, Pool
from support.running import FaultyLauncher

GB = 10**9


@pytest.mark.parametrize(
    ("files", "left"),
    [
        ({"memory.max": "5000\n", "memory.stat": "anon 1200\nfile 3000\n"}, 3800),
        ({"memory/memory.limit_in_bytes": "5000\n", "memory/memory.stat": "rss 7\ntotal_rss 1200\n"}, 3800),
        ({"memory.max": "max\n", "memory.stat": "anon 1200\n"}, None),
        ({}, None),
    ],
)
def test_a_containers_limit_holds(files, left, tmp_path, monkeypatch):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUP", tmp_path)
    assert memory.available() == (left or pytest.approx(psutil.virtual_memory().available, abs=GB))


def test_the_longest_idle_workers_stop_when_memory_is_short(monkeypatch):
    workers = []
    monkeypatch.setattr(memory, "available", lambda: (4 - sum(each.alive for each in workers)) * GB)
    with Pool(FaultyLauncher(), dict.fromkeys("abcdef"), 1) as pool:
        for runtime in "abcadef":
            pool.run(Place(runtime), lambda worker: worker in workers or workers.append(worker))
            if runtime == "d":
                assert pool.idle()[0] == set(map(Place, "cad"))
        assert [each.alive for each in workers] == [False] * 3 + [True] * 3
