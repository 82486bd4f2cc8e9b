"""The `.keras` zip."""

import io
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo

from sixways.artifacts.archives import check_zip, reading
from sixways.artifacts.keras import hdf5
from sixways.artifacts.keras.describe import MAX_JSON, describe, is_model, parse_json
from sixways.artifacts.model import Model
from sixways.errors import BadInput


def open_zip(path: Path) -> Model | None:
    """None for a zip of something else."""
    with reading(path), ZipFile(path) as archive:
        names = set(archive.namelist())
        if "config.json" not in names:
            return None
        check_zip(archive, path, path.stat().st_size)
        config = _json(archive, "config.json", path)
        if not is_model(config):
            return None
        metadata = _json(archive, "metadata.json", path) if "metadata.json" in names else None
        stores = [archive.getinfo(name) for name in sorted(names) if name.endswith((".h5", ".npz"))]
        hazards = [hazard for member in stores for hazard in _screen(archive, member, path)]
    note = f"It is a .keras zip named {path.name}. Keras goes by the name, and may not load it until it ends in .keras."
    return describe(
        [path],
        "keras-zip",
        config,
        version=metadata.get("keras_version") if isinstance(metadata, dict) else None,
        weights="present" if stores else "missing",
        hazards=hazards,
        notes=[] if path.suffix == ".keras" else [note],
        unrunnable="" if stores else "The zip holds no model.weights.h5. Save the model again.",
    )


def _json(archive: ZipFile, name: str, path: Path) -> Any:
    if archive.getinfo(name).file_size > MAX_JSON:
        raise BadInput(f"{name} in {path} is too large: the limit is {MAX_JSON >> 20} MiB.")
    with archive.open(name) as file:
        return parse_json(file.read(MAX_JSON), f"{name} in {path}")


def _screen(archive: ZipFile, member: ZipInfo, path: Path) -> list[str]:
    with _seekable(archive, member, path) as file:
        if member.filename.endswith(".h5"):
            return hdf5.read(file, f"{member.filename} in {path}").hazards
        with ZipFile(file) as arrays:
            check_zip(arrays, path, path.stat().st_size)
            if any(_is_pickled(arrays, name) for name in arrays.namelist()):
                return [f"{member.filename} holds pickled objects, which run code when they are loaded."]
    return []


def _is_pickled(arrays: ZipFile, name: str) -> bool:
    from numpy.lib import format as npy

    with arrays.open(name) as file:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        return bool(read(file)[2].hasobject)


@contextmanager
def _seekable(archive: ZipFile, member: ZipInfo, path: Path) -> Iterator[IO[bytes]]:
    """A seek in zipfile's own reader reads all that lies before its target."""
    with archive.open(member) as source:
        if member.compress_type == ZIP_STORED:
            with path.open("rb") as file:
                file.seek(member.header_offset + 26)
                start = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
                yield io.BufferedReader(_Window(file, start, member.file_size))
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(source, copy)
                yield copy


class _Window(io.RawIOBase):
    """A stretch of a file, as a file."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._at = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._at)
        data = self._file.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
