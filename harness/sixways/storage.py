"""Hash plain data, and write files so that a reader never sees half of one."""

import hashlib
import uuid
from pathlib import Path

import msgspec


def digest(*parts: object) -> str:
    """A short hash of JSON-like values that does not depend on the order of keys."""
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:12]


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
