import os
import signal
import subprocess

from distributed import LocalCluster

from support.running import SIXWAYS, sixways, stored, verdicts, wait_until

WORDS = ["matrix", "--writer=py-tf2.15", "--reader=c-tf2.15", "--format=graphdef", "--no-shrink"]


def test_a_cluster_that_loses_a_worker_gives_the_same_verdicts(fleet, tmp_path):
    assert all(map(fleet.ready, ["py-tf2.15", "c-tf2.15"]))
    here = sixways(*WORDS, "--out", tmp_path / "here")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, memory_limit=0) as cluster,
        cluster.get_client() as client,
    ):
        run = subprocess.Popen(
            [*SIXWAYS, *WORDS, "--scheduler", cluster.scheduler_address, "--out", tmp_path / "there"]
        )

        def midway():
            done = client.run(
                lambda dask_worker: (os.getpid(), dask_worker.state.executed_count, dask_worker.state.executing_count)
            )
            return sum(each[1] for each in done.values()) > 5 and next(
                (pid for pid, _, busy in done.values() if busy), None
            )

        os.kill(wait_until(midway, 120), signal.SIGKILL)
        assert run.wait() == here.returncode
    assert verdicts(tmp_path / "there") == verdicts(tmp_path / "here")
    assert stored(tmp_path / "there")["runtimes"] == stored(tmp_path / "here")["runtimes"]
