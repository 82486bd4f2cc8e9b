"""Packages and modules of the user's own, laid over the Python runtimes."""

import ast
import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import distributions
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement

from sixways._images.install import uv_command, uv_environment
from sixways.errors import BadInput
from sixways.runtimes.catalogue import Added, Runtime
from sixways.storage import open_to_readers
from sixways.text import shortened

_LITTER = shutil.ignore_patterns("__pycache__", "*.pyc", ".venv", ".tox", "node_modules")


@dataclass(frozen=True)
class Overlay:
    added: Added | None = None
    imports: Sequence[str] = ()
    defined: frozenset[str] | None = field(default_factory=frozenset)  # by the imports; None where that is not known

    def over(self, runtime: Runtime) -> Runtime:
        return msgspec.structs.replace(runtime, added=self.added) if runtime.worker == "python" else runtime


@contextmanager
def gathered(packages: Sequence[tuple[str, Path]], modules: Sequence[tuple[str, Path]]) -> Iterator[Overlay]:
    """`packages` are as `--with` takes them, and `modules` as `--import`. Each has the folder where its paths start."""
    if not packages and not modules:
        yield Overlay()
        return
    with tempfile.TemporaryDirectory(prefix="sixways-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve() / "overlay"
        folder.mkdir()
        requirements = [each for package in packages for each in _bring(*package, folder)]
        local = [_copy_module(*module, folder) for module in modules]
        if absent := [name for name, found in local if not found and not packages]:
            raise BadInput(
                f"There is no module {absent[0]} in {modules[0][1]}. If a package has it, give that with --with."
            )
        brought = list(distributions(path=[str(folder)]))
        for requirement in (Requirement(each) for one in brought for each in one.requires or ()):
            if "extra" not in str(requirement.marker) and requirement.name not in {each.name for each in brought}:
                requirements.append(str(requirement))
        open_to_readers(folder)
        known = all(found for _, found in local)
        yield Overlay(
            Added(tuple(dict.fromkeys(requirements)), str(folder), _content_hash(folder)),
            [name for name, _ in local],
            frozenset(name for _, found in local for file in found for name in _definitions(file)) if known else None,
        )


def _bring(package: str, root: Path, folder: Path) -> list[str]:
    """Unpack it into `folder`, or give it back as a requirement for the index."""
    path = root / Path(package).expanduser()
    if "://" in package:
        _install(package, package, folder)
    elif path.is_file() and path.suffix == ".whl":
        try:
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(folder)
        except zipfile.BadZipFile as error:
            raise BadInput(f"{path} is not a whole wheel.") from error
    elif path.is_file():
        _install(str(path), package, folder)
    elif (path / "pyproject.toml").is_file() or (path / "setup.py").is_file():
        # A build writes into its source, so it gets a copy.
        _install(
            str(
                shutil.copytree(
                    path, Path(tempfile.mkdtemp(dir=folder.parent), "source"), symlinks=True, ignore=_LITTER
                )
            ),
            package,
            folder,
        )
    elif (path / "__init__.py").is_file():
        shutil.copytree(path, folder / path.resolve().name, ignore=_LITTER, dirs_exist_ok=True)
    else:
        try:
            return [str(Requirement(package))]
        except InvalidRequirement as error:
            raise BadInput(f"--with {package}: it is no requirement, wheel, project, package folder or URL.") from error
    return []


def _install(source: str, shown: str, folder: Path) -> None:
    command = [*uv_command(), "pip", "install", "--quiet", "--no-deps", "--reinstall", "--link-mode=copy"]
    command += [f"--python={sys.executable}", f"--target={folder}", "--", source]
    done = subprocess.run(command, env=uv_environment(), cwd=folder.parent, capture_output=True, text=True)
    if done.returncode:
        raise BadInput(f"--with {shown} cannot be built: {shortened(done.stderr, 600)}")


def _copy_module(module: str, root: Path, folder: Path) -> tuple[str, list[Path]]:
    """Its name, and the files that were copied for it: it, and the modules beside it that they import."""
    if module.endswith(".py") or "/" in module:
        path = (root / module).resolve()
        if not path.exists():
            raise BadInput(f"--import {module}: there is no such file.")
        parts, home = [path.stem], path.parent
        while (home / "__init__.py").is_file():
            parts, home = [home.name, *parts], home.parent
        module, homes = ".".join(parts), [home]
    else:
        homes = [root, root / "src"]
    if not all(part.isidentifier() for part in module.split(".")):
        raise BadInput(f"--import {module}: that is no name of a module.")
    files: list[Path] = []
    waiting, seen = [module.partition(".")[0]], set()
    while waiting:
        if (top := waiting.pop()) in seen:
            continue
        seen.add(top)
        sources = (each for home in homes for each in (home / top, home / f"{top}.py"))
        source = next((each for each in sources if each.is_file() or any(each.glob("*.py"))), None)
        # A folder of scripts that is named like a library, such as `keras/`, is no package.
        if not source or (source.is_dir() and files and not (source / "__init__.py").is_file()):
            continue
        if source.is_dir():
            new = list(Path(shutil.copytree(source, folder / top, ignore=_LITTER, dirs_exist_ok=True)).rglob("*.py"))
        else:
            new = [Path(shutil.copyfile(source, folder / source.name))]
        files += new
        waiting += (name.partition(".")[0] for file in new for name in _imported(file))
    return module, files


def _nodes(file: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(file.read_bytes())))
    except SyntaxError, ValueError:
        return []  # the runtime that imports it will say why


def _imported(file: Path) -> Iterator[str]:
    for node in _nodes(file):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _definitions(file: Path) -> list[str]:
    return [node.name for node in _nodes(file) if isinstance(node, ast.ClassDef | ast.FunctionDef)]


def _content_hash(folder: Path) -> str:
    hashed = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        # An installer's own records say where it built, which is no part of the package.
        if path.is_file() and not (path.parent.suffix == ".dist-info" and path.name != "METADATA"):
            hashed.update(f"{path.relative_to(folder)}\0{path.stat().st_size}\0".encode() + path.read_bytes())
    return hashed.hexdigest()[:12]
