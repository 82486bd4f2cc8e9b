"""Whether one model can stand in for another without a change to its callers."""

from collections.abc import Iterator, Sequence

from sixways.artifacts.description import Port, Signature
from sixways.checking.arrays import show_shape

_BY_POSITION = ("tflite", "onnx", "keras-h5", "keras-zip", "keras-weights")  # callers may count on their order


def differences(old_format: str, old: Sequence[Signature], new_format: str, new: Sequence[Signature]) -> list[str]:
    """A sentence each. A signature that only the new model has breaks no caller."""
    if old_format != new_format:
        return [f"The format changed from {old_format} to {new_format}."]
    found = []
    for before in old:
        tagged = [each for each in new if set(each.tags) == set(before.tags)]
        after = next((each for each in tagged if each.name == before.name), None)
        if not tagged:
            now = " or ".join(dict.fromkeys(str(list(each.tags)) for each in new))
            found.append(f"The tags changed from {list(before.tags)} to {now or 'none'}.")
        elif not after:
            found.append(
                f"The signature {before.name!r} is gone. There is {', '.join(repr(each.name) for each in tagged)}."
            )
        else:
            where = f" of {before.name!r}" if before.name else ""
            for side, *ports in (("input", before.inputs, after.inputs), ("output", before.outputs, after.outputs)):
                found += _side(side, where, *ports, ordered=old_format in _BY_POSITION)
    return list(dict.fromkeys(found))


def _side(side: str, where: str, old: Sequence[Port], new: Sequence[Port], *, ordered: bool) -> Iterator[str]:
    names, now = [port.name for port in old], {port.name: port for port in new}
    if set(names) != now.keys() or (ordered and names != list(now)):
        what = "order of the " if set(names) == now.keys() else ""
        yield f"The {what}{side}s{where} changed from {names} to {list(now)}."
    for port in old:
        if other := now.get(port.name, new[0] if len(old) == len(new) == 1 else None):
            for what, one, two in (
                ("tensor", port.tensor, other.tensor),
                ("dtype", port.dtype, other.dtype),
                ("shape", show_shape(port.shape), show_shape(other.shape)),
                ("quantisation", port.quantization, other.quantization),
            ):
                if one != two:
                    yield f"The {what} of the {side} {port.name!r}{where} changed from {one} to {two}."
