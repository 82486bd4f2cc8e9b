"""Whole programs that load a user's model and run it once."""

from collections.abc import Mapping
from typing import NamedTuple

from sixways.artifacts.description import Signature
from sixways.artifacts.model import Model


class Snippet(NamedTuple):
    language: str
    file: str
    code: str


def snippet(
    model: Model,
    signature: Signature,
    shapes: Mapping[str, tuple[int, ...]],
    language: str,
    loader: str,
    versions: Mapping[str, str],
) -> Snippet | None:
    return None
