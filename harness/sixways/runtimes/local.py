"""The local launcher: runtimes are folders in the user's cache, and workers are child processes."""

import contextlib
import os
import platform
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from sixways.errors import BadInput, BrokenRuntime
from sixways.folders import IMAGES, cache
from sixways.runtimes.launcher import Sink, Stored
from sixways.runtimes.recipe import Environment, Recipe
from sixways.runtimes.tether import tethered
from sixways.storage import write_whole

_READY = ".sixways-ready"  # holds the size, which takes a second a folder to count
_USES = ".sixways-uses"
_HOSTS = {("Linux", "x86_64"): "linux-64", ("Darwin", "arm64"): "osx-arm64"}


class LocalProcess:
    def __init__(self, command: Sequence[str], variables: Mapping[str, str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(
            tethered(command), stdin=pipe, stdout=pipe, stderr=pipe, env=variables, cwd=folder, start_new_session=True
        )

    def send(self, line: bytes) -> None:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._child.stdin.write(line)
            self._child.stdin.flush()

    def pump(self, replies: Sink, log: Sink) -> int:
        assert self._child.stdout and self._child.stderr
        with contextlib.suppress(BrokenPipeError), self._child, selectors.DefaultSelector() as streams:
            streams.register(self._child.stdout, selectors.EVENT_READ, replies)
            streams.register(self._child.stderr, selectors.EVENT_READ, log)
            while streams.get_map():
                ready = streams.select(timeout=0.5)
                if not ready and self._child.poll() is not None:
                    break  # it has ended, and a child of its own holds the pipes
                for stream, _ in ready:
                    if chunk := os.read(stream.fd, 1 << 16):
                        stream.data(chunk)
                    else:
                        streams.unregister(stream.fileobj)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout=5)  # before closing its input, which would kill it and hide its status
        return self._child.wait()

    def kill(self) -> None:
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)


class LocalLauncher:
    name = "local"

    def __init__(self) -> None:
        system = platform.system(), platform.machine()
        if system not in _HOSTS:
            raise BadInput(
                f"The locks serve Linux on x86-64 and macOS on Apple Silicon, and this is {' '.join(system)}: "
                "start a Docker engine and use `--backend docker` (on Windows, run sixways inside WSL)."
            )
        self.platform = _HOSTS[system]
        self.root = cache()

    def missing(self, recipe: Recipe) -> list[Environment]:
        return [each for each in recipe.environments if not self._is_ready(each.folder)]

    def is_built(self, recipe: Recipe) -> bool:
        return self._is_ready(recipe.folder) and not self.missing(recipe)

    def build(self, recipe: Recipe) -> None:
        for environment in self.missing(recipe):
            self._install(environment, recipe)
        self._once(recipe.folder, lambda work: self._compile(recipe, work))

    def start(self, recipe: Recipe, shared: Path, scratch: Path) -> LocalProcess:
        return LocalProcess(recipe.command(self.root), recipe.variables(self.root, scratch), scratch)

    def stored(self) -> list[Stored]:
        shared = [*self.root.glob("environments/*/"), *self.root.glob("downloads/")]
        stored = [Stored(str(path.relative_to(self.root)), None, (), 0) for path in shared]
        for mark in self.root.glob(f"workers/*/{_READY}"):
            uses = tuple((mark.parent / _USES).read_text(encoding="utf-8").split())
            place = f"workers/{mark.parent.name}"
            size = sum(int((self.root / each / _READY).read_bytes()) for each in (place, *uses) if self._is_ready(each))
            stored.append(Stored(place, mark.parent.name.rpartition("-")[0], uses, size))
        return stored

    def delete(self, place: str) -> None:
        with FileLock(self.root / f"{place}.lock"):
            (self.root / place / _READY).unlink(missing_ok=True)
            shutil.rmtree(self.root / place)

    def _is_ready(self, folder: str) -> bool:
        return (self.root / folder / _READY).exists()

    def _once(self, folder: str, make: Callable[[Path], None]) -> None:
        """Environments hold their own path, so they are built in place and count only once they are marked."""
        if self._is_ready(folder):
            return
        target = self.root / folder
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(prefix="sixways-build-") as work:
            if self._is_ready(folder):
                return
            shutil.rmtree(target, ignore_errors=True)
            target.mkdir()
            try:
                make(Path(work))
            except BaseException:
                shutil.rmtree(target, ignore_errors=True)
                raise
            write_whole(target / _READY, b"%d" % _folder_size(target))

    def _install(self, environment: Environment, recipe: Recipe) -> None:
        def make(work: Path) -> None:
            (work / "lock.json").write_bytes(environment.lock.encode())
            folders = environment.folder, recipe.installer_of(environment).folder, "downloads"
            places = [self.root / folder for folder in folders]
            command = [sys.executable, "-P", str(IMAGES / "install.py"), "lock.json", *map(str, places)]
            _run(f"Installing {environment.name}", command, {}, work)

        self._once(environment.folder, make)

    def _compile(self, recipe: Recipe, work: Path) -> None:
        for name, content in recipe.sources.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)
        variables = {**recipe.build_variables(self.root), "DOWNLOADS": str(self.root / "downloads")}
        _run(f"Building {recipe.runtime.id}", ["bash", "build.sh"], variables, work / recipe.runtime.worker)
        uses = "\n".join(each.folder for each in recipe.environments)
        (self.root / recipe.folder / _USES).write_text(uses, encoding="utf-8")


def _folder_size(folder: Path) -> int:
    return sum(Path(parent, name).lstat().st_size for parent, _, names in os.walk(folder) for name in names)


def _run(what: str, command: Sequence[str], variables: Mapping[str, str], folder: Path) -> None:
    output = bytearray()
    process = LocalProcess(command, {**os.environ, **variables}, folder)
    if process.pump(output.extend, output.extend):
        raise BrokenRuntime(f"{what} failed:\n{output[-3000:].decode(errors='replace').strip()}")
