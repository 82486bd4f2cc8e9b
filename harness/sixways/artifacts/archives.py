"""Unpack zip and tar archives: plain files only, inside one folder, within bounds."""

import bz2
import gzip
import lzma
import stat
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from sixways.errors import BadInput

MAX_BYTES = 32 << 30
MAX_MEMBERS = 20_000
MAX_RATIO = 100  # trained weights shrink by a tenth, and a graph as text to a twentieth
FREE_BYTES = 256 << 20  # no ratio applies below this: untrained weights may be all zeros

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_STREAMS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_CHUNK = 1 << 20


def is_archive(head: bytes) -> bool:
    return head.startswith((*ZIP_MAGIC, *_STREAMS)) or head[257:262] == b"ustar"


def unpack(path: Path, folder: Path) -> None:
    with path.open("rb") as file:
        head = file.read(8)
    written = _Meter(path, path.stat().st_size)
    with reading(path):
        for name, source in _zip_files(path) if head.startswith(ZIP_MAGIC) else _tar_files(path, head):
            if "__MACOSX" in name.parts or name.name.startswith("._"):
                continue
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("wb") as target:
                while chunk := source.read(_CHUNK):
                    written.add(len(chunk))
                    target.write(chunk)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, ValueError,
        RuntimeError,
    ) as error:  # fmt: skip
        if isinstance(error, OSError) and error.strerror:
            raise BadInput(f"{path} cannot be unpacked: {error.strerror}.") from None
        raise BadInput(f"{path} is an archive that is truncated or damaged. Copy or download it again.") from None


def check_zip(archive: ZipFile, path: Path, packed: int) -> None:
    """zipfile never gives more of a member than its stated size, so this also bounds what a runtime unpacks."""
    members = archive.infolist()
    _count(len(members), path)
    _Meter(path, packed).add(sum(member.file_size for member in members))
    for member in members:
        _inside(member.filename, path)
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise _special(member.filename, path)
        if member.flag_bits & 1:
            raise BadInput(f"{path} is encrypted. Unpack it yourself, and give the folder.")
        # zipfile inflates the other methods in memory, without a bound.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadInput(f"{path} is a zip that is not packed by deflate. Unpack it yourself, and give the folder.")


class _Meter:
    """Counts unpacked bytes, and stops at the limit."""

    def __init__(self, path: Path, packed: int, source: IO[bytes] | None = None) -> None:
        self._path, self._source, self._total = path, source, 0
        self._limit = min(MAX_BYTES, max(FREE_BYTES, MAX_RATIO * packed))

    def add(self, count: int) -> None:
        self._total += count
        if self._total > self._limit:
            raise BadInput(
                f"{self._path} unpacks to more than {self._limit >> 20} MiB, the limit for an archive of its size. "
                "If you trust it, unpack it yourself and give the folder."
            )

    def read(self, size: int) -> bytes:
        data = self._source.read(size) if self._source else b""
        self.add(len(data))
        return data


def _zip_files(path: Path) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    with ZipFile(path) as archive:
        names = archive.namelist()
        if any(name.endswith("/data.pkl") for name in names) and any(name.endswith("/version") for name in names):
            raise BadInput(f"{path} is a PyTorch file, not a TensorFlow model. Export it to ONNX first.")
        if names and all(name.endswith(".npy") for name in names):
            raise BadInput(f"{path} holds NumPy arrays (npz), not a model.")
        check_zip(archive, path, path.stat().st_size)
        for member in archive.infolist():
            if not member.filename.endswith(("/", "\\")):
                with archive.open(member) as source:
                    yield _inside(member.filename, path), source


def _tar_files(path: Path, head: bytes) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    opener = next((opener for magic, opener in _STREAMS.items() if head.startswith(magic)), open)
    with opener(path, "rb") as stream:
        if stream.read(512)[257:262] != b"ustar":
            raise BadInput(f"{path} is compressed, but is no tar archive. Decompress it first.")
        stream.seek(0)
        # Headers and skipped members are metered too.
        metered = _Meter(path, path.stat().st_size, stream)
        with tarfile.open(fileobj=cast(IO[bytes], metered), mode="r|", bufsize=1 << 16) as archive:
            for count, member in enumerate(archive, 1):
                _count(count, path)
                name = _inside(member.name, path)
                if member.isfile() and (source := archive.extractfile(member)):
                    yield name, source
                elif not member.isdir():
                    raise _special(member.name, path)
        while metered.read(_CHUNK):  # the checksum comes last
            pass


def _inside(name: str, path: Path) -> PurePosixPath:
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or PureWindowsPath(name).drive:
        raise BadInput(f"{path} is refused: its member {name!r} would land outside the folder it is unpacked in.")
    if len(relative.parts) > 32:
        raise BadInput(f"{path} is refused: its folders are nested more than 32 deep.")
    return relative


def _count(members: int, path: Path) -> None:
    if members > MAX_MEMBERS:
        raise BadInput(f"{path} has more than {MAX_MEMBERS} members. Unpack the model yourself, and give its folder.")


def _special(name: str, path: Path) -> BadInput:
    return BadInput(f"{path} is refused: its member {name!r} is a link or a device. Pack plain files only.")
