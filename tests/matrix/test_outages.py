"""When the machine fails, that is said, and no runtime is blamed."""

import http.server
import subprocess
import threading

import pytest

from support.running import need, sixways, stored

WORDS = ["matrix", "--writer=py-tf2.15", "--reader=c-tf2.15", "--format=savedmodel", "--no-shrink"]


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", tmp_path / "disk"], capture_output=True
    )
    need(mounted.returncode == 0, "the right to mount")
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


def test_a_full_disk_gives_no_wrong_verdict(small_disk, tmp_path):
    cache = {"SIXWAYS_NO_CACHE": "0", "SIXWAYS_VERDICT_CACHE": str(small_disk / "verdicts")}
    done = sixways(*WORDS, "--models=2", "--out", tmp_path / "out", TMPDIR=str(small_disk), **cache)
    assert done.returncode == 3, done.stderr
    results = stored(tmp_path / "out")
    assert {cell["verdict"] for cell in results["cells"]} <= {"match", "broken-runtime"}
    assert "No space left" in str(results)


def test_a_report_that_does_not_fit_loses_no_cell(small_disk, tmp_path):
    cache = {"SIXWAYS_NO_CACHE": "0", "SIXWAYS_VERDICT_CACHE": str(tmp_path / "verdicts")}
    (small_disk / "other").write_bytes(bytes(90_000))
    done = sixways(*WORDS, "--models=1", "--out", small_disk, **cache)
    assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (3, True, False)
    assert sixways(*WORDS, "--models=1", "--out", tmp_path / "out", **cache).returncode == 0
    assert {cell["cached"] for cell in stored(tmp_path / "out")["cells"]} == {True}


def test_a_download_cut_short_leaves_nothing_that_counts_as_built(tmp_path):
    class Short(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "1000000")
            self.end_headers()
            self.wfile.write(b"PK\x03\x04")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Short) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        channel = f"http://127.0.0.1:{server.server_port}/conda-forge"
        done = sixways(
            "runtimes",
            "build",
            "litert",
            SIXWAYS_CACHE=str(tmp_path),
            SIXWAYS_CONDA_CHANNEL=channel,
            NO_PROXY="127.0.0.1",
        )
        server.shutdown()
    assert (done.returncode, "litert is broken: Installing litert failed" in done.stdout) == (3, True), done
    assert not list(tmp_path.glob("environments/*/"))
