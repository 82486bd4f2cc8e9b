"""The replies of the worker protocol, and its tensor files. `docs/protocol.md` is the specification."""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec
from numpy.typing import NDArray
from packaging.version import Version

from sixways._images.python.worker.tensors import decode, dtype_name, encode, shake

__all__ = ["decode", "dtype_name", "encode", "shake"]

VERSION = 1
KERAS_LOADERS = ("load_model", "model_from_json", "compile=False", "safe_mode=False", "tf_keras")
DTYPES = (
    "float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool",
    "complex64", "complex128", "string",
)  # fmt: skip

Array = NDArray[Any]


class Tensor(msgspec.Struct, frozen=True):
    name: str
    dtype: str
    shape: tuple[int, ...]
    file: str


def open_folder(parent: Path, name: str) -> Path:
    """A new folder that a worker can use, as whichever user it runs. The run's own folder keeps others out."""
    (parent / name).mkdir()
    (parent / name).chmod(0o777)
    return parent / name


def write_tensor(name: str, array: Array, path: Path) -> Tensor:
    path.write_bytes(encode(array))
    path.chmod(0o644)
    return Tensor(name, dtype_name(array), array.shape, str(path))


def read_tensor(tensor: Tensor) -> Array:
    array: Array = decode(Path(tensor.file).read_bytes(), tensor.dtype, tensor.shape)
    return array


class Route(msgspec.Struct, frozen=True, omit_defaults=True):
    format: str
    name: str
    precision: str = "float32"
    process: str = ""
    takes: str = "case"  # what it can start from: also a user's `keras` file or `graph`

    @property
    def holds_tensors(self) -> bool:
        """Its file has the case's loose tensors, which must come back bit for bit, and no model."""
        return self.precision == "exact"


class Loader(msgspec.Struct, frozen=True, omit_defaults=True):
    format: str
    name: str
    binds: Literal["name", "position"] = "name"
    rebuilds: bool = False
    routes: tuple[str, ...] = ()
    process: str = ""
    signatures_only: bool = False  # it cannot be given tensor names
    fallback: bool = False  # tried on a user's file that the reader's `load_model` refuses


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    ok: bool
    fault: Literal["runtime", "worker", "code"] = "worker"
    message: str = ""
    seconds: float = 0.0


class Hello(msgspec.Struct, frozen=True):
    protocol: int
    versions: dict[str, str]
    loaders: tuple[Loader, ...]
    forks: bool = False
    routes: tuple[Route, ...] = ()
    layers: dict[str, frozenset[str]] = {}
    activations: frozenset[str] = frozenset()
    allowed: dict[str, dict[str, list[Any]]] = {}  # by layer and argument, where it takes only some values


def release(version: str) -> Version:
    """The numbers of a version that a worker reported, such as `2.2.4-tf`."""
    return Version(re.split(r"[^\d.]", version)[0].rstrip(".") or "0")


class Built(msgspec.Struct, frozen=True):
    weights: int
    calls: list[list[Tensor]]
    shaken: list[list[list[Tensor]]]


class Exported(msgspec.Struct, frozen=True):
    path: str
    tags: tuple[str, ...] = ("serve",)
    signature: str = "serving_default"
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class Loaded(msgspec.Struct, frozen=True):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    unrestored: tuple[str, ...] = ()
    labels: dict[str, list[str]] | None = None  # what Keras calls the inputs and outputs


class Ran(msgspec.Struct, frozen=True):
    outputs: list[Tensor]


class Request(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    command: str


class Load(msgspec.Struct, frozen=True, kw_only=True):
    format: str
    loader: str
    path: str
    tags: tuple[str, ...]
    signature: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    architecture: dict[str, Any] | None = None
    imports: tuple[str, ...] = ()


class Run(msgspec.Struct, frozen=True):
    inputs: list[Tensor]


def schema() -> dict[str, Any]:
    """Of a reader's messages. Each is a `Request` or a `Reply`, with the fields of its command."""
    _, components = msgspec.json.schema_components([Request, Reply, Hello, Load, Loaded, Run, Ran])
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": components}
