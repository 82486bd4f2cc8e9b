"""References, artifacts and verdicts, kept by everything that decides them."""

import hashlib
import io
import os
import platform
import re
import tempfile
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from sixways import folders
from sixways.cases.inputs import calls_for
from sixways.cases.model import Case
from sixways.matrix.cells import Trial
from sixways.matrix.shelf import Shelf
from sixways.matrix.steps import Artifact, Reference
from sixways.matrix.tolerance import Scale
from sixways.results import Cell
from sixways.runtimes.protocol import Exported, Hello, decode, dtype_name, encode
from sixways.runtimes.recipe import Recipe
from sixways.storage import open_to_readers

_JUDGES = (
    "cases/**/*.py",
    "matrix/*.py",
    "runtimes/client.py",
    "runtimes/pool.py",
    "runtimes/protocol.py",
    "runtimes/recipe.py",
    "results.py",
)


@cache
def rules() -> str:
    """A hash of the code that makes inputs, runs steps and compares."""
    root = Path(__file__).parents[1]
    sources = [path.read_bytes() for pattern in _JUDGES for path in sorted(root.glob(pattern))]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _processor() -> list[str]:
    """Kernels are chosen by the processor's features, and OpenBLAS's by its settings too."""
    info = Path("/proc/cpuinfo")
    lines = re.findall(r"^(?:model name|flags)\s*:.*", info.read_text("utf-8"), re.MULTILINE) if info.exists() else []
    settings = (f"{name}={value}" for name, value in os.environ.items() if name.startswith("OPENBLAS_"))
    return [platform.machine(), platform.platform() * (not lines), *lines[:2], *sorted(settings)]


def lasting(cell: Cell) -> bool:
    """Whether another run would give the same. A killed process has run out of this machine's memory."""
    passing = "No answer to `" in cell.message or "SIGKILL" in cell.message or cell.repeat == "varies"
    return cell.verdict not in ("timeout", "broken-runtime") and not passing


class _Taken(msgspec.Struct):
    outputs: list[list[tuple[str, tuple[int, ...], bytes]]]
    scales: list[Scale]
    weights: int


class Cache:
    """With no size it keeps nothing. Nor does it keep anything of a project's own reader, whose code it cannot see."""

    def __init__(self, recipes: Mapping[str, Recipe], backend: str, megabytes: float) -> None:
        path = Path(os.environ.get("SIXWAYS_VERDICT_CACHE") or folders.cache() / "verdicts.sqlite")
        self._shelf = Shelf(path, int(megabytes * 1e6)) if megabytes else None
        self._recipes = recipes
        self._common = hashlib.sha256(repr([rules(), np.__version__, backend, _processor()]).encode()).hexdigest()

    def close(self) -> None:
        if self._shelf:
            self._shelf.close()

    def hello(self, runtime: str) -> Hello | None:
        found = self._get("hello", runtime)
        return msgspec.msgpack.decode(found, type=Hello) if found else None

    def keep_hello(self, runtime: str, hello: Hello) -> None:
        self._put(msgspec.msgpack.encode(hello), "hello", runtime)

    def cell(self, case: Case, writer: str, *way: str, reader: str | None = None) -> Cell | None:
        """`way` is as much of the format, route and loader as the cell has."""
        if not (found := self._get("cell", writer, reader, case.id, *way)):
            return None
        return msgspec.structs.replace(msgspec.msgpack.decode(found, type=Cell), cached=True)

    def keep_cell(self, cell: Cell) -> None:
        if lasting(cell):
            way = filter(None, (cell.format, cell.route, cell.loader))
            self._put(msgspec.msgpack.encode(cell), "cell", cell.writer, cell.reader, cell.case, *way)

    def reference(self, case: Case, writer: str) -> Reference | None:
        if not (found := self._get("reference", writer, None, case.id)):
            return None
        taken = msgspec.msgpack.decode(found, type=_Taken)
        outputs = [[decode(content, dtype, shape) for dtype, shape, content in call] for call in taken.outputs]
        return Reference(case, calls_for(case), outputs, taken.scales, taken.weights)

    def keep_reference(self, writer: str, reference: Reference) -> None:
        outputs = [[(dtype_name(each), each.shape, encode(each)) for each in call] for call in reference.outputs]
        taken = _Taken(outputs, reference.scales, reference.weights)
        self._put(msgspec.msgpack.encode(taken), "reference", writer, None, reference.case.id)

    def artifact(self, trial: Trial, shared: Path) -> Artifact | None:
        if not (
            found := self._get("artifact", trial.writer, None, trial.case.id, trial.route.format, trial.route.name)
        ):
            return None
        home = Path(tempfile.mkdtemp(prefix="artifact-", dir=shared))
        with zipfile.ZipFile(io.BytesIO(found)) as archive:
            archive.extractall(home)
            told = msgspec.json.decode(archive.comment, type=Exported)
        open_to_readers(home)
        return Artifact(trial.route, home, msgspec.structs.replace(told, path=str(home / told.path)))

    def keep_artifact(self, trial: Trial, artifact: Artifact) -> None:
        if not self._shelf:
            return
        content, name = io.BytesIO(), Path(artifact.told.path).relative_to(artifact.folder)
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in artifact.folder.rglob("*"):
                archive.write(path, path.relative_to(artifact.folder))
            archive.comment = msgspec.json.encode(msgspec.structs.replace(artifact.told, path=str(name)))
        self._put(
            content.getvalue(), "artifact", trial.writer, None, trial.case.id, trial.route.format, trial.route.name
        )

    def _key(self, kind: str, first: str, second: str | None = None, *rest: str) -> str | None:
        named = [(id, self._recipes[id]) for id in (first, second) if id]
        if any(recipe.runtime.own for _, recipe in named):
            return None
        parts = [self._common, kind, [(id, recipe.identity) for id, recipe in named], rest]
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]

    def _get(self, kind: str, first: str, second: str | None = None, *rest: str) -> bytes | None:
        key = self._shelf and self._key(kind, first, second, *rest)
        return self._shelf.get(key) if self._shelf and key else None

    def _put(self, value: bytes, kind: str, first: str, second: str | None = None, *rest: str) -> None:
        if self._shelf and (key := self._key(kind, first, second, *rest)):
            self._shelf.put(key, value)
