import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import uv

from support.running import stored

ROOT = Path(__file__).parents[1]


def test_the_wheel_is_whole_and_runs_outside_the_checkout(pool, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    clutter = shutil.ignore_patterns(".*", "build", "reports", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)
    shipped = [path for name in ("cases", "images") for path in (source / name).rglob("*") if path.is_file()]
    run(uv.find_uv_bin(), "build", "--quiet", "--python", sys.executable, "--out-dir=dist", "source")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    assert {f"sixways/_{path.relative_to(source)}" for path in shipped} <= set(zipfile.ZipFile(wheel).namelist())

    shutil.rmtree(source)
    run(uv.find_uv_bin(), "venv", "--quiet", "--python", sys.executable, "venv")
    run(uv.find_uv_bin(), "pip", "install", "--quiet", "--python=venv", wheel)
    run("venv/bin/sixways", "matrix", "--models=1", "--writer=py-tf1.15", "--reader=c-tf1.15", "--format=metagraph")
    assert [cell["verdict"] for cell in stored(tmp_path / "reports")["cells"]] == ["match"]
