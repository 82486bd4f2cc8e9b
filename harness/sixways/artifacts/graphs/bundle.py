"""A checkpoint's files, and the table of variables in its index."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sixways.artifacts.description import Port
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.graphs.protos import decode
from sixways.artifacts.graphs.tensors import dtype_name, shape_of
from sixways.errors import BadInput

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")


class Bundle(NamedTuple):
    files: list[Path]
    variables: list[Port]
    places: dict[str, tuple[Path, int, int]]  # the shard, offset and size of each that is not saved in slices


def is_table(path: Path) -> bool:
    """An index is a LevelDB table, and so is a whole checkpoint of the first format."""
    if not path.is_file() or path.stat().st_size < 48:
        return False
    with path.open("rb") as file:
        file.seek(-8, 2)
        return file.read() == _MAGIC


def read_bundle(prefix: Path) -> Bundle | None:
    """None where there is no file of it at all."""
    index = Path(f"{prefix}.index")
    if not index.is_file():
        if any(prefix.parent.glob(f"{glob.escape(prefix.name)}.data-*-of-*")):
            raise BadInput(f"{index} is missing, and the variables cannot be read without it.")
        older = [prefix, *sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}-?????-of-?????"))]
        return Bundle(tables, [], {}) if (tables := list(filter(is_table, older))) else None
    refuse_stub(index)
    try:
        if not is_table(index) or index.stat().st_size > 1 << 28:
            raise ValueError
        rows = dict(_rows(index.read_bytes()))
        header = decode("BundleHeader", rows.pop(b""))
        entries = {key: decode("BundleEntry", value) for key, value in rows.items()}
        if header is None or any(each is None for each in entries.values()):
            raise ValueError
    except ValueError, LookupError:
        raise BadInput(f"{index} is truncated or damaged. Copy or download it again.") from None
    ends: dict[int, int] = {}
    for entry in entries.values():
        ends[entry.shard_id] = max(ends.get(entry.shard_id, 0), entry.offset + entry.size)
    files = [index]
    for number in range(header.num_shards):
        shard = Path(f"{prefix}.data-{number:05}-of-{header.num_shards:05}")
        if not shard.is_file():
            raise BadInput(f"{shard} is missing. It holds the values of the variables.")
        if needed := ends.get(number):
            refuse_stub(shard)
            if (size := shard.stat().st_size) < needed:
                raise BadInput(f"{shard} is truncated: it has {size} of {needed} bytes. Copy or download it again.")
        files.append(shard)
    whole = {key.decode(errors="replace"): each for key, each in entries.items() if not key.startswith(b"\0")}
    ports = [Port(name=name, dtype=dtype_name(each.dtype), shape=shape_of(each.shape)) for name, each in whole.items()]
    stored = {name: each for name, each in whole.items() if each.size and 0 <= each.shard_id < header.num_shards}
    return Bundle(
        files, ports, {name: (files[1 + each.shard_id], each.offset, each.size) for name, each in stored.items()}
    )


def _varints(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    values = []
    for _ in range(count):
        value = 0
        for shift in range(0, 70, 7):
            value |= (data[at] & 127) << shift
            at += 1
            if data[at - 1] < 128:
                break
        values.append(value)
    return values, at


def _rows(table: bytes) -> Iterator[tuple[bytes, bytes]]:
    (_, _, start, size), _ = _varints(table, len(table) - 48, 4)
    done = 0
    for _, handle in _block(table, start, size):
        (start, size), _ = _varints(handle, 0, 2)
        if start < done:
            raise ValueError
        done = start + size
        yield from _block(table, start, size)


def _block(table: bytes, start: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    block = table[start : start + size]
    if table[start + size]:
        block = _unsnap(block)
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    at, key = 0, b""
    while at < end:
        (shared, fresh, length), at = _varints(block, at, 3)
        if shared + fresh > 1 << 13:
            raise ValueError
        key = key[:shared] + block[at : at + fresh]
        at += fresh + length
        yield key, block[at - length : at]


def _unsnap(data: bytes) -> bytes:
    """Some builds of TensorFlow compress the index with Snappy."""
    (total,), at = _varints(data, 0, 1)
    plain = bytearray()
    while at < len(data):
        kind, length = data[at] & 3, (data[at] >> 2) + 1
        width = (max(length - 60, 0), 1, 2, 4)[kind]
        number = int.from_bytes(data[at + 1 : at + 1 + width], "little")
        at += 1 + width
        if kind == 0:
            length = number + 1 if width else length
            plain += data[at : at + length]
            at += length
            continue
        if kind == 1:
            number, length = number | (length - 1) >> 3 << 8, ((length - 1) & 7) + 4
        if not 0 < number <= len(plain):
            raise ValueError
        start = len(plain) - number
        plain += (plain[start : start + length] * (length // number + 1))[:length]
    if len(plain) != total:
        raise ValueError
    return bytes(plain)
