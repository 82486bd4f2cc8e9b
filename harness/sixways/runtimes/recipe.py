"""Everything that goes into one runtime. Both launchers build from this, and name what they build by its hashes."""

import os
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import product
from pathlib import Path, PurePath
from typing import Any

import msgspec
from packaging.requirements import Requirement

from sixways.folders import IMAGES, cache
from sixways.runtimes.catalogue import Catalogue, Runtime
from sixways.runtimes.locks import PLATFORMS, Lock, Wanted, read_lock, write_lock
from sixways.storage import digest

# One thread a worker: the controller fills the cores with workers.
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS")

# Before TensorFlow 2.6, Keras was no package of its own.
_KERAS_INSIDE = {
    "1.15": "2.2.4",
    "2.0": "2.2.4",
    "2.1": "2.2.4",
    "2.2": "2.3",
    "2.3": "2.4",
    "2.4": "2.4",
    "2.5": "2.5",
}


class WorkerKind(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `worker.toml` of a folder under `images/`."""

    language: str
    command: tuple[str, ...]
    toolchain: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    platform: str | None = None  # the one that its runtimes' packages are for, where that is not the machine's
    emulator: tuple[str, ...] = ()  # the conda packages that then run them
    loaders: dict[str, str] = {}  # by format, to plan before it is built; the Python worker's are read from its source


@dataclass(frozen=True)
class Environment:
    name: str
    lock: Lock

    @property
    def folder(self) -> str:
        return f"environments/{self.name}-{self.lock.digest}"


@dataclass(frozen=True)
class Recipe:
    runtime: Runtime
    kind: WorkerKind
    environment: Environment
    overlay: Environment | None  # Python packages that shadow the environment's own
    toolchain: Environment | None  # needed to build the worker, not to run it
    emulator: Environment | None = None  # runs an environment of another platform, and has a Python to install it

    @property
    def environments(self) -> list[Environment]:
        return [each for each in (self.emulator, self.environment, self.overlay, self.toolchain) if each]

    def installer_of(self, environment: Environment) -> Environment:
        """The one whose Python installs its packages."""
        if environment is self.toolchain:
            return environment
        return self.emulator or self.environment

    @property
    def python(self) -> str:
        return (
            next(package.version for package in self.environment.lock.conda if package.name == "python")
            if self.environment.lock.conda
            else ""
        )

    @property
    def requirements(self) -> list[str]:
        packages = (package for each in self.environments for package in each.lock.python)
        return list({package.name: package.pin for package in packages}.values())  # an overlay's come later

    @cached_property
    def versions(self) -> dict[str, str]:
        """What its worker will report, as far as the locks tell."""
        packages = (package for each in self.environments for package in each.lock.python)
        found = {re.sub("-(cpu|macos)$", "", each.name).replace("-", "_"): each.version for each in packages}
        if "tensorflow" in found and (inside := _KERAS_INSIDE.get(found["tensorflow"].rpartition(".")[0])):
            found["keras"] = inside
        return found

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """The worker's files, by their path under `images/`."""
        paths = (path for name in (self.runtime.worker, *self.kind.shared) for path in (IMAGES / name).rglob("*"))
        return {
            path.relative_to(IMAGES).as_posix(): path.read_bytes()
            for path in sorted(paths)
            if path.is_file() and path.suffix != ".pyc"
        }

    @cached_property
    def digest(self) -> str:
        return digest([each.lock.digest for each in self.environments], self.sources)

    @property
    def identity(self) -> str:
        """With the user's own files, which are mounted and not built in."""
        return digest(self.digest, self.runtime.added.content) if self.runtime.added else self.digest

    @property
    def folder(self) -> str:
        return f"workers/{self.runtime.id}-{self.digest}"

    def command(self, root: PurePath) -> list[str]:
        places = {name.lower(): place for name, place in self.build_variables(root).items()}
        return [word.format(**places) for word in self.kind.command]

    def build_variables(self, root: PurePath) -> dict[str, str]:
        """What the worker's `build.sh` is told."""
        places = {"ENVIRONMENT": self.environment, "TOOLCHAIN": self.toolchain, "EMULATOR": self.emulator}
        variables = {name: str(root / place.folder) for name, place in places.items() if place}
        return {**variables, "WORKER": str(root / self.folder)}

    def variables(self, root: PurePath, scratch: Path) -> dict[str, str]:
        """A worker's whole environment. The user's own Python and Keras settings would change verdicts."""
        path = [self.runtime.added.folder] if self.runtime.added else []
        path += [str(root / self.overlay.folder)] if self.overlay else []
        return {
            # Old OpenBLAS builds compute wrong results on some processors unless these name a kernel.
            **{name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")},
            **dict.fromkeys(_THREAD_SETTINGS, "1"),
            **({"PYTHONPATH": ":".join(path)} if path else {}),
            "PATH": f"{root / self.environment.folder}/bin:/usr/bin:/bin",
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "USER": "sixways",  # a container has no entry for its user
            "LANG": "C.UTF-8",
            "CUDA_VISIBLE_DEVICES": "-1",
            "PYTHONHASHSEED": "0",
            "TF_CPP_MIN_LOG_LEVEL": "2",
        }


def worker_kind(runtime: Runtime) -> WorkerKind:
    if runtime.own:
        return WorkerKind("own", runtime.command)
    text = (IMAGES / runtime.worker / "worker.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), WorkerKind)


def unsupported(runtime: Runtime, catalogue: Catalogue, platform: str) -> str | None:
    if runtime.own:
        return None
    kind = worker_kind(runtime)
    if platform == "linux-64" or (
        catalogue[runtime.base or runtime.id].macos and not (kind.toolchain or kind.emulator)
    ):
        return None
    return f"It has no build for {platform}; `--backend docker` runs it."


def find_lock(path: Path, wanted: Wanted) -> Lock:
    """The lock in this file, or else one that is resolved now and kept in the cache."""
    kept = _cached_lock(path.stem, wanted)
    return read_lock(path, wanted) or read_lock(kept, wanted) or write_lock(kept, wanted)


def _cached_lock(name: str, wanted: Wanted) -> Path:
    return cache() / "locks" / digest(wanted) / f"{name}.json"


def make_recipe(
    runtime: Runtime, catalogue: Catalogue, platform: str, lock: Callable[[Path, Wanted], Lock] = find_lock
) -> Recipe:
    def environment(name: str, folder: Path | str | None, wanted: Wanted) -> Environment:
        kept = folder and not wanted.day and Path(folder, wanted.platform, f"{name}.json")
        path = kept or _cached_lock(name, wanted)
        return Environment(name, lock(path, wanted))

    def packages(row: Runtime, **more: Any) -> Environment:
        named = (row.macos, *row.packages[1:]) if row.macos and platform != "linux-64" else row.packages
        wanted = Wanted(
            platform=kind.platform or platform,
            python=base.python,
            packages=named,
            before=row.before,
            without=tuple(name for name in row.without if name != Requirement(named[0]).name),
            exact=row.exact,
            day=date.today().isoformat() if row.floating else None,
            **more,
        )
        return environment(row.id, row.locks, wanted)

    kind = worker_kind(runtime)
    if runtime.own:
        return Recipe(runtime, kind, Environment(runtime.id, Lock(Wanted(platform=platform), (), ())), None, None)
    base = catalogue[runtime.base or runtime.id]
    main = packages(base, conda=(f"python={base.python}", *base.conda))
    overlay = toolchain = emulator = None
    pins = tuple(package.pin for package in main.lock.python)
    if runtime.added and runtime.added.requirements:
        wanted = (*(runtime.packages if runtime.base else ()), *runtime.added.requirements)
        # What asks for `tensorflow` is served by the `tensorflow-cpu` that is there.
        pins += tuple(pin.replace("-cpu", "") for pin in pins if pin.startswith("tensorflow-cpu=="))
        overlay = packages(Runtime(id=f"{runtime.id}-with", packages=wanted), over=pins)
    elif runtime.base and runtime.packages:
        overlay = packages(runtime, over=pins)
    if kind.toolchain:
        tools = Wanted(platform=platform, conda=kind.toolchain)
        toolchain = environment(f"toolchain-{runtime.worker}", IMAGES / "locks", tools)
    if kind.emulator:
        tools = Wanted(platform=platform, conda=(f"python={base.python}", *kind.emulator))
        emulator = environment(f"emulator-{base.id}", base.locks, tools)
    return Recipe(runtime, kind, main, overlay, toolchain, emulator)


def write_locks(ids: Sequence[str], catalogue: Catalogue, upgrade: bool) -> list[Path]:
    """Returns the files written. `upgrade` renews only these runtimes' own locks, not those of their bases."""
    written: list[Path] = []

    def lock(path: Path, wanted: Wanted) -> Lock:
        renew = upgrade and path.stem in ids and path not in written
        if renew or not (found := read_lock(path, wanted)):
            written.append(path)
            return write_lock(path, wanted)
        return found

    for id, platform in product(ids, PLATFORMS):
        if not unsupported(catalogue[id], catalogue, platform):
            make_recipe(catalogue[id], catalogue, platform, lock)
    return written
