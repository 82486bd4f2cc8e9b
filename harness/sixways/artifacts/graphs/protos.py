"""Reading TensorFlow's protos, binary or text, without TensorFlow."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from tensorboard.compat.proto import meta_graph_pb2

from sixways.errors import BadInput

# The messages that TensorBoard lacks, with the fields that we read: name, number, type. A star repeats.
_MISSING = {
    "SavedModel": ["saved_model_schema_version 1 int64", "meta_graphs 2 *.tensorboard.MetaGraphDef"],
    "BundleHeader": ["num_shards 1 int32"],
    "BundleEntry": [
        *("dtype 1 int32", "shape 2 .tensorboard.TensorShapeProto"),
        *("shard_id 3 int32", "offset 4 int64", "size 5 int64"),
    ],
    "KerasObject": ["identifier 4 string", "metadata 5 string"],
    "KerasMetadata": ["nodes 1 *.sixways.KerasObject"],
}
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_NODE = rb"\n%s\n%s[\w./>-]+\x12[\x01-\x7f][A-Z_]" % (_LENGTH, _LENGTH)
# How each starts as TensorFlow writes it, which tells a damaged file from a foreign one.
_BINARY = {
    "SavedModel": rb"\x08\x01\x12%s\n%s[\n\x12\x22]" % (_LENGTH, _LENGTH),
    "GraphDef": _NODE,
    "MetaGraphDef": rb"\n%s\x12%s\n%s\n[\x01-\x7f][A-Z_]\w" % (_LENGTH, _LENGTH, _LENGTH),
}
_TEXT = {
    "SavedModel": rb"saved_model_schema_version\s*:|meta_graphs[\s:]*[{<]",
    "GraphDef": rb"(?:node|library|versions)[\s:]*[{<\[]",
    "MetaGraphDef": rb"(?:meta_info_def|graph_def)[\s:]*[{<]",
}
_BLANK = re.compile(rb"(?:\s|#[^\n]*+)*+")
_LONG_VALUE = re.compile(rb'\n *+tensor_content: "(?=[^\n]{4096})')


class Proto(NamedTuple):
    kind: str  # SavedModel, MetaGraphDef or GraphDef
    message: Any
    text: bool


class _Pool:
    """Finds the types that a text file names in an Any, which TensorBoard has under its own package."""

    def FindMessageTypeByName(self, name: str) -> Any:
        try:
            return descriptor_pool.Default().FindMessageTypeByName(name.replace("tensorflow.", "tensorboard.", 1))
        except KeyError:
            return message_class("BundleHeader").DESCRIPTOR  # any will do: its fields are skipped as unknown


@functools.cache
def _define_missing() -> None:
    imports = [meta_graph_pb2.DESCRIPTOR.name, "tensorboard/compat/proto/tensor_shape.proto"]
    file = descriptor_pb2.FileDescriptorProto(name="sixways", package="sixways", syntax="proto3", dependency=imports)
    for name, fields in _MISSING.items():
        message = file.message_type.add(name=name)
        for field, number, kind in map(str.split, fields):
            added = message.field.add(name=field, number=int(number))
            added.label = added.LABEL_REPEATED if kind.startswith("*") else added.LABEL_OPTIONAL
            if "." in kind:
                added.type, added.type_name = added.TYPE_MESSAGE, kind.lstrip("*")
            else:
                added.type = getattr(added, f"TYPE_{kind.upper()}")
    descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


def message_class(name: str) -> Any:
    _define_missing()
    package = "sixways" if name in _MISSING else "tensorboard"
    return message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(f"{package}.{name}"))


def decode(name: str, data: bytes) -> Any:
    """The message, or None where the bytes are not one."""
    try:
        return message_class(name).FromString(data)
    except DecodeError:
        return None


def read_proto(path: Path, *, weights: bool = True) -> Proto | None:
    """The graph in a file, or None if it holds none. Without `weights`, a text file's large tensors are left empty."""
    with path.open("rb") as file:
        start = file.read(1 << 16)
    blank = _BLANK.match(start)
    words = start[blank.end() if blank else 0 :]
    text = next((kind for kind, pattern in _TEXT.items() if re.match(pattern, words) and b"\x12" not in start), None)
    likely = text or next((kind for kind, pattern in _BINARY.items() if re.match(pattern, start)), None)
    if not likely and not start.startswith((b"\x08\x01", b"\n", b"\x12", b"\x22")):
        return None
    if path.stat().st_size >= 1 << 31:
        if likely:
            raise BadInput(f"{path} is larger than the 2 GB that a {likely} can be.")
        return None
    data = path.read_bytes()
    if text:
        message = _parse_text(text, data if weights else _without_weights(data), path)
        return Proto(text, message, True) if _holds_graph(text, message) else None
    for kind in [likely] if likely else _BINARY:
        if (message := decode(kind, data)) is not None and _holds_graph(kind, message):
            return Proto(kind, message, False)
    if likely:
        raise BadInput(f"{path} starts as a {likely}, but is truncated or damaged. Copy or download it again.")
    return None


def _holds_graph(kind: str, message: Any) -> bool:
    """Protobuf parses many foreign files without error."""
    if kind == "SavedModel":
        return bool(message.meta_graphs) and all(_holds_graph("MetaGraphDef", each) for each in message.meta_graphs)
    nodes = (message if kind == "GraphDef" else message.graph_def).node
    return bool(nodes) and all(node.name and re.fullmatch(r"[\w>.-]+", node.op) for node in nodes[:64])


def _parse_text(kind: str, data: bytes, path: Path) -> Any:
    from google.protobuf import text_format

    pool: Any = _Pool()
    try:
        return text_format.Parse(data, message_class(kind)(), allow_unknown_field=True, descriptor_pool=pool)
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply to be a {kind}.") from None
    except (text_format.Error, ValueError) as error:
        line = f" at line {number}" if (number := getattr(error, "GetLine", int)()) else ""
        raise BadInput(f"{path} starts as a text {kind}, but is truncated or damaged{line}.") from None


def parse_all_text(kind: str, data: bytes) -> Any:
    """For writing it again: a field that is not known raises text_format.Error, where reading skips it."""
    from google.protobuf import text_format

    pool: Any = _Pool()
    message = text_format.Parse(data, message_class(kind)(), descriptor_pool=pool)
    for meta in message.meta_graphs if kind == "SavedModel" else [message] if kind == "MetaGraphDef" else ():
        packed = [each for one in meta.collection_def.values() for each in one.any_list.value]
        for each in filter(lambda each: each.type_url, [*packed, meta.meta_info_def.any_info]):
            each.type_url = each.type_url.replace("/tensorboard.", "/tensorflow.")
    return message


def _without_weights(data: bytes) -> bytes:
    """Protobuf's text parser is written in Python, and slow on these."""
    kept, done = [], 0
    while found := _LONG_VALUE.search(data, done):
        end = data.find(b"\n", found.end())
        if end < 0:
            break
        value = data[found.end() : end]
        if b'\\\\"' in value:
            value = value.replace(b"\\\\", b"")
        # Only a line that is one string may go, or it could hide nodes from the screen.
        alone = value.endswith(b'"') and not value.endswith(b'\\"') and value.count(b'"') == value.count(b'\\"') + 1
        kept += [data[done : found.end()], b'"'] if alone else [data[done:end]]
        done = end
    return b"".join([*kept, data[done:]])
