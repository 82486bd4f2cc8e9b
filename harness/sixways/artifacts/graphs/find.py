"""Which graph format a file or folder belongs to."""

from pathlib import Path

from sixways.artifacts.description import Description
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.graphs.bundle import is_table
from sixways.artifacts.graphs.checkpoint import SUFFIX, named_prefix, open_checkpoint, open_latest, open_metagraph
from sixways.artifacts.graphs.describe import describe, read_part
from sixways.artifacts.graphs.protos import Proto, message_class, read_proto
from sixways.artifacts.graphs.saved_model import open_saved_model
from sixways.artifacts.model import Model
from sixways.errors import BadInput

_SAVED = ("saved_model.pb", "saved_model.pbtxt")  # in the order that loaders try
_GRAPHS = (".pb", ".pbtxt")
_OTHERS = (".h5", ".hdf5", ".keras", ".tflite", ".onnx")
_NOT_SAVED = (
    'This is a bare GraphDef, not a SavedModel. A SavedModel loader finds "no matching tags" in it, or no file at '
    "all, whatever it is named. Load it with import_graph_def, or TF_GraphImportGraphDef in C."
)
_NO_WEIGHTS = (
    "The graph has variables and none of their values: write_graph saves no weights. "
    "Freeze the graph, or give its checkpoint or SavedModel."
)


def in_folder(folder: Path) -> Model | None:
    outer = _saved_model(folder.parent) if folder.name == "variables" else None
    if model := outer or _saved_model(folder) or open_latest(folder):
        return model
    rivals = [path for path in folder.iterdir() if path.is_dir() or path.suffix in _GRAPHS + _OTHERS]
    if len(rivals) == 1 and rivals[0].suffix in _GRAPHS and rivals[0].is_file():
        refuse_stub(rivals[0])
        if (model := _by_content(rivals[0])) and model.description.format.startswith("graphdef"):
            model.description.notes.append(_NOT_SAVED)
        return model
    return None


def in_file(path: Path) -> Model | None:
    folder = path.absolute().parent
    if folder.name in ("variables", "assets") and (model := _saved_model(folder.parent)):
        ours = {each.absolute() for each in model.files.values()}
        if path.absolute() in ours or path.name == "variables":
            return model
    if not path.is_file():
        return None if path.exists() or not folder.is_dir() else open_checkpoint(path)
    if path.name in ("keras_metadata.pb", "fingerprint.pb") and (model := _saved_model(path.parent)):
        return model
    refuse_stub(path)
    if path.name == "checkpoint" and named_prefix(path):
        return open_latest(path.parent)
    if SUFFIX.search(path.name) and path.suffix != ".meta":
        prefix = path.parent / SUFFIX.sub("", path.name)
        foreign = path.suffix == ".index" and not is_table(path) and not any(path.parent.glob("*.data-*-of-*"))
        return _by_content(path) if foreign else open_checkpoint(prefix)
    return _by_content(path) or (open_checkpoint(path) if is_table(path) else None)


def _saved_model(folder: Path) -> Model | None:
    for path in (folder / name for name in _SAVED):
        if path.is_file():
            refuse_stub(path)
            if model := _by_content(path):
                return model
            raise BadInput(f"{path} is damaged, or is not a SavedModel.")
        if path.is_symlink():
            raise BadInput(f"{path} is a link to a file that is missing.")
    return None


def _by_content(path: Path) -> Model | None:
    if not (proto := read_proto(path, weights=False)):
        return None
    if proto.kind == "SavedModel":
        return open_saved_model(path, proto)
    if proto.kind == "MetaGraphDef":
        return open_metagraph(path, proto, path.parent / (path.name.removesuffix(".meta") or path.name))
    return _open_graph_def(path, proto)


def _open_graph_def(path: Path, proto: Proto) -> Model:
    description = Description(path=str(path), format="graphdef-text" if proto.text else "graphdef")
    if path.name in _SAVED:
        description.notes.append(_NOT_SAVED)
    part = read_part(path, proto.message, message_class("MetaGraphDef")(), description.notes)
    return describe([part], description, {path.name: path}, entry=path.name, shown=str(path), no_weights=_NO_WEIGHTS)
