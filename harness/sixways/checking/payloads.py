"""Strings that a model decodes: tf.Example records and images. No installed library writes either."""

import struct
import zlib
from collections.abc import Mapping

import numpy as np

from sixways.runtimes.protocol import Array


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _feature(values: Array) -> bytes:
    if values.dtype == object:
        return _field(1, b"".join(_field(1, each) for each in values.flat))
    if values.dtype.kind == "f":
        return _field(2, _field(1, values.astype("<f4").tobytes()))
    return _field(3, _field(1, b"".join(_varint(int(each) % 2**64) for each in values.flat)))


def example(features: Mapping[str, Array]) -> bytes:
    entries = (_field(1, _field(1, name.encode()) + _field(2, _feature(each))) for name, each in features.items())
    return _field(1, b"".join(entries))


def restore_example(record: bytes) -> bytes:
    """NumPy drops a string's trailing zero bytes. A record starts with its length, which tells how many it had."""
    end = next((index for index, byte in enumerate(record[:5]) if index and byte < 128), 0)
    length = sum((byte & 127) << 7 * index for index, byte in enumerate(record[1 : end + 1]))
    return record.ljust(end + 1 + length, b"\0") if record.startswith(b"\n") and length < 2**24 else record


def png(pixels: Array) -> bytes:
    """From height by width by 3 bytes. TensorFlow's JPEG decoder takes a PNG too."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    height, width, _ = pixels.shape
    rows = np.insert(pixels.reshape(height, -1), 0, 0, axis=1).astype("uint8")
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows.tobytes())) + chunk(b"IEND", b"")
