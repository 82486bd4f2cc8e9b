"""Users' arrays: read them, and fit them to a model's inputs and outputs."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sixways.artifacts.description import Port, Shape
from sixways.artifacts.faults import refuse_stub
from sixways.checking.payloads import restore_example
from sixways.errors import BadInput
from sixways.runtimes.protocol import Array

Named = dict[str, Array]
Source = str | os.PathLike[str] | Mapping[str, ArrayLike]

_MAX_BYTES = 8 << 30


def read_arrays(source: Source) -> Named:
    if isinstance(source, Mapping):
        return {name: np.asarray(array) for name, array in source.items()}
    path = Path(source)
    try:
        refuse_stub(path)
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        with loaded:
            if sum(each.file_size for each in loaded.zip.infolist()) > _MAX_BYTES:
                raise BadInput(f"{path} unpacks to more than {_MAX_BYTES >> 30} GB.")
            return {name: array for name, array in loaded.items() if isinstance(array, np.ndarray)}
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        if "Object arrays" in str(error):
            raise BadInput(f"{path} holds Python objects. Save strings with dtype=bytes or dtype=str.") from error
        raise BadInput(f"{path} is not a whole .npz or .npy file, as `numpy.savez` writes.") from error


def write_arrays(path: Path, arrays: Named) -> None:
    """As `numpy.savez`, which takes neither every name nor strings without pickling them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array.astype(bytes) if array.dtype == object else array, allow_pickle=False)


def fits(shape: Shape | None, other: Shape | None) -> bool:
    if shape is None or other is None:
        return True
    return len(shape) == len(other) and all(
        None in pair or pair[0] == pair[1] for pair in zip(shape, other, strict=True)
    )


def show_shape(shape: Shape | None) -> str:
    return "any shape" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def show_ports(ports: Sequence[Port]) -> str:
    return ", ".join(f"{port.name!r} ({port.dtype or 'any dtype'} {show_shape(port.shape)})" for port in ports)


def assign(arrays: Named, ports: Sequence[Port], option: str) -> Named:
    """The arrays under their ports' names. A key is a port's name or its tensor's, and a single port takes any."""
    found = {}
    for port in ports:
        keys = (port.name, port.tensor, port.tensor.removesuffix(":0"))
        if key := next((key for key in keys if key and key in arrays), None):
            found[port.name] = key
    if len(ports) == 1 and not found:
        fitting = [key for key, array in arrays.items() if len(arrays) == 1 or fits(ports[0].shape, array.shape)]
        found = {ports[0].name: fitting[0]} if len(fitting) == 1 else {}
    if not found or (len(found) < len(ports) and arrays.keys() - found.values()):
        raise BadInput(f"{option} has the keys {', '.join(map(repr, arrays))}, and the model has {show_ports(ports)}.")
    return {name: arrays[key] for name, key in found.items()}


def fit_inputs(arrays: Named, ports: Sequence[Port], any_batch: bool) -> Named:
    if not ports:
        raise BadInput("This signature takes no inputs, so leave out --inputs.")
    given = assign(_with_sparse_parts(arrays, ports), ports, "--inputs")
    by_tensor = {port.tensor: given[port.name] for port in ports if port.tensor and port.name in given}
    fitted = {}
    for port in ports:
        array = given.get(port.name, by_tensor.get(port.tensor))
        if array is None:
            raise BadInput(f"--inputs lacks {show_ports([port])}.")
        if port.tensor and not np.array_equal(array, by_tensor[port.tensor], equal_nan=array.dtype.kind == "f"):
            raise BadInput(f"--inputs gives {port.tensor} two values: several keys of the signature name that tensor.")
        array = array.reshape(()) if port.shape == () and array.size == 1 else array
        if not fits((None, *port.shape[1:]) if any_batch and port.shape else port.shape, array.shape):
            hint = " It lacks the batch axis." if port.shape and fits(port.shape[1:], array.shape) else ""
            raise BadInput(f"--inputs has {show_shape(array.shape)} for {show_ports([port])}.{hint}")
        fitted[port.name] = cast(array, port, "--inputs")
    return fitted


def _with_sparse_parts(arrays: Named, ports: Sequence[Port]) -> Named:
    """A dense array given for a sparse input, with every element present."""
    arrays = dict(arrays)
    for name in {port.sparse for port in ports if port.name == f"{port.sparse}_indices"} & arrays.keys():
        dense = arrays.pop(name)
        arrays[f"{name}_indices"] = np.argwhere(np.ones(dense.shape))
        arrays[f"{name}_values"], arrays[f"{name}_dense_shape"] = dense.ravel(), np.array(dense.shape)
    return arrays


def cast(array: Array, port: Port, option: str) -> Array:
    """To the port's dtype, where that loses nothing but a float's last digits."""
    text = array.dtype.kind in "OSU"
    dtype = port.dtype or ("string" if text else "float32" if array.dtype.kind == "f" else array.dtype.name)
    refusal = BadInput(f"{option} has {array.dtype} values that do not fit {show_ports([port])}.")
    if text != (dtype == "string") or array.dtype.kind not in "OSUbiufc":
        raise refusal
    if text:
        if not all(isinstance(item, str | bytes) for item in array.flat):
            raise refusal
        items = [item.encode() if isinstance(item, str) else bytes(item) for item in array.flat]
        return np.array(list(map(restore_example, items)) if port.features else items, object).reshape(array.shape)
    if port.quantization and array.dtype.kind == "f":
        return quantize(array, port)
    if array.dtype.kind == "c" and not dtype.startswith("complex"):
        raise refusal
    with np.errstate(invalid="ignore", over="ignore"):
        made = array.astype(dtype)
    if not np.array_equal(*(map(np.isfinite, (made, array)) if made.dtype.kind in "fc" else (made, array))):
        raise refusal
    return made


def quantize(array: Array, port: Port) -> Array:
    assert port.quantization
    (scale, zero), limits = port.quantization, np.iinfo(port.dtype)
    return np.asarray(np.clip(np.round(array / scale) + zero, limits.min, limits.max), port.dtype)


def dequantize(array: Array, port: Port | None) -> Array:
    """The real numbers that a quantised port's integers stand for."""
    if not (port and port.quantization and array.dtype.kind in "iu"):
        return array
    scale, zero = port.quantization
    return np.asarray((array.astype("float64") - zero) * scale, "float32")
