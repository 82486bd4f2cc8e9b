"""Way 3: a SavedModel."""

import json
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from sixways.artifacts.description import Description
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs.bundle import read_bundle
from sixways.artifacts.graphs.describe import Part, describe, read_part
from sixways.artifacts.graphs.protos import Proto, decode
from sixways.artifacts.graphs.tensors import listed
from sixways.artifacts.graphs.walk import split
from sixways.artifacts.model import Model
from sixways.errors import BadInput

_KERAS_MODELS = ("_tf_keras_model", "_tf_keras_network", "_tf_keras_sequential")


def open_saved_model(path: Path, proto: Proto) -> Model:
    folder = path.parent
    description = Description(path=str(folder), format="savedmodel")
    parts = [read_part(path, meta.graph_def, meta, description.notes) for meta in proto.message.meta_graphs]
    name = "saved_model.pbtxt" if proto.text else "saved_model.pb"
    if path.name != name:
        description.notes.append(f"Loaders take the folder, and look in it for this file under the name {name}.")
    files = {name: path}
    files |= {each: folder / each for each in ("keras_metadata.pb", "fingerprint.pb") if (folder / each).is_file()}
    prefix = folder / "variables" / "variables"
    if bundle := read_bundle(prefix):
        files |= {f"variables/{each.name}": each for each in bundle.files}
    assets = _assets(folder, parts, description)
    _add_keras(files.get("keras_metadata.pb"), parts, description)
    description.notes += _real_names(parts)
    held = bundle and [each.name for each in bundle.variables] != ["_CHECKPOINTABLE_OBJECT_GRAPH"]
    entry = Path(os.path.normpath(folder.absolute())).name or "saved_model"
    model = describe(
        parts,
        description,
        {f"{entry}/{name}": each for name, each in (files | assets).items()},
        entry=entry,
        shown=str(folder),
        no_weights="" if held else f"Its graph has variables, and {prefix.parent} has no values for them.",
        words=[word for each in assets.values() for word in _words(each)],
    )
    if not bundle and description.weights == "missing":
        raise BadInput(f"{prefix}.index is missing. A SavedModel is its whole folder, with the weights in variables/.")
    return model


def _assets(folder: Path, parts: list[Part], description: Description) -> dict[str, Path]:
    found = {}
    for name in sorted({each.filename for part in parts for each in metas.assets(part.meta)}):
        if name.startswith("/") or "://" in name or "\0" in name or ".." in PurePosixPath(name).parts:
            description.hazards.append(f"Asset {listed([name])} names a file outside the model's folder.")
            continue
        path = folder / "assets" / name
        inside = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
        for file in inside:
            if not file.is_file():
                raise BadInput(f"Asset {listed([name])} is missing from {folder / 'assets'}. Copy the whole folder.")
            if file.stat().st_size:  # a vocabulary can be empty
                refuse_stub(file)
            found[file.relative_to(folder).as_posix()] = file
    return found


def _words(path: Path) -> list[bytes]:
    with path.open("rb") as file:
        start = file.read(4096)
    lines = start.splitlines()[: -1 if len(start) == 4096 else None]
    return [] if b"\0" in start else [line for line in lines if line][:16]


def _add_keras(file: Path | None, parts: list[Part], description: Description) -> None:
    """Keras 2 keeps each layer's config in a file of its own, and before 2.5 in the object graph."""
    objects: list[Any] = [node.user_object for part in parts for node in part.meta.object_graph_def.nodes]
    if file:
        refuse_stub(file)
        if (metadata := decode("KerasMetadata", file.read_bytes())) is None:
            raise BadInput(f"{file} is truncated or damaged. Copy or download it again.")
        objects = list(metadata.nodes)
    if not (objects := [each for each in objects if each.metadata]):
        return
    from sixways.artifacts.keras.config import survey

    try:
        configs = _configs(objects)
        as_written = survey([json.loads(each.metadata) for each in objects])
    except ValueError, RecursionError:
        raise BadInput(f"The Keras metadata in {file or description.path} is damaged.") from None
    if isinstance(configs[0], dict) and isinstance(version := configs[0].get("keras_version"), str):
        description.written_by["keras"] = version
    found = survey(configs)
    description.layers, description.custom_layers = found.layers, found.custom_layers
    description.hazards += found.hazards
    if as_written.hazards and not found.hazards:
        description.notes.append("Its Keras config names a vocabulary file, so it is not given to Keras's loaders.")
    elif objects[0].identifier in _KERAS_MODELS:
        description.route = "model.save"


def _configs(objects: list[Any]) -> list[Any]:
    """A lookup layer is revived from its own metadata. Only Keras might open the path in its model's config."""
    layers = {i: json.loads(each.metadata) for i, each in enumerate(objects) if each.identifier not in _KERAS_MODELS}
    revived = {str(each.get("name")) for each in layers.values() if isinstance(each, dict)}

    def without_path(config: dict[str, Any]) -> dict[str, Any]:
        stale = "vocabulary" in config and str(config.get("name")) in revived
        return config | {"vocabulary": None} if stale else config

    return [
        layers[i] if i in layers else json.loads(each.metadata, object_hook=without_path)
        for i, each in enumerate(objects)
    ]


def _real_names(parts: list[Part]) -> Iterator[str]:
    signatures = [each for part in parts for each in part.signatures]
    signatures.sort(key=lambda each: each.name != "serving_default")
    ports = [port for each in signatures[:1] for port in (*each.inputs[:1], *each.outputs[:1])]
    if pairs := [f"{port.tensor} for {port.name}" for port in ports if split(port.tensor)[0] != port.name]:
        yield (
            f"C, Go and Rust take tensor names, not signature keys or Keras layer names: {listed(pairs)}. "
            "They can change when the model is saved again."
        )
