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


def open_to_readers(folder: Path) -> None:
    """In a container they may be another user."""
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
