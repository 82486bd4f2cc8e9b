"""Find the model at a path, by content."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from sixways.artifacts import archives
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.keras.hdf5 import MAGIC as HDF5_MAGIC
from sixways.artifacts.model import Model
from sixways.errors import BadInput

_DEPTH = 5
_ENTRIES = 5000
_SUFFIXES = {".h5", ".hdf5", ".keras", ".tflite", ".lite", ".onnx", ".pb", ".pbtxt", ".graphdef"}
_JSON = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*[{\[]")
_ONNX = re.compile(rb"\x08[\x02-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")  # an IR version, and a later field
_OTHERS = {
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)": "an HTML page, not a model. Download the raw file",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "XML, not a model. If a download gave it, it may hold the server's error",
    rb"\x80[\x02-\x05]": "a Python pickle, as PyTorch and scikit-learn write, not a TensorFlow model",
    rb"\x93NUMPY": "a NumPy array, not a model",
    rb"(?s).{4}\0{4}\{\s*\"": "a safetensors file, which holds weights but no model",
    rb"GGUF": "a GGUF file, not a TensorFlow model",
    rb"\x89PNG|\xff\xd8\xff|GIF8|(?s:BM.{4}\0{4})": "an image, not a model",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "an archive that is neither zip nor tar. Unpack it first",
    rb"(?s).*^class_name: ": "a Keras architecture in YAML, which Keras no longer reads. Save it with `to_json()`",
}


@contextmanager
def open_model(path: Path) -> Iterator[Model]:
    """An archive is unpacked to a temporary folder for the duration. Raises BadInput."""
    with ExitStack() as stack:
        try:
            model = _open(path, stack)
        except OSError as error:
            raise BadInput(_line(f"{error.filename or path} cannot be read: {error.strerror}.")) from None
        except BadInput as error:
            raise BadInput(_line(str(error))) from None
        model.description.path = str(path)
        yield model


def _open(path: Path, stack: ExitStack) -> Model:
    if path.is_dir():
        return _open_folder(path)
    if not path.exists():
        if model := _graph_file(path):
            return model
        raise BadInput(f"{path} does not exist.")
    if not path.is_file():
        raise BadInput(f"{path} is neither a plain file nor a folder.")
    if model := _open_file(path):
        return model
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sixways-")))
    archives.unpack(path, folder)

    def renamed(text: str) -> str:
        return text.replace(f"{folder}/", "").replace(str(folder), str(path))

    try:
        model = _open_folder(folder)
    except BadInput as error:
        told = str(error)
        raise BadInput(renamed(told if told.startswith(f"{folder} ") else f"In {path}: {told}")) from None
    shown = model.shown.removeprefix(str(folder)).lstrip("/") or "."
    notes = [*map(renamed, model.description.notes)]
    model.description.notes = [f"It is in an archive, which loaders cannot read. Unpacked, it is at {shown}.", *notes]
    return replace(model, shown=shown, unrunnable=renamed(model.unrunnable))


def _open_file(path: Path) -> Model | None:
    """None for an archive."""
    refuse_stub(path)
    head = _head(path)
    if head.startswith(HDF5_MAGIC):
        from sixways.artifacts.keras.loose import open_h5

        return open_h5(path)
    if head[4:8] == b"TFL3":
        from sixways.artifacts.tflite import open_tflite

        return open_tflite(path)
    if head.startswith(archives.ZIP_MAGIC):
        from sixways.artifacts.keras.zipped import open_zip

        return open_zip(path)
    if archives.is_archive(head):
        return None
    if _ONNX.match(head):
        from sixways.artifacts.onnx import open_onnx

        if model := open_onnx(path):
            return model
    other = next((what for start, what in _OTHERS.items() if re.match(start, head, re.MULTILINE)), "")
    if _JSON.match(head) or (path.suffix.lower() == ".json" and not other):
        from sixways.artifacts.keras.loose import open_json

        try:
            return open_json(path)
        except BadInput:
            # A GraphDef, or a checkpoint's data, can start as JSON does.
            if path.suffix.lower() == ".json" or not (model := _graph_file(path)):
                raise
            return model
    if _ONNX.match(head):
        other = "an ONNX model that is truncated or damaged. Copy or download it again"
    # A checkpoint's data is raw numbers, which can look like anything.
    if (not other or ".data-" in path.name) and (model := _graph_file(path)):
        return model
    if not other and path.suffix.lower() in _SUFFIXES:
        other = f"not what its name says: it is damaged, or no {path.suffix} file"
    raise BadInput(f"{path} is {other or 'not a model in any format that sixways reads'}.")


def _open_folder(folder: Path) -> Model:
    search = _Search(folder)
    found = search.models(folder, 0)
    # Loose weights, or a graph without any, often lie beside the whole model.
    usable = [model for model in found if not model.unrunnable] or found
    if len(usable) > 1:
        names = [model.shown.removeprefix(f"{folder}/") for model in usable]
        more = f" and {len(names) - 12} more" if len(names) > 12 else ""
        raise BadInput(f"{folder} holds {len(names)} models: {', '.join(names[:12])}{more}. Give the path of one.")
    if not usable:
        raise search.faults[0] if search.faults else BadInput(f"{folder} holds no model that sixways can recognise.")
    usable[0].description.notes += [f"Left aside: {fault}" for fault in search.faults[:5]]
    return usable[0]


class _Search:
    """The models in a folder and below it, and the faults of files that should have been models."""

    def __init__(self, root: Path) -> None:
        self.faults: list[BadInput] = []
        self._root, self._seen = root, 0

    def models(self, folder: Path, depth: int) -> list[Model]:
        from sixways.artifacts.graphs import open_graph_folder

        entries = sorted(one for one in folder.iterdir() if not one.name.startswith((".", "__MACOSX")))
        found = []
        try:
            if graph := open_graph_folder(folder):
                if graph.description.format == "savedmodel":
                    return [graph]
                found.append(graph)
        except BadInput as fault:
            self.faults.append(fault)
            if any(one.name in ("saved_model.pb", "saved_model.pbtxt") for one in entries):
                return []
        self._seen += len(entries)
        if self._seen > _ENTRIES:
            raise BadInput(f"{self._root} holds too many files to search. Give the path of the model itself.")
        for path in entries:
            taken = any(path in model.files.values() for model in found)
            if not taken and path.is_file() and (model := self._file(path, alone=len(entries) == 1)):
                found = [other for other in found if not {*other.files.values()} <= {*model.files.values()}]
                found.append(model)
        folders = [one for one in entries if one.is_dir()] if depth < _DEPTH else []
        versions = sorted((one for one in folders if one.name.isdecimal()), key=lambda one: int(one.name))
        for version in reversed(versions):
            faults = len(self.faults)
            newest = self.models(version, depth + 1)
            for model in newest:
                model.description.notes.append(f"It is version {version.name}, the highest-numbered in {folder}.")
            found += newest
            if newest or len(self.faults) > faults:  # an older version must not stand in for a broken one
                break
        for inner in folders:
            if inner not in versions and not inner.is_symlink():
                found += self.models(inner, depth + 1)
        return found

    def _file(self, path: Path, alone: bool) -> Model | None:
        expected = path.suffix.lower() in _SUFFIXES
        try:
            head = _head(path)
            marked = head.startswith((HDF5_MAGIC, *archives.ZIP_MAGIC)) or head[4:8] == b"TFL3" or _ONNX.match(head)
            if expected or alone or marked or path.suffix.lower() == ".json":
                return _open_file(path)
        except OSError as error:
            if expected:
                self.faults.append(BadInput(f"{path} cannot be read: {error.strerror}."))
        except BadInput as fault:
            if expected or alone:
                self.faults.append(fault)
        return None


def _graph_file(path: Path) -> Model | None:
    from sixways.artifacts.graphs import open_graph_file

    return open_graph_file(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _line(text: str) -> str:
    """Messages quote names from the file."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
