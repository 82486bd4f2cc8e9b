"""Whether an older tf.saved_model.load can revive a SavedModel's Python objects."""

from collections.abc import Iterator
from typing import Any

Version = tuple[int, ...]

# The first version that reads each kind of object and of value, and each class of TypeSpec.
_KINDS = {
    "captured_tensor": (2, 6),
    "bounded_tensor_spec_value": (2, 2),
    "tensor_value": (2, 13),
    "numpy_value": (2, 14),
}
_SPECS = {9: (2, 1), 10: (2, 3), 12: (2, 5), 13: (2, 7)}


def _values(message: Any) -> Iterator[Any]:
    """Every message inside it."""
    waiting = [message]
    while waiting:
        yield (each := waiting.pop())
        for field, value in each.ListFields():
            if field.message_type and field.message_type.GetOptions().map_entry:
                waiting += [one for one in value.values() if hasattr(one, "ListFields")]
            elif field.message_type:
                waiting += [value] if hasattr(value, "ListFields") else value


def too_new(objects: Any, version: Version) -> str:
    """What the target cannot read, if anything."""
    for each in _values(objects):
        name = each.DESCRIPTOR.name
        if name in ("SavedObject", "StructuredValue") and version < _KINDS.get(each.WhichOneof("kind"), ()):
            return f"a {each.WhichOneof('kind')}"
        if name == "SavedObject" and (each.registered_saver or not each.WhichOneof("kind")) and version < (2, 8):
            return "a registered class"
        if name == "TypeSpecProto" and version < _SPECS.get(each.type_spec_class, ()):
            return f"a {each.type_spec_class_name[:60] or 'TypeSpec'}"
    return ""
