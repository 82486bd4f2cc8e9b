"""When the machine fails, that is said, and no runtime is blamed."""

import contextlib
import http.server
import os
import socket
import subprocess
import threading

import pytest

from support.running import SIXWAYS, need, sixways, stored, wait_until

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


def test_an_engine_that_stops_crashes_no_cell(engine, tmp_path):
    """The run reaches the real engine through a relay, which goes away as a stopped engine's socket does."""
    sockets = [socket.create_server(str(tmp_path / "engine"), family=socket.AF_UNIX)]
    answers = []

    def relay(source, sink):
        with contextlib.suppress(OSError):
            while chunk := source.recv(1 << 16):
                answers.append(chunk.count(b'"outputs"'))
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                pair = [sockets[0].accept()[0], socket.socket(socket.AF_UNIX)]
                pair[1].connect(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
                sockets.extend(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    command = [*SIXWAYS, *WORDS[:3], "--format=graphdef", "--backend=docker", "--out", tmp_path / "out"]
    run = subprocess.Popen(command, env={**os.environ, "DOCKER_HOST": f"unix://{tmp_path}/engine"})
    wait_until(lambda: sum(answers) > 30, 600)
    (tmp_path / "engine").unlink()
    for each in sockets:
        with contextlib.suppress(OSError), each:
            each.shutdown(socket.SHUT_RDWR)
    assert run.wait(120) == 3
    cells = stored(tmp_path / "out")["cells"]
    assert {"match", "broken-runtime"} <= {cell["verdict"] for cell in cells}
    assert not {"crash", "timeout"} & {cell["verdict"] for cell in cells}
