"""A project's `[tool.sixways]`, from the nearest `pyproject.toml`."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sixways.errors import BadInput


class _Table(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    base_image: str = "debian:bookworm-slim"
    expected: str = "sixways-expected.toml"
    runtimes: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class Settings:
    file: Path
    base_image: str
    expected: Path
    runtimes: dict[str, dict[str, Any]]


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
        table = msgspec.convert(read_toml(file).get("tool", {}).get("sixways", {}) if file.is_file() else {}, _Table)
    except msgspec.ValidationError as error:
        raise BadInput(f"Bad [tool.sixways] in {file}: {error}.") from error
    return Settings(
        file, os.environ.get("SIXWAYS_BASE_IMAGE") or table.base_image, file.parent / table.expected, table.runtimes
    )
