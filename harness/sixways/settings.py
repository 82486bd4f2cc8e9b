"""A project's `[tool.sixways]`, from the nearest `pyproject.toml`."""

import difflib
import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sixways.errors import BadInput


class _Terms(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, rename="kebab"):
    """What a model's table may say, and the project's for all of them. `docs/upgrade.md` describes the keys."""

    inputs: str | None = None
    loaders: tuple[str, ...] = ()
    atol: float | None = None
    rtol: float | None = None


class ModelTable(_Terms, kw_only=True):
    path: str
    readers: tuple[str, ...] | None = None
    expected: str | None = None
    signature: str | None = None
    tags: tuple[str, ...] = ()
    feeds: tuple[str, ...] = ()
    fetches: tuple[str, ...] = ()
    via: str | None = None
    routes: tuple[str, ...] = ()


class Table(_Terms, kw_only=True):
    base_image: str = "debian:bookworm-slim"
    expected: str = "sixways-expected.toml"
    cache_mb: Annotated[float, msgspec.Meta(ge=0, le=1e9)] = 2000
    runtimes: dict[str, dict[str, Any]] = {}
    models: tuple[str | ModelTable, ...] = ()
    readers: tuple[str, ...] = ()
    imports: tuple[str, ...] = msgspec.field(default=(), name="import")
    packages: tuple[str, ...] = msgspec.field(default=(), name="with")


@dataclass(frozen=True)
class Settings:
    file: Path
    base_image: str
    expected: Path
    runtimes: dict[str, dict[str, Any]]
    table: Table = field(default_factory=Table)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot read {path}: {error}.") from error


def load_settings() -> Settings:
    here = Path.cwd()
    candidates = [folder / "pyproject.toml" for folder in (here, *here.parents)]
    file = next((each for each in candidates if each.is_file()), candidates[0])
    try:
        table = msgspec.convert(read_toml(file).get("tool", {}).get("sixways", {}) if file.is_file() else {}, Table)
    except msgspec.ValidationError as error:
        raise BadInput(f"Bad [tool.sixways] in {file}: {error}.{_suggestion(str(error))}") from error
    return Settings(
        file,
        os.environ.get("SIXWAYS_BASE_IMAGE") or table.base_image,
        file.parent / table.expected,
        table.runtimes,
        table,
    )


def _suggestion(error: str) -> str:
    known = (ModelTable if "$.models" in error else Table).__struct_encode_fields__
    typed = re.search(r"unknown field `(.*?)`", error)
    return "".join(
        f" Did you mean `{each}`?" for each in difflib.get_close_matches(typed[1] if typed else "", known, 1)
    )
