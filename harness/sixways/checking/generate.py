"""Inputs for a model whose user gave none."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sixways.artifacts.description import Port
from sixways.checking.arrays import Named, dequantize, show_ports
from sixways.checking.payloads import example, png
from sixways.errors import BadInput
from sixways.runtimes.protocol import Array

_BATCHES = (1, 1, 3)  # of the calls, where the batch size is open
_MAX_ELEMENTS = 1 << 28
_WORDS = (b"1", b"23", b"the", b"a red fox", b"caf\xc3\xa9")


class _Style(NamedTuple):
    size: int  # of an open axis
    rank: int = 1  # where it is not known
    timid: bool = False  # no negative numbers, for a logarithm; only 0 and 1, for a mask


# A file rarely says what sizes and values it takes, so these are tried in turn.
_STYLES = (
    _Style(8), _Style(8, timid=True), _Style(64, 0), _Style(224, 2), _Style(224, 0, True), _Style(3, 2), _Style(1, 4),
    _Style(16000),
)  # fmt: skip


def generate(ports: Sequence[Port], words: Sequence[bytes]) -> Iterator[list[Named]]:
    """Sequences of calls, the likeliest to run first. Two calls differ in values, and a third in its batch size."""
    seen = set()
    for style in _STYLES:
        shapes = dict.fromkeys(tuple(_shape(port, style, batch) for port in ports) for batch in _BATCHES)
        key = (*shapes, style.timid)
        if key not in seen and max(sum(map(math.prod, each)) for each in shapes) <= _MAX_ELEMENTS:
            seen.add(key)
            drawer = _Drawer(style, words)
            yield [drawer.call(ports, batch) for batch in _BATCHES[: 1 + len(shapes)]]
    if not seen:
        raise BadInput(f"Inputs of {show_ports(ports)} are too large to generate. Give them with --inputs.")


def _shape(port: Port, style: _Style, batch: int) -> tuple[int, ...]:
    shape = (None,) * style.rank if port.shape is None else port.shape
    # A lone open axis of numbers is as likely a signal as a batch, and a batch of 8 does no harm.
    first = style.size if port.shape == (None,) and port.dtype.startswith("float") and not port.sparse else batch
    return tuple((style.size if axis else first) if size is None else size for axis, size in enumerate(shape))


class _Drawer:
    def __init__(self, style: _Style, words: Sequence[bytes]) -> None:
        self._style = style
        self._words = words or _WORDS
        self._random = np.random.default_rng(0)

    def call(self, ports: Sequence[Port], batch: int) -> Named:
        by_tensor: Named = {}  # several keys may name one tensor
        for port in ports:
            by_tensor[port.tensor or port.name] = (
                self._part(port, ports, batch) if port.sparse else self._dense(port, batch)
            )
        return {port.name: by_tensor[port.tensor or port.name] for port in ports}

    def _dense(self, port: Port, batch: int) -> Array:
        return self._values(port, _shape(port, self._style, batch))

    def _part(self, port: Port, ports: Sequence[Port], batch: int) -> Array:
        """Of a sparse or ragged tensor with one element a row."""
        part = port.name.removeprefix(f"{port.sparse}_")
        if part in ("values", "0"):
            return self._values(port, (batch, *(size or 1 for size in (port.shape or ())[1:])))
        if part.isdigit():
            return np.arange(batch + 1, dtype=port.dtype)
        sizes = next(each.shape for each in ports if each.name == f"{port.sparse}_dense_shape")
        rest = ((sizes and sizes[0]) or 2) - 1
        rows = [[row] + [0] * rest for row in range(batch)]
        return np.array(rows if part == "indices" else [batch] + [1] * rest, "int64")

    def _values(self, port: Port, shape: tuple[int, ...]) -> Array:
        random, timid = self._random, self._style.timid
        if port.dtype == "string":
            return np.array([self._string(port) for _ in range(math.prod(shape))], object).reshape(shape)
        dtype = np.dtype(port.dtype or "float32")
        if port.quantization:
            # Where a float model is compared with a quantised one, both get what the latter can hold.
            limits = np.iinfo(dtype if dtype.kind in "iu" else "int8")
            drawn = random.integers(limits.min, limits.max, shape, endpoint=True)
            return np.asarray(drawn if dtype.kind in "iu" else dequantize(np.asarray(drawn), port), dtype)
        if dtype.kind in "fc" and not port.below:
            return np.asarray(random.uniform(0.05 if timid else -1, 1, shape), dtype)
        below = 2 if timid or dtype.kind == "b" else 256 if dtype == "uint8" else 10
        most = np.iinfo(dtype).max if dtype.kind in "iu" else 2**24
        return np.asarray(random.integers(0, min(port.below or below, most), shape), dtype)

    def _string(self, port: Port) -> bytes:
        if port.content == "image":
            return png(self._random.integers(0, 256, (64, 64, 3)))
        if port.content == "example":
            parts = {each: Port(name=each.name, dtype=each.dtype, content=each.content) for each in port.features}
            return example({each.name: self._values(part, (each.size,)) for each, part in parts.items()})
        words = self._words[:2] if self._style.timid else self._words
        return words[int(self._random.integers(len(words)))]
