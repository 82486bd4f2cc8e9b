"""The attributes and links of an HDF5 file. No array is read and no link is followed."""

import io
from pathlib import Path
from typing import IO, Any, NamedTuple

from sixways.errors import BadInput

MAGIC = b"\x89HDF\r\n\x1a\n"
_WEIGHT_GROUPS = {"model_weights", "layers", "vars", "_layer_checkpoint_dependencies"}


class Hdf5(NamedTuple):
    texts: dict[str, str]  # the root's attributes that Keras writes
    has_weights: bool  # whether it is laid out as Keras's weights are
    arrays: list[str]
    hazards: list[str]


def read(source: Path | IO[bytes] | io.RawIOBase, shown: object) -> Hdf5:
    import h5py

    try:
        with h5py.File(source, "r", **({"locking": False} if isinstance(source, Path) else {})) as file:
            return _read(file)
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
        fault = "truncated" if "truncated" in str(error) else "truncated or damaged"
        raise BadInput(f"{shown} is an HDF5 file that is {fault}. Copy or download it again.") from None


def _read(file: Any) -> Hdf5:
    from h5py import h5d, h5l, h5o

    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, info: links.append((name, info.type)), info=True)
    arrays, hazards, names = [], [], set()
    for raw, kind in links:
        names.add(name := raw.decode(errors="replace"))
        if kind not in (h5l.TYPE_HARD, h5l.TYPE_SOFT):
            hazards.append(f"The HDF5 entry {name} is a link to another file.")
        elif kind == h5l.TYPE_HARD and isinstance(entry := h5o.open(file.id, raw), h5d.DatasetID):
            arrays.append(name)
            storage = entry.get_create_plist()
            if storage.get_external_count():
                hazards.append(f"The HDF5 array {name} takes its bytes from another file (external storage).")
            elif storage.get_layout() == h5d.VIRTUAL:
                hazards.append(f"The HDF5 array {name} takes its values from other files (a virtual dataset).")
    keys = ("model_config", "training_config", "keras_version", "backend")
    texts = {key: _text(file.attrs[key]) for key in keys if key in file.attrs}
    listed = "layer_names" in file.attrs or "layer_names0" in file.attrs
    return Hdf5(texts, listed or bool(names & _WEIGHT_GROUPS), arrays, hazards)


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
