"""What a model file says of itself. `sixways inspect --json` prints this."""

from typing import Literal

import msgspec

Shape = tuple[int | None, ...]  # None for an open size


class Feature(msgspec.Struct, frozen=True, omit_defaults=True):
    """One key of the tf.Example that an input is parsed as."""

    name: str
    dtype: str  # float32, int64 or string
    size: int = 1  # how many values; 1 where any number will do
    content: Literal["text", "image"] = "text"  # of a string


class Port(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An input or output, as one dense tensor. A sparse one is three: NAME_indices, NAME_values, NAME_dense_shape."""

    name: str  # its key in a signature, its Keras name, or else its tensor's name
    tensor: str = ""  # as the runtime names it, such as `StatefulPartitionedCall:1`; a Keras file has none
    dtype: str = ""  # as the protocol names it; empty where the file does not say
    shape: Shape | None = None  # None where even the rank is not known
    sparse: str = ""  # the NAME of the sparse tensor that it is a part of
    quantization: tuple[float, int] | None = None  # scale and zero point
    below: int | None = None  # it indexes a table of this size, as of an Embedding
    content: Literal["text", "image", "example"] = "text"  # what a string input is decoded as
    features: tuple[Feature, ...] = ()


class Signature(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One way to call a model. Ports are in the order in which a caller by position meets them."""

    name: str = ""  # empty where the format has no signatures
    tags: tuple[str, ...] = ()
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    guessed: bool = False  # a bare graph does not say which tensors are its ends


class Description(msgspec.Struct, kw_only=True, omit_defaults=True):
    path: str  # as the user gave it
    format: str  # one of results.FORMATS
    route: str = ""  # the route that wrote it, where that decides which loaders apply
    written_by: dict[str, str] = {}  # versions by package, named as workers name them: tensorflow, keras, tf2onnx
    size: int = 0  # of all its files, in bytes
    signatures: list[Signature] = []
    weights: Literal["present", "missing", "none"] = "present"  # none: it needs none
    ops: list[str] = []  # that it holds
    layers: list[str] = []  # of a Keras model, with what they compute by: `Dense(activation='relu')`
    custom_ops: list[str] = []
    custom_layers: list[str] = []  # and other Keras objects that Keras does not ship
    precision: str = "float32"  # the coarsest in the file: float32, float16, int8-weights or int8
    random: bool = False  # whether a signature reaches an op that draws random numbers
    hazards: list[str] = []  # a sentence for each reason not to run it outside a container
    notes: list[str] = []  # plain explanations of what is odd about it
