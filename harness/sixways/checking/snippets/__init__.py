"""Whole programs that load a user's model and run it once."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

import jinja2

from sixways.artifacts.description import Signature
from sixways.artifacts.model import Model
from sixways.checking.snippets import literals
from sixways.checking.snippets.feeds import stand_ins
from sixways.runtimes.protocol import KERAS_LOADERS

_FILES = {"python": "run_model.py", "c": "main.c", "go": "main.go", "rust": "main.rs"}
_KERAS = dict.fromkeys(KERAS_LOADERS, "keras")

# Each loader's template, in the folder of its language.
_TEMPLATES = {
    ("python", "savedmodel"): {"tf.saved_model.load": "object", "Session": "savedmodel", **_KERAS},
    ("python", "graphdef"): {"import_graph_def": "graphdef"},
    ("python", "graphdef-text"): {"import_graph_def": "graphdef-text"},
    ("python", "metagraph"): {"import_meta_graph": "metagraph"},
    ("python", "keras-h5"): _KERAS,
    ("python", "keras-zip"): _KERAS,
    ("python", "keras-weights"): {"model_from_json": "keras-json", "tf_keras": "keras-json"},
    ("python", "tflite"): {"by name": "tflite-names", "by position": "tflite"},
    ("python", "onnx"): {"InferenceSession": "onnx"},
    ("c", "savedmodel"): {"TF_LoadSessionFromSavedModel": "savedmodel"},
    ("c", "graphdef"): {"TF_GraphImportGraphDef": "graphdef"},
    ("c", "metagraph"): {"SaverDef": "metagraph"},
    ("go", "savedmodel"): {"TF_LoadSessionFromSavedModel": "savedmodel"},
    ("go", "graphdef"): {"TF_GraphImportGraphDef": "graphdef"},
    ("go", "metagraph"): {"SaverDef": "metagraph"},
    ("rust", "savedmodel"): {"SavedModelBundle": "savedmodel"},
    ("rust", "graphdef"): {"import_graph_def": "graphdef"},
}


class Snippet(NamedTuple):
    language: str
    file: str
    code: str


def snippet(
    model: Model,
    signature: Signature,
    shapes: Mapping[str, tuple[int, ...]],
    language: str,
    loader: str,
    versions: Mapping[str, str],
) -> Snippet | None:
    """None for a loader or an input dtype that is not known. Readers that need the same code get the same text."""
    template = _TEMPLATES.get((language, model.description.format), {}).get(loader)
    feeds = stand_ins(signature, shapes, model.words)
    if not template or any(feed.dtype not in literals.DTYPES for feed in feeds):
        return None
    shown = {port.dtype for port in signature.outputs}
    context = {
        "path": model.shown,
        "signature": signature,
        "feeds": feeds,
        # Two keys of a signature may name one tensor, which a session takes only once.
        "tensor_feeds": list({feed.tensor: feed for feed in reversed(feeds)}.values())[::-1],
        "printed": [name for name in literals.DTYPES if name in shown or "" in shown],
        "loader": loader,
        "versions": versions,
        "before": functools.partial(_before, versions.get("tensorflow")),
        "saver": functools.partial(_saver, model),
        "weights": functools.partial(_weights, model),
    }
    return Snippet(language, _FILES[language], _templates().get_template(f"{language}/{template}.j2").render(context))


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters.update(literals.FILTERS)
    templates.globals["dtypes"] = literals.DTYPES
    return templates


def _before(version: str | None, *bound: int) -> bool:
    return version is not None and tuple(map(int, re.findall(r"\d+", version))) < bound


def _saver(model: Model) -> tuple[str, str] | None:
    """The tensor that takes a checkpoint's prefix, and the operation that restores it."""
    from sixways.artifacts.graphs.protos import read_proto  # slow to import

    proto = read_proto(model.files[f"{model.entry}.meta"], weights=False)
    saver = proto.message.saver_def if proto else None
    return (saver.filename_tensor_name, saver.restore_op_name) if saver and saver.restore_op_name else None


def _weights(model: Model) -> str:
    """The file beside an architecture's JSON, under the name that the user knows it by."""
    name = next((path.name for relative, path in model.files.items() if relative != model.entry), "model.weights.h5")
    return str(PurePath(model.shown).with_name(name))
