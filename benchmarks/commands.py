"""Time each command on a small and a large input. Usage: `commands.py [first-run]`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from sixways.report.files import read_run
from sixways.results import Shard
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.recipe import make_recipe

SIXWAYS = [sys.executable, "-m", "sixways"]
LARGE_RUN = 100_000  # cells
MAKE = """
import keras
small = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3)])
resnet = keras.applications.ResNet50(weights=None, classifier_activation=None)
for name, model in (("small", small), ("resnet", resnet)):
    model.save(name + ".keras")
    model.export(name)
"""
BARE = "import keras, numpy; keras.models.load_model('resnet.keras')(numpy.ones((1, 224, 224, 3), 'float32'))"


def timed(label: str, command: Sequence[str], folder: Path, variables: Mapping[str, str] = os.environ) -> None:
    """With the peak of the memory that the command and its children hold."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            with suppress(psutil.TimeoutExpired):
                process.wait(min(0.2, (time.perf_counter() - started) / 10))
        log.seek(0)
        failure = log.read()[-600:].decode(errors="replace") if process.returncode > 1 else ""
    print(f"{label}: {time.perf_counter() - started:.1f} s, {peak / 1e6:,.0f} MB {failure}", flush=True)


def enlarge(run: Path, folder: Path) -> None:
    """Two shards of a large run, from copies of a small one's cases."""
    small = read_run(run)
    for index in (1, 2):
        copies = range(LARGE_RUN // 2 // len(small.cells) + 1)
        cases = {f"{id}-{index}-{copy}": case for copy in copies for id, case in small.cases.items()}
        cells = [
            msgspec.structs.replace(cell, case=f"{cell.case}-{index}-{copy}") for copy in copies for cell in small.cells
        ]
        shard = msgspec.structs.replace(small, shard=Shard(index, 2), cases=cases, cells=cells, findings={})
        (folder / f"shard-{index}.json").write_bytes(msgspec.json.encode(shard))


def main(folder: Path) -> None:
    def sixways(words: str, **variables: str) -> None:
        timed(words, [*SIXWAYS, *words.split()], folder, {**os.environ, "SIXWAYS_BACKEND": "local", **variables})

    launcher, catalogue = LocalLauncher(), load_catalogue()
    recipe = make_recipe(catalogue["py-tf2.22"], catalogue, launcher.platform)
    launcher.build(recipe)
    python, variables = (
        str(launcher.root / recipe.environment.folder / "bin/python"),
        recipe.variables(launcher.root, folder),
    )
    subprocess.run([python, "-c", MAKE], cwd=folder, env=variables, capture_output=True, check=True)
    if "first-run" in sys.argv:
        sixways("check small.keras --reader py-tf2.22", SIXWAYS_CACHE=str(folder / "empty"))
    sixways("--help")
    timed("bare Keras: load resnet.keras and call it once", [python, "-c", BARE], folder, variables)
    for name in ("small", "resnet"):
        for words in (
            "inspect {}",
            "inspect {}.keras",
            "check {}.keras --reader py-tf2.22",
            "check {} --reader go-tf2.22",
        ):
            sixways(words.format(name))
        sixways(f"convert {name} --for c-tf2.8 -o {name}-old")
        sixways(f"convert {name}.keras --for py-tf2.15 -o {name}.h5")
    sixways("check small")
    sixways("matrix --writer py-tf2.22 --reader c-* --format graphdef --models 3 --no-shrink --out few")
    enlarge(folder / "few", folder)
    for words in (
        "diff few few",
        "merge few --out again",
        "merge shard-1.json shard-2.json --out many",
        "diff many many",
    ):
        sixways(words)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
