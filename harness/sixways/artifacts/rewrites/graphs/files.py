"""A model's graph file, read whole and written again beside its weights and assets."""

import shutil
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from google.protobuf import text_format

from sixways.artifacts.graphs.protos import message_class, parse_all_text, read_proto
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Blocked, Rewritten

FROZEN = ("graphdef", "graphdef-text")


class Draft:
    """A copy to change. Of several MetaGraphs it keeps the one with the tags; a bare graph gets an empty one."""

    def __init__(self, model: Model, tags: Collection[str] = ()) -> None:
        self.model = model
        self.format = model.description.format
        self.changes: list[str] = []
        self._name = _graph_file(model)
        path = model.files[self._name]
        if not (proto := read_proto(path, weights=False)):
            raise Blocked(f"{path.name} holds no graph.")
        self.text = proto.text
        try:
            self._whole = parse_all_text(proto.kind, path.read_bytes()) if proto.text else proto.message
        except text_format.Error as error:
            raise Blocked(f"{path.name} has a field that would be lost: {str(error)[:200]}") from None
        if proto.kind == "SavedModel":
            self.meta = self._only(self._whole.meta_graphs, tags)
        else:
            self.meta = self._whole if proto.kind == "MetaGraphDef" else message_class("MetaGraphDef")()
        self.graph: Any = self._whole if proto.kind == "GraphDef" else self.meta.graph_def

    def _only(self, metas: Any, tags: Collection[str]) -> Any:
        chosen = next((i for i, each in enumerate(metas) if set(each.meta_info_def.tags) == set(tags)), None)
        if chosen is None:
            raise Blocked(f"The model has no MetaGraph tagged {', '.join(tags)}.")
        if others := [",".join(each.meta_info_def.tags) for i, each in enumerate(metas) if i != chosen]:
            self.changes.append(f"Dropped the other MetaGraphs, tagged {'; '.join(others)}.")
        del metas[chosen + 1 :], metas[:chosen]
        return metas[0]

    def drop_objects(self, why: str) -> None:
        if self.meta.HasField("object_graph_def"):
            self.meta.ClearField("object_graph_def")
            self.changes.append(
                f"Dropped the object graph, {why}: tf.saved_model.load gives only the signatures, "
                "and Keras cannot load the model."
            )

    def write(self, folder: Path) -> Rewritten:
        if self.format in FROZEN:
            path = write_graph(self.graph, folder / self._name, self.text)
            return Rewritten(path, self.changes)
        target = folder / self._name
        stale = {self._name}
        if self.format == "savedmodel":
            target = target.with_name("saved_model.pb")
            # The fingerprint is of the old graph, and Keras's metadata points into the object graph.
            stale.add(f"{self.model.entry}/fingerprint.pb")
            if not self.meta.HasField("object_graph_def"):
                stale.add(f"{self.model.entry}/keras_metadata.pb")
        for name in self.model.files.keys() - stale:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.model.files[name], folder / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        write_graph(self._whole, target, text=False)
        if self.text:
            self.changes.append(f"Wrote {target.name} as binary; it was text.")
        return Rewritten(target.parent if self.format == "savedmodel" else target, self.changes)


def _graph_file(model: Model) -> str:
    if model.description.format in FROZEN:
        return model.entry
    names = (f"{model.entry}/saved_model.pb", f"{model.entry}/saved_model.pbtxt", f"{model.entry}.meta")
    if found := next((name for name in names if name in model.files), None):
        return found
    raise Blocked(f"A {model.description.format} file holds no TensorFlow graph.")


def frozen(model: Model) -> Draft:
    if model.description.format not in FROZEN:
        raise Blocked(f"This takes a frozen graph, and the model is a {model.description.format}.")
    return Draft(model)


def write_graph(message: Any, path: Path, text: bool) -> Path:
    if not text:
        path.write_bytes(message.SerializeToString(deterministic=True))
        return path
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        raise Blocked("The graph has fields that are newer than sixways, and text would lose them.")
    path.write_text(text_format.MessageToString(message, as_utf8=False), "ascii")
    return path


def reencode(model: Model, text: bool, folder: Path) -> Rewritten:
    """A GraphDef as text, or as binary."""
    name = PurePosixPath(model.entry).stem + (".pbtxt" if text else ".pb")
    path = write_graph(frozen(model).graph, folder / name, text)
    return Rewritten(path, [f"Wrote the graph as {'text' if text else 'binary'}."])
