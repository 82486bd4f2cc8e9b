"""Which input and output of one file stand for which of another."""

import re
from collections.abc import Mapping, Sequence

import msgspec

from sixways.artifacts.description import Port
from sixways.checking.arrays import Named, fits, show_ports
from sixways.checking.baseline import apart
from sixways.errors import BadInput
from sixways.matrix.steps import natural


def _plain(name: str) -> str:
    """Without what exporters add."""
    return re.sub(r"^serving_default_|:0$", "", name)


def _alike(one: Port, other: Port) -> bool:
    numbers = one.quantization or other.quantization or not (one.dtype and other.dtype)
    # A TFLite file may fix the batch size, and can still be resized.
    return bool(numbers or one.dtype == other.dtype) and fits(
        one.shape and one.shape[1:], other.shape and other.shape[1:]
    )


def pair_inputs(
    own: Sequence[Port], theirs: Sequence[Port], told: Mapping[str, str], in_order: bool = False
) -> dict[str, str] | None:
    """For each own input, the name of theirs. None if the two do not take the same inputs.

    `told` has the user's pairs, theirs first. `in_order` is for our own exports, which number what they rename.
    """
    told = {second: first for first, second in told.items()}
    if unknown := (told.keys() - {port.name for port in own}) | (set(told.values()) - {port.name for port in theirs}):
        raise BadInput(f"--pair names no input {min(unknown)!r}. They are {show_ports(theirs)}, and {show_ports(own)}.")
    if len(own) != len(theirs):
        return None
    by_name = {_plain(port.name): port.name for port in theirs if port.name not in told.values()}
    pairs = {port.name: by_name[_plain(port.name)] for port in own if _plain(port.name) in by_name}
    pairs = {**(pairs if len(pairs.keys() | told.keys()) == len(own) else {}), **told}
    for port in sorted(own, key=lambda port: natural(port.name)):
        if port.name not in pairs:
            fitting = [each for each in theirs if each.name not in pairs.values() and _alike(port, each)]
            if len(fitting) > 1 and not in_order:
                raise BadInput(
                    f"The second model's input {port.name!r} could be {show_ports(fitting)}. "
                    "Say which with --pair FIRST=SECOND."
                )
            if not fitting:
                return None
            pairs[port.name] = fitting[0].name
    named = {port.name: port for port in theirs}
    return pairs if all(_alike(port, named[pairs[port.name]]) for port in own) else None


def narrowed(port: Port, other: Port) -> Port:
    """An input, with what the other model needs of it too."""
    shape = port.shape or other.shape
    if port.shape and other.shape:
        shape = tuple(one if one is not None else two for one, two in zip(port.shape, other.shape, strict=True))
    quantization = port.quantization or other.quantization
    if other.quantization and not port.quantization and other.dtype == "uint8":
        quantization = other.quantization[0], other.quantization[1] - 128  # as the int8 that is drawn for a float
    return msgspec.structs.replace(port, shape=shape, below=port.below or other.below, quantization=quantization)


def pair_outputs(expected: Named, actual: Named) -> dict[str, str]:
    """For each expected output, the name of the actual one: the same name, or else the nearest in value."""
    by_name = {_plain(name): name for name in actual}
    if all(_plain(name) in by_name for name in expected):
        return {name: name if name in actual else by_name[_plain(name)] for name in expected}
    candidates = [(one, other) for one in expected for other in actual]
    pairs: dict[str, str] = {}
    for one, other in sorted(
        candidates,
        key=lambda pair: (expected[pair[0]].shape != actual[pair[1]].shape, apart(expected[pair[0]], actual[pair[1]])),
    ):
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return {name: pairs[name] for name in expected if name in pairs}
