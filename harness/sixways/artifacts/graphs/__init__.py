"""TensorFlow's graph formats: SavedModel, GraphDef, MetaGraph and checkpoint. The protos are imported on first use."""

from pathlib import Path

from sixways.artifacts.model import Model
from sixways.errors import BadInput


def open_graph_folder(folder: Path) -> Model | None:
    """A SavedModel, a folder's latest checkpoint, or a graph alone in a folder. None if it is none of these."""
    from sixways.artifacts.graphs.find import in_folder

    try:
        return in_folder(folder)
    except OSError as error:
        raise BadInput(f"{error.filename or folder} cannot be read: {error.strerror}.") from None


def open_graph_file(path: Path) -> Model | None:
    """A graph, any file of a SavedModel or checkpoint, or a checkpoint's prefix. None if it is none of these."""
    from sixways.artifacts.graphs.find import in_file

    try:
        return in_file(path)
    except OSError as error:
        raise BadInput(f"{error.filename or path} cannot be read: {error.strerror}.") from None
