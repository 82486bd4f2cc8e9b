"""Stand-in inputs that are short to write down, and valid."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sixways.artifacts.description import Feature, Port, Signature

_PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c636064640400000a00046777892f0000000049454e44ae426082"
)


class Feed(NamedTuple):
    name: str
    tensor: str
    dtype: str
    shape: tuple[int, ...]
    values: Sequence[int] | Sequence[bytes]  # one for every element, or all of them
    note: str  # for a comment, so never text from the file
    resized: bool  # whether the file may state another shape


def stand_ins(signature: Signature, shapes: Mapping[str, tuple[int, ...]], words: Sequence[bytes]) -> list[Feed]:
    def shape(port: Port) -> tuple[int, ...]:
        stated = (None,) if port.shape is None else port.shape
        return tuple(map(int, shapes.get(port.name, [1 if size is None else size for size in stated])))

    sizes = {port.name: shape(port) for port in signature.inputs}
    word = words[0] if words else b"1"  # which also parses as a number
    structure: dict[str, list[int]] = {}
    for whole in {port.sparse for port in signature.inputs} - {""}:
        structure |= _structure([port for port in signature.inputs if port.sparse == whole], sizes)
    return [
        Feed(
            port.name,
            port.tensor or port.name,
            port.dtype or "float32",
            sizes[port.name],
            *((structure[port.name], "") if port.name in structure else _values(port, word)),
            resized=sizes[port.name] != port.shape,
        )
        for port in signature.inputs
    ]


def _structure(parts: Sequence[Port], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, list[int]]:
    """The parts of a sparse or ragged tensor that say where its values lie."""
    parts = sorted(parts, key=lambda port: (port.name.endswith("_dense_shape"), port.name))
    first = shapes[parts[0].name]
    if len(parts) == 3 and len(first) == 2 and parts[0].dtype == "int64":  # sparse, with one value a row
        rows, others = max(first[0], 1), first[1] - 1
        indices = [each for row in range(rows) for each in [row, *[0] * others]]
        return {parts[0].name: indices, parts[2].name: [rows, *[1] * others]}
    splits, total = {}, first[0] if first else 1
    for part in reversed(parts[1:]):  # ragged, from the innermost rows outwards
        rows = math.prod(shapes[part.name]) - 1
        splits[part.name] = [0, *(total * (row + 1) // rows for row in range(rows))]
        total = rows
    return splits


def _values(port: Port, word: bytes) -> tuple[Sequence[int] | Sequence[bytes], str]:
    if port.dtype == "string":
        strings = {
            "text": (word, ""),
            "image": (_PIXEL, "a PNG of one pixel"),
            "example": (_example(port.features, word), "a serialised tf.train.Example"),
        }
        text, note = strings[port.content]
        return [text], note
    if port.below is not None:
        return [int(port.below > 1)], f"indexes below {port.below}"
    if port.quantization and port.quantization[0]:
        return [1], "quantised: round(real / {:.9g}) + {}".format(*port.quantization)
    return [1], ""


def _field(number: int, content: bytes) -> bytes:
    head, size = bytearray([number << 3 | 2]), len(content)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + content


def _example(features: Sequence[Feature], word: bytes) -> bytes:
    """The field numbers are those of example.proto and feature.proto."""

    def entry(feature: Feature) -> bytes:
        lists = {
            "string": (1, _field(1, _PIXEL if feature.content == "image" else word) * feature.size),
            "float32": (2, _field(1, struct.pack("<f", 1) * feature.size)),
            "int64": (3, _field(1, b"\1" * feature.size)),
        }
        return _field(1, _field(1, feature.name.encode()) + _field(2, _field(*lists[feature.dtype])))

    return _field(1, b"".join(map(entry, features))) if features else b""
