"""Against a real engine."""

import contextlib
import io
import json
import os
import signal
import socket
import subprocess
import tarfile
import threading

import pytest

from sixways.runtimes import images
from sixways.runtimes.containers import WORKER_LABEL, DockerLauncher
from sixways.runtimes.pool import Place
from sixways.runtimes.prepare import prepared
from sixways.settings import load_settings
from support.running import SIXWAYS, sixways, stored, verdicts, wait_until

SLICE = ["py-tf2.15", "c-tf2.15", "go-tf2.15"]
WORDS = ["matrix", "--writer=py-tf2.15", "--reader=*-tf2.15", "--no-shrink"]


@pytest.fixture(scope="module")
def launcher(engine):
    return DockerLauncher(load_settings().base_image)


@pytest.fixture(scope="module")
def containers(launcher, catalogue):
    with prepared(launcher, catalogue, SLICE, 2, print) as (pool, infos):
        assert [info.problem for info in infos.values()] == ["", "", ""]
        yield pool


def workers(engine, ignoring=()):
    return {each["Id"] for each in engine.containers(all=True, filters={"label": WORKER_LABEL})} - set(ignoring)


def test_docker_and_local_give_the_same_verdicts(engine, tmp_path):
    before = workers(engine)
    for backend in ("local", "auto"):
        done = sixways(*WORDS, "--models=1", "--backend", backend, "--out", tmp_path / backend)
        assert done.returncode == 0, done.stdout
    assert verdicts(tmp_path / "auto") == verdicts(tmp_path / "local")
    assert {key[4] for key, verdict in verdicts(tmp_path / "auto").items() if verdict == "match"} == set(SLICE)
    runtimes = stored(tmp_path / "auto")["runtimes"].values()
    assert {(each["backend"], each["image"][:7]) for each in runtimes} == {("docker", "sha256:")}
    assert {path.stat().st_uid for path in (tmp_path / "auto").iterdir()} == {os.getuid()}
    assert not workers(engine, before)


def test_a_worker_is_confined(engine, containers):
    [container] = engine.containers(filters={"label": f"{WORKER_LABEL}=py-tf2.15"})

    def inside(script):
        return engine.exec_start(engine.exec_create(container["Id"], ["bash", "-c", script])).decode().strip()

    assert inside("id -u") != "0"
    assert inside("ls /sys/class/net") == "lo"
    assert inside("grep CapBnd /proc/self/status").endswith("0" * 16)
    assert "Read-only" in inside("touch /tmp/x")
    assert "Read-only" in inside(f"touch {containers.shared}/x")
    assert inside("touch x && echo written") == "written"
    limits = engine.inspect_container(container["Id"])["HostConfig"]
    assert limits["Memory"] > 0 < limits["PidsLimit"]


def test_a_signal_in_a_container_is_a_crash_as_it_is_locally(engine, containers):
    [container] = engine.containers(filters={"label": f"{WORKER_LABEL}=c-tf2.15"})

    def step(worker):
        engine.kill(container["Id"], signal.SIGUSR1)  # the init process passes this one on
        wait_until(lambda: container["Id"] not in workers(engine))
        with pytest.raises(Exception, match="SIGUSR1") as failure:
            worker.ask("hello", dict, protocol=1)
        return failure.value.how

    assert containers.run(Place("c-tf2.15"), step) == "crash"


def test_runtimes_on_one_tensorflow_share_all_but_their_last_layer(engine, launcher, containers):
    layers = [engine.inspect_image(launcher.build(containers.recipes[id]))["RootFS"]["Layers"] for id in SLICE]
    assert len({tuple(each[:-1]) for each in layers}) == 1


def test_no_container_outlives_a_killed_controller_even_when_stuck(engine, containers, tmp_path):
    before = workers(engine)
    command = [*SIXWAYS, *WORDS, "--backend=docker", f"--out={tmp_path}"]
    controller = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    assert any("cells" in line for line in controller.stderr)
    started = workers(engine, before)
    for id in started:
        engine.kill(id, signal.SIGTSTP)
    controller.kill()
    controller.communicate()
    assert len(started) >= 3
    wait_until(lambda: not workers(engine, before), 20)


def test_a_build_gets_the_credentials_and_no_image_keeps_them(engine, launcher, containers, monkeypatch):
    monkeypatch.setenv("UV_INDEX_PRIVATE_PASSWORD", "hunter2 $(reboot)")
    installer = (
        images.environment_images(containers.recipes["py-tf2.15"], launcher._base).popitem()[1].parents["INSTALLER"]
    )
    stand_in = b"import os, sys; os.makedirs(sys.argv[2]); assert os.environ['UV_INDEX_PRIVATE_PASSWORD'][8] == '$'"
    image = images.Image(
        "environment",
        "credentials",
        {"INSTALLER": installer, "UNDER": launcher._base},
        {"TARGET": "/opt/sixways/x", "ENVIRONMENT": "/opt/sixways/x"},
        {"lock.json": b"", "install.py": stand_in},
    )
    try:
        saved = b"".join(engine.get_image(images.ensure(engine, image)))
    finally:
        engine.remove_image(image.tag)
    assert b"hunter2" not in saved
    assert tarfile.is_tarfile(io.BytesIO(saved))
    assert not engine.images(all=True, filters={"label": images.STAGE_LABEL})


def test_no_engine_gets_one_line_with_the_remedy(tmp_path):
    done = sixways("matrix", "--backend=docker", cwd=tmp_path, DOCKER_HOST=f"unix://{tmp_path}/none.sock")
    assert done.returncode == 2
    assert done.stderr == "sixways: No Docker engine answers: start one, set DOCKER_HOST, or use `--backend local`.\n"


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
    command = [
        *SIXWAYS,
        "matrix",
        "--writer=py-tf2.15",
        "--reader=c-tf2.15",
        "--format=graphdef",
        "--backend=docker",
        "--out",
        tmp_path / "out",
    ]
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


def test_an_image_of_the_projects_own_is_a_reader(engine, launcher, containers, tmp_path):
    recipe = containers.recipes["c-tf2.15"]
    row = f"image = {json.dumps(launcher.build(recipe))}\ncommand = {json.dumps(recipe.command(launcher.root))}"
    (tmp_path / "pyproject.toml").write_text(f"[tool.sixways.runtimes.boxed]\n{row}\n")
    done = sixways("runtimes", "conform", "boxed", cwd=tmp_path)
    assert (done.returncode, done.stdout.count("ok ") > 5) == (0, True), done


def test_a_model_with_code_runs_in_docker_without_trust(engine, containers, made, tmp_path):
    (tmp_path / "mine.py").write_text("import os\nassert os.getuid() != 0\n")
    done = sixways("check", made / "lambda.h5", "--reader=py-tf2.15", "--import=mine", "--backend=docker", cwd=tmp_path)
    assert done.returncode == 0, done
