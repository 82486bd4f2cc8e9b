"""What all Keras formats share: a config and some files make a model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from sixways.artifacts.choosing import chooser
from sixways.artifacts.description import Description
from sixways.artifacts.keras import ports
from sixways.artifacts.keras.config import custom_training, precision, survey
from sixways.artifacts.model import Model
from sixways.errors import BadInput

MAX_JSON = 128 << 20


def parse_json(text: str | bytes, shown: object) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise BadInput(f"{shown} is nested too deeply to be a model.") from None
    except ValueError as error:
        raise BadInput(f"{shown} is not valid JSON, and may be truncated ({error}).") from None


def is_model(config: object) -> bool:
    return isinstance(config, dict) and isinstance(config.get("class_name"), str) and "config" in config


def describe(
    files: Sequence[Path],
    format: str,
    config: Any,
    *,
    version: object,
    compiled: object = None,
    weights: Literal["present", "missing", "none"] = "present",
    hazards: Sequence[str] = (),
    notes: Sequence[str] = (),
    unrunnable: str = "",
) -> Model:
    """The first file is the one that holds the config."""
    path = files[0]
    try:
        if not is_model(config):
            raise TypeError
        signature, nodes = ports.signature(config), list(ports.nodes(config))
    except RecursionError:
        raise BadInput(f"{path} is nested too deeply to be a model.") from None
    except AttributeError, LookupError, OverflowError, TypeError, ValueError:
        raise BadInput(f"{path} holds a Keras config that is malformed. Save the model again.") from None
    found = survey([config, {"training_config": compiled}])
    notes = list(notes)
    if names := custom_training(compiled or config.get("compile_config")):
        notes.append(
            f"It was compiled with {', '.join(names)}, which Keras does not ship. "
            "Only training needs that: load it with compile=False."
        )
    description = Description(
        path=str(path),
        format=format,
        route="to_json" if format == "keras-weights" else "",
        written_by={"keras": version} if isinstance(version, str) and version else {},
        size=sum(file.stat().st_size for file in files),
        signatures=[signature],
        weights=weights,
        layers=found.layers,
        custom_layers=found.custom_layers,
        precision=precision(config),
        hazards=[*found.hazards, *hazards],
        notes=notes,
    )
    return Model(
        description=description,
        files={file.name: file for file in files},
        entry=path.name,
        shown=str(path),
        choose=chooser(path.name, "a Keras model", [signature]),
        nodes=lambda: nodes,
        unrunnable=unrunnable,
    )
