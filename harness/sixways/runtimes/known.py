"""The runtimes that a user can name: the shipped ones, the project's own, and releases resolved on demand."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import Requirement

from sixways.errors import BadInput
from sixways.folders import IMAGES
from sixways.runtimes.catalogue import Catalogue, Runtime, select
from sixways.runtimes.on_demand import derive
from sixways.settings import Settings, read_toml


def load_catalogue(settings: Settings | None = None) -> Catalogue:
    shipped = IMAGES / "catalogue.toml"
    catalogue: Catalogue = {}
    _add_rows(catalogue, read_toml(shipped), shipped, IMAGES / "locks")
    if settings:
        _add_rows(catalogue, settings.runtimes, settings.file, settings.file.parent / "sixways-locks")
    return catalogue


def find_runtimes(patterns: Iterable[str], catalogue: Catalogue, kind: str = "runtime") -> list[str]:
    """The ids that the globs name. One that names a release outside the catalogue is added to it."""
    patterns = list(patterns)
    for pattern in patterns:
        _add_release(catalogue, pattern)
    return select(patterns, (id for id, row in catalogue.items() if row.writes or kind != "writer"), kind)


def _add_release(catalogue: Catalogue, id: str) -> None:
    if id not in catalogue and (runtime := derive(id)):
        if runtime.base:
            _add_release(catalogue, runtime.base)
        catalogue[id] = runtime


def _add_rows(catalogue: Catalogue, rows: Mapping[str, Mapping[str, Any]], file: Path, locks: Path) -> None:
    for id, row in rows.items():
        try:
            if id in catalogue:
                raise ValueError("sixways has a runtime of that name; choose another")
            if dotted := next((key for key, value in row.items() if isinstance(value, dict)), None):
                raise ValueError(f'an id with a dot needs quotes, as in "{id}.{dotted}"')
            runtime = msgspec.convert({**row, "id": id, "locks": str(locks), "added": None}, Runtime)
            _check(runtime, catalogue)
            if not runtime.image:  # it starts in a folder of its own
                words = (
                    str(file.parent / each) if (file.parent / each).is_file() else each for each in runtime.command
                )
                runtime = msgspec.structs.replace(runtime, command=tuple(words))
            runtime = msgspec.structs.replace(runtime, worker="own") if runtime.own else runtime
        except (ValueError, msgspec.ValidationError) as error:
            raise BadInput(f"Bad runtime {id!r} in {file}: {str(error).splitlines()[0]}.") from error
        catalogue[id] = runtime


def _check(runtime: Runtime, catalogue: Catalogue) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", runtime.id):
        raise ValueError("an id has up to 64 letters, digits, dots, dashes and underscores")
    if runtime.own:
        if msgspec.structs.replace(runtime, command=(), image=None, locks=None) != Runtime(id=runtime.id):
            raise ValueError("a reader with a `command` or an `image` takes no other field")
        return
    workers = sorted(path.parent.name for path in IMAGES.glob("*/worker.toml"))
    if runtime.worker not in workers:
        raise ValueError(f"`worker` is one of {', '.join(workers)}")
    for package in filter(None, (*runtime.packages, runtime.macos)):
        if Requirement(package).url:
            raise ValueError(f"{package!r} is a URL, and a lock takes only names and versions")
    if runtime.before:
        date.fromisoformat(runtime.before)
    if runtime.base:
        _add_release(catalogue, runtime.base)
        if runtime.base not in catalogue or catalogue[runtime.base].base or runtime.python:
            raise ValueError("`base` must name an earlier runtime that has no base, and gives the `python`")
        if runtime.conda:
            raise ValueError("`conda` packages cannot be laid over a `base`")
    elif not ((runtime.packages or runtime.conda) and re.fullmatch(r"3\.\d+(\.\d+)?", runtime.python or "")):
        raise ValueError('it needs a `base`, or `packages` and a `python` such as "3.11"')
