import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.running import sixways, stored, verdicts

pytestmark = pytest.mark.slow

NIGHTLY = Path(__file__).parents[2] / ".ci/nightly"
SMALL = ["--models=6", "--writer=py-tf2.8", "--format=metagraph", "--reader=c-tf2.8", "--backend=local", "--no-shrink"]


def nightly(folder, *words):
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "job.md"}
    subprocess.run([NIGHTLY, *words], cwd=folder, env={**os.environ, **variables}, check=False)


@pytest.fixture(scope="module")
def folder(pool, tmp_path_factory):
    """Three shards, run as the workflow runs them."""
    folder = tmp_path_factory.mktemp("nightly")
    (folder / "shards").mkdir()
    for index in "123":
        nightly(folder, "shard", "7", f"{index}/3", *SMALL)
        (folder / "reports/shard").rename(folder / "shards" / index)
    return folder


def test_three_merged_shards_equal_the_whole_run(folder):
    nightly(folder, "report", "shards", "site", "last")
    nightly(folder, "report", "shards", "site", "last")
    assert len(stored(folder / "site")["history"]) == 1
    sixways("matrix", "--profile=nightly", "--seed=7", *SMALL, "--out=whole", cwd=folder)
    assert verdicts(folder / "site") == verdicts(folder / "whole")
    merged, whole = stored(folder / "site"), stored(folder / "whole")
    assert [merged[key] for key in ("plan", "cases", "runtimes")] == [
        whole[key] for key in ("plan", "cases", "runtimes")
    ]
    assert (
        0 < max(len(verdicts(shard)) for shard in folder.glob("shards/*")) < len(merged["cells"]) == len(whole["cells"])
    )
    assert "| metagraph |" in (folder / "job.md").read_text()


@pytest.mark.parametrize(
    ("runs", "said"),
    [("1 3", "2/3 is missing"), ("1 2 2 3", "2/3 is given twice"), ("1 2 9", "Cannot read"), ("1/junit.xml", "not a")],
)
def test_shards_that_are_not_a_whole_are_refused(folder, runs, said):
    done = sixways("merge", *runs.split(), "--out=../refused", cwd=folder / "shards")
    assert (done.returncode, said in done.stderr, (folder / "refused").exists()) == (2, True, False)


def test_a_shard_of_another_plan_is_refused(folder):
    nightly(folder, "shard", "8", "3/3", *SMALL)
    done = sixways("merge", "shards/1", "shards/2", "reports/shard", "--out=refused", cwd=folder)
    assert done.returncode == 2
    assert "its seed is 8, not 7" in done.stderr
