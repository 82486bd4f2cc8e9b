import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from sixways.cases.model import Case, Input, Layer
from sixways.matrix.execute import Executor
from sixways.matrix.plan import Space
from sixways.results import FORMATS
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalProcess

SIXWAYS = [sys.executable, "-m", "sixways"]


def pinned_runtimes(pattern=".*"):
    """As parameters. Those that no other test builds are slow."""
    rare = re.compile(r".*-tf2\.(4|12|16|19)|py-tf1\.9|go-tf2\.8|tflite-2\.7")
    ids = [id for id, runtime in load_catalogue().items() if not runtime.floating and re.fullmatch(pattern, id)]
    return [pytest.param(id, marks=[pytest.mark.slow] * bool(rare.fullmatch(id))) for id in ids]


def layer(class_name, *layers, inputs=(), **config):
    return Layer(class_name, config, tuple(inputs), layers)


def case(shape, *layers, family="dense", **fields):
    return Case(family, (Input(shape),), layers, **fields)


DENSE = case((4,), layer("Dense", units=3, activation="tanh"))


class FaultyLauncher:
    root = "/nowhere"

    def start(self, recipe, shared, scratch):
        return LocalProcess([sys.executable, str(Path(__file__).with_name("faulty_worker.py"))], os.environ, scratch)


def case_file(folder, *cases):
    path = folder / "cases.json"
    path.write_bytes(msgspec.json.encode(cases))
    return path


def plan(pool, cases, writers, readers, formats=FORMATS, routes=("*",)):
    hellos = ({id: pool.greet(id) for id in ids} for ids in (writers, readers))
    return list(Space(*hellos, formats, routes).jobs(cases))


def run_jobs(pool, jobs, executor=None):
    cells = []
    (executor or Executor(pool)).run(
        jobs, SimpleNamespace(worked=lambda *_: None, settled=lambda cell, job: cell and cells.append(cell))
    )
    return cells


def sixways(*words, cwd=None, **variables):
    command = [*SIXWAYS, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env={**os.environ, **variables})


def stored(folder):
    return json.loads((folder / "results.json").read_bytes())


def verdicts(folder):
    parts = ("case", "writer", "format", "route", "reader", "loader")
    return {tuple(cell[part] for part in parts): cell["verdict"] for cell in stored(folder)["cells"]}


def need(thing, what):
    """Skip where a tool is missing, but never in CI."""
    if not thing:
        (pytest.fail if os.environ.get("SIXWAYS_TEST_NO_SKIPS") else pytest.skip)(f"needs {what}")
    return thing


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def commands_of(page):
    """The commands in a page's shell blocks, each as its words and the exit status that its comment gives."""
    blocks = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.DOTALL)
    lines = (line.replace("sixways", shlex.join(SIXWAYS), 1) for block in blocks for line in block.splitlines())
    return [(shlex.split(line, comments=True), int("exits 1" in line)) for line in lines]


def run_page(page, folder):
    """What each command prints."""
    printed = []
    for words, status in commands_of(page):
        done = subprocess.run(words, capture_output=True, text=True, cwd=folder)
        assert done.returncode == status, (words, done.stdout, done.stderr)
        printed.append(done.stdout)
    return printed
