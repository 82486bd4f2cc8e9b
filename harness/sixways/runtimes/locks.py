"""Locks: the exact packages of one environment, with hashes and without URLs."""

import asyncio
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sixways._images.install import EMULATED, conda_channel, uv_command, uv_environment
from sixways.errors import BrokenRuntime
from sixways.storage import digest, write_whole


class Unresolvable(BrokenRuntime):
    """The index answered, and has no such set of packages."""


class Platform(msgspec.Struct, frozen=True):
    uv_name: str
    system: dict[str, str]  # the oldest system that a lock may assume, as conda's virtual packages


PLATFORMS = {
    "linux-64": Platform("x86_64-manylinux_2_28", {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}),
    "osx-arm64": Platform("aarch64-apple-darwin", {"__unix": "0", "__osx": "14.0"}),
}
# Those above run sixways; a lock may also be for one that runs under an emulator, and brings its own glibc.
_EMULATED_SYSTEM = {**PLATFORMS["linux-64"].system, "__glibc": "2.34"}
_TARGETS = PLATFORMS | {name: Platform(uv_name, _EMULATED_SYSTEM) for name, uv_name in EMULATED.items()}


class Wanted(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a lock was resolved from."""

    platform: str
    conda: tuple[str, ...] = ()
    python: str | None = None
    packages: tuple[str, ...] = ()
    before: str | None = None
    without: tuple[str, ...] = ()
    exact: bool = False
    day: str | None = None  # for a floating runtime, whose lock lasts one day
    over: tuple[str, ...] = ()  # for an overlay: the pins of the environment under it


class CondaPackage(msgspec.Struct, frozen=True):
    name: str
    version: str
    build: str
    subdir: str
    file: str
    noarch: str | None
    size: int
    sha256: str


class PythonPackage(msgspec.Struct, frozen=True):
    name: str
    version: str
    size: int
    sha256: tuple[str, ...]

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"


class Lock(msgspec.Struct, frozen=True):
    wanted: Wanted
    conda: tuple[CondaPackage, ...]
    python: tuple[PythonPackage, ...]

    @property
    def digest(self) -> str:
        return digest(self.conda, self.python)

    @property
    def download_bytes(self) -> int:
        return sum(package.size for package in self.conda) + sum(package.size for package in self.python)

    def encode(self) -> bytes:
        """JSON with one package a line, so that a diff shows what changed."""
        conda, python = (b",\n".join(map(msgspec.json.encode, rows)) for rows in (self.conda, self.python))
        wanted = msgspec.json.encode(self.wanted)
        return b'{"wanted":%s,\n"conda":[\n%s\n],\n"python":[\n%s\n]}\n' % (wanted, conda, python)


def read_lock(path: Path, wanted: Wanted) -> Lock | None:
    """The lock in this file, unless it is missing, damaged or was resolved from something else."""
    try:
        lock = msgspec.json.decode(path.read_bytes(), type=Lock)
    except FileNotFoundError, msgspec.DecodeError:
        return None
    return lock if lock.wanted == wanted else None


def write_lock(path: Path, wanted: Wanted) -> Lock:
    lock = Lock(wanted, _resolve_conda(wanted), _resolve_python(wanted))
    write_whole(path, lock.encode())
    return lock


def _resolve_conda(wanted: Wanted) -> tuple[CondaPackage, ...]:
    if not wanted.conda:
        return ()
    import rattler  # slow to import, and only locking needs it

    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in _TARGETS[wanted.platform].system.items()
    ]
    platforms = [rattler.Subdir(wanted.platform), rattler.Subdir("noarch")]
    try:
        records = asyncio.run(
            rattler.solve([conda_channel()], wanted.conda, platforms=platforms, virtual_packages=system)
        )
    except Exception as error:  # rattler's errors share no base class
        raise BrokenRuntime(f"Cannot resolve {', '.join(wanted.conda)}: {error}") from error
    return tuple(
        CondaPackage(
            record.name.normalized,
            str(record.version),
            str(record.build),
            record.subdir,
            record.file_name,
            "python" if record.noarch.python else "generic" if record.noarch.generic else None,
            record.size or 0,
            (record.sha256 or b"").hex(),
        )
        for record in sorted(records, key=lambda record: record.name.normalized)
    )


def _resolve_python(wanted: Wanted) -> tuple[PythonPackage, ...]:
    packages = map(_python_package, resolve_wheels(wanted) if wanted.packages else ())
    return tuple(package for package in packages if package.pin not in wanted.over)


def resolve_wheels(wanted: Wanted) -> list[dict[str, Any]]:
    """The packages, as entries of a `pylock.toml`."""
    command = [*uv_command(), "pip", "compile", "-", "--quiet", "--format=pylock.toml", "--constraints=under.txt"]
    command += [f"--python-version={wanted.python}", f"--python-platform={_TARGETS[wanted.platform].uv_name}"]
    command += [f"--python={sys.executable}", *(f"--no-emit-package={name}" for name in wanted.without)]
    command += [f"--exclude-newer={wanted.before}T00:00:00Z"] if wanted.before else []
    command += ["--no-deps"] if wanted.exact else []
    variables = {**uv_environment(), "MACOSX_DEPLOYMENT_TARGET": PLATFORMS["osx-arm64"].system["__osx"]}
    named = {canonicalize_name(Requirement(package).name) for package in wanted.packages}
    # In a folder of its own, where the user's project cannot lend uv its overrides.
    with tempfile.TemporaryDirectory() as folder:
        kept = (pin for pin in wanted.over if pin.partition("==")[0] not in named)
        Path(folder, "under.txt").write_text("\n".join(kept), encoding="utf-8")
        done = subprocess.run(
            command, input="\n".join(wanted.packages), cwd=folder, env=variables, capture_output=True, text=True
        )
    if done.returncode:
        failure = Unresolvable if re.search("No solution found|Failed to build", done.stderr) else BrokenRuntime
        raise failure(f"Cannot resolve {', '.join(wanted.packages)}: {' '.join(done.stderr.split())}")
    return list(tomllib.loads(done.stdout)["packages"])


def _python_package(entry: dict[str, Any]) -> PythonPackage:
    files = entry.get("wheels") or [entry["sdist"]]
    hashes = tuple(sorted(file["hashes"]["sha256"] for file in files))
    return PythonPackage(entry["name"], entry["version"], files[0].get("size", 0), hashes)
