"""NumPy arrays to and from the protocol's tensor files. The controller uses this module too."""

import struct
from typing import Any, Sequence

import numpy as np


def dtype_name(array: Any) -> str:
    return "string" if array.dtype.kind in "OSU" else str(array.dtype.name)


def encode(array: Any) -> bytes:
    if dtype_name(array) != "string":
        return bytes(array.tobytes())
    items = [item.encode("utf-8") if isinstance(item, str) else bytes(item) for item in array.flat]
    return b"".join(struct.pack("<Q", len(item)) + item for item in items)


def decode(content: bytes, dtype: str, shape: Sequence[int]) -> Any:
    if dtype != "string":
        return np.frombuffer(content, dtype).reshape(shape).copy()
    items = []
    start = 0
    while start < len(content):
        end = start + 8 + int.from_bytes(content[start : start + 8], "little")
        if end > len(content):
            raise ValueError("a string runs past the end of its tensor file")
        items.append(content[start + 8 : end])
        start = end
    return np.array(items, dtype=object).reshape(shape)


def shake(array: Any, size: float, random: Any) -> Any:
    """Each element moved by up to this share of the largest."""
    if array.dtype.kind != "f":
        return array
    noise = random.uniform(-size, size, array.shape) * float(np.abs(array[np.isfinite(array)]).max(initial=0))
    return np.where(array == 0, array, array + noise).astype(array.dtype)  # a zero may be a mask
