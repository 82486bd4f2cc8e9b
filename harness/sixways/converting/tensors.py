"""NumPy arrays to TensorProto, and back."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorboard.compat.proto.attr_value_pb2 import AttrValue
from tensorboard.compat.proto.tensor_pb2 import TensorProto

from sixways.artifacts.description import Port
from sixways.artifacts.graphs.tensors import dtype_name as proto_dtype
from sixways.artifacts.graphs.tensors import dtype_number
from sixways.artifacts.rewrites import Blocked
from sixways.checking.arrays import Named, cast, read_arrays, write_arrays
from sixways.converting.outcome import Converted
from sixways.converting.workshop import Workshop
from sixways.errors import BadInput
from sixways.matrix.cells import blank
from sixways.matrix.compare import compare
from sixways.matrix.steps import call
from sixways.runtimes.catalogue import NEWEST
from sixways.runtimes.client import Worker
from sixways.runtimes.pool import Place
from sixways.runtimes.protocol import DTYPES, Array, Loaded, Loader, dtype_name
from sixways.storage import open_to_readers

_MAX_BYTES = 2**31 - 1024  # of a protobuf message


def read_through(shop: Workshop, runtime: str, loader: Loader, path: Path, names: Sequence[str]) -> Named:
    """The tensors that a runtime reads from a file that holds no model."""

    def step(worker: Worker) -> Named:
        told = {"path": str(path), "tags": [], "signature": "", "inputs": [], "outputs": names}
        loaded = worker.ask("load", Loaded, None, format=loader.format, loader=loader.name, **told)
        return dict(call(worker, loaded, [], [], 1))

    return shop.attempt(blank("", runtime, None, runtime, loader), Place(runtime), step)


def _proto(name: str, array: Array) -> Any:
    if dtype_name(array) not in DTYPES or array.nbytes > _MAX_BYTES:
        raise BadInput(f"A TensorProto cannot hold {name!r}, which is {array.nbytes:,} bytes of {array.dtype}.")
    proto = TensorProto(dtype=dtype_number(dtype_name(array)))
    for size in array.shape:
        proto.tensor_shape.dim.add(size=size)
    if array.dtype == object:
        proto.string_val.extend(array.flat)
    else:
        proto.tensor_content = array.tobytes()
    return proto


def _decoded(shop: Workshop, reader: str, protos: Sequence[Any]) -> list[Array]:
    """By the reader's own parser; `make_ndarray` is a second one, in Python, that lacks some dtypes."""
    folder, names = shop.folder(), [f"t{index}" for index in range(len(protos))]
    for name, proto in zip(names, protos, strict=True):
        (folder / f"{name}.pb").write_bytes(proto.SerializeToString())
    open_to_readers(folder)
    loaders = [
        each for each in shop.hello(reader).loaders if each.format == "tensorproto" and each.name != "make_ndarray"
    ]
    if not loaders:
        raise Blocked(f"{reader} reads no TensorProto.")
    return list(read_through(shop, reader, loaders[0], folder, names).values())


def to_protos(shop: Workshop, source: Path, readers: Sequence[str], out: Path) -> Converted:
    """One array gives a file, and several a folder."""
    arrays = {
        name: cast(array, Port(name=name, dtype=dtype_name(array)), str(source))
        if dtype_name(array) in DTYPES
        else array
        for name, array in read_arrays(source).items()
    }
    if not arrays:
        raise BadInput(f"{source} holds no array.")
    protos = [_proto(name, array) for name, array in arrays.items()]
    for reader in readers or [NEWEST]:
        if problem := compare(list(arrays.values()), _decoded(shop, reader, protos), None, list(arrays)).problem:
            raise Blocked(f"In {reader}, {problem}.")
    folder = shop.folder()
    files = [folder / f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)}.pb" for name in arrays]
    if len(set(files)) < len(files):
        raise BadInput(f"Two keys of {source} would give one file name.")
    for file, proto in zip(files, protos, strict=True):
        file.write_bytes(proto.SerializeToString())
    proof = f"{', '.join(readers or [NEWEST])} reads back the same bits."
    return Converted(
        {out: files[0] if len(files) == 1 else folder}, "tensorproto", [f"Wrote {', '.join(arrays)}."], [proof]
    )


def find_protos(source: Path) -> dict[str, Any]:
    """Of a file or a folder, by name: binary or text, bare or in an AttrValue. Empty if it is anything else."""
    files = sorted(source.glob("*.pb")) if source.is_dir() else [source] * source.is_file()
    protos = {file.stem: _parsed(file.read_bytes()) if file.stat().st_size <= _MAX_BYTES else None for file in files}
    return {} if any(each is None for each in protos.values()) else protos


def _parsed(content: bytes) -> Any:
    for kind in (TensorProto, AttrValue):
        for parse in (kind.FromString, lambda data, kind=kind: text_format.Parse(data.decode("utf-8-sig"), kind())):
            with contextlib.suppress(DecodeError, text_format.ParseError, ValueError, RecursionError):
                proto = parse(content)
                proto = proto.tensor if kind is AttrValue else proto
                # Protobuf parses many foreign files without error, and keeps what it did not understand.
                size = proto.ByteSize()
                proto.DiscardUnknownFields()
                if proto_dtype(proto.dtype) in DTYPES and proto.ByteSize() == size:
                    return proto
    return None


def from_protos(shop: Workshop, protos: dict[str, Any], out: Path) -> Converted:
    if out.suffix != ".npz" and (out.suffix != ".npy" or len(protos) > 1):
        raise BadInput("-o must end in .npz, or for one tensor in .npy.")
    arrays = dict(zip(protos, _decoded(shop, NEWEST, list(protos.values())), strict=True))
    file = shop.folder() / f"{next(iter(arrays))}{out.suffix}"
    if out.suffix == ".npz":
        write_arrays(file, arrays)
    else:
        [array] = arrays.values()
        np.save(file, array.astype(bytes) if array.dtype == object else array)
    again = [cast(array, Port(name=name, dtype=dtype_name(array)), "") for name, array in read_arrays(file).items()]
    if problem := compare(list(arrays.values()), again, None, list(arrays)).problem:
        raise Blocked(f"NumPy drops the zero bytes that a string ends in, so {problem}.")
    return Converted(
        {out: file}, "arrays", [f"Read {', '.join(arrays)}."], [f"They are the bits that {NEWEST} parses."]
    )
