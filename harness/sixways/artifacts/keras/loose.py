"""HDF5 files and architecture JSON, and how the two pair up in a folder."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sixways.artifacts.choosing import chooser
from sixways.artifacts.description import Description, Port, Signature
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.keras import hdf5
from sixways.artifacts.keras.describe import MAX_JSON, describe, is_model, parse_json
from sixways.artifacts.model import Model
from sixways.errors import BadInput

_H5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".keras", ".weights")


def open_h5(path: Path) -> Model:
    file = hdf5.read(path, path)
    if "model_config" in file.texts:
        return _whole(path, file)
    if not file.has_weights:
        raise BadInput(f"{path} is an HDF5 file, but holds no Keras model or weights.")
    architectures = [one for one in _beside(path, (".json",)) if _is_architecture(one)]
    named = [one for one in architectures if _belong(one, path)]
    found = named or _unclaimed(architectures, _beside(path, _H5_SUFFIXES), _belong)
    if len(found) == 1:
        return _pair(found[0], _load(found[0]), path, file)
    reason = "It holds weights alone. Put the architecture (`model.to_json()`) beside it, or save the whole model."
    if found:
        reason = f"It holds weights alone, and its architecture could be any of {_names(found)}. Name the right one."
    description = Description(
        path=str(path),
        format="keras-weights",
        written_by={"keras": file.texts["keras_version"]} if "keras_version" in file.texts else {},
        size=path.stat().st_size,
        hazards=file.hazards,
    )
    return Model(
        description=description,
        files={path.name: path},
        entry=path.name,
        shown=str(path),
        choose=chooser(path.name, "a Keras model", [Signature()]),
        nodes=lambda: [("weight", Port(name=name)) for name in file.arrays],
        unrunnable=reason,
    )


def open_json(path: Path) -> Model:
    config = _load(path)
    if isinstance(config, dict) and "modelTopology" in config:
        raise BadInput(f"{path} is a TensorFlow.js model, which sixways does not read. Give the model it came from.")
    if not is_model(config):
        raise BadInput(f"{path} is JSON, but not a Keras architecture as `model.to_json()` writes it.")
    others = _beside(path, _H5_SUFFIXES)
    # A `.keras` file of the same name is a model of its own.
    found = [one for one in others if _belong(path, one) and one.suffix != ".keras"]
    if len(found) > 1:
        found = [one for one in found if _is_weights(one)] or found
    if not found:
        free = _unclaimed(others, _beside(path, (".json",)), lambda weights, json: _belong(json, weights))
        found = [one for one in free if _is_weights(one)]
    if len(found) == 1:
        refuse_stub(found[0])
        return _pair(path, config, found[0], hdf5.read(found[0], found[0]))
    reason = f"It is an architecture without weights. Put them beside it, as {path.stem}.weights.h5 or {path.stem}.h5."
    if found:
        reason = f"Its weights could be any of {_names(found)}. Name the right one in place of the JSON."
    version = config.get("keras_version")
    return describe([path], "keras-weights", config, version=version, weights="missing", unrunnable=reason)


def _whole(path: Path, file: hdf5.Hdf5) -> Model:
    notes = []
    if path.suffix not in (".h5", ".hdf5"):
        notes.append(
            f"It is an H5 file named {path.name}. Keras 3 goes by the name, and will not load it until it ends in .h5."
        )
    compiled = None
    with suppress(BadInput):  # Keras does not need it to predict
        compiled = parse_json(file.texts.get("training_config", "null"), path)
    return describe(
        [path],
        "keras-h5",
        parse_json(file.texts["model_config"], f"The config in {path}"),
        version=file.texts.get("keras_version"),
        compiled=compiled,
        weights="missing" if not file.has_weights else "present" if file.arrays or file.hazards else "none",
        hazards=file.hazards,
        notes=notes,
        unrunnable="" if file.has_weights else "It holds an architecture without weights. Save the model again.",
    )


def _pair(path: Path, config: Any, weights: Path, file: hdf5.Hdf5) -> Model:
    notes = []
    if not _belong(path, weights):
        notes.append(f"{path.name} and {weights.name} are taken to belong together, though their names differ.")
    version = config.get("keras_version") or file.texts.get("keras_version")
    return describe([path, weights], "keras-weights", config, version=version, hazards=file.hazards, notes=notes)


def _load(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON:
        raise BadInput(f"{path} is too large for a Keras architecture: the limit is {MAX_JSON >> 20} MiB.")
    return parse_json(path.read_bytes(), path)


def _beside(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = (one for one in path.parent.glob("*") if one.suffix.lower() in suffixes and not one.name.startswith("._"))
    return sorted(one for one in found if one != path and one.is_file())


def _belong(json: Path, weights: Path) -> bool:
    return weights.stem in (json.stem, f"{json.stem}_weights", f"{json.stem}.weights")


def _unclaimed(paths: list[Path], partners: list[Path], belong: Callable[[Path, Path], bool]) -> list[Path]:
    return [path for path in paths if not any(belong(path, partner) for partner in partners)]


def _is_architecture(path: Path) -> bool:
    with suppress(BadInput, OSError):
        return is_model(_load(path))
    return False


def _is_weights(path: Path) -> bool:
    with suppress(BadInput):
        file = hdf5.read(path, path)
        return file.has_weights and "model_config" not in file.texts
    return False


def _names(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths[:10]) + (f" and {len(paths) - 10} more" if len(paths) > 10 else "")
