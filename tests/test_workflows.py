import os
import subprocess
import sys
from pathlib import Path

from sixways.folders import IMAGES
from sixways.runtimes.locks import Wanted, write_lock

ROOT = Path(__file__).parents[1]


def test_the_workflows_and_their_scripts_pass_their_linters(tmp_path):
    write_lock(tmp_path / "lock.json", Wanted(platform="linux-64", conda=("actionlint=1.7", "shellcheck")))
    tools = tmp_path / "tools"
    subprocess.run(
        [sys.executable, "-P", IMAGES / "install.py", tmp_path / "lock.json", tools, tools, tmp_path], check=True
    )
    variables = {**os.environ, "PATH": f"{tools}/bin:{os.environ['PATH']}"}
    workflows = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/*/.github/workflows/*.yml")]
    for command in (["actionlint", *workflows], ["shellcheck", *ROOT.glob(".ci/*")]):
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, "")
