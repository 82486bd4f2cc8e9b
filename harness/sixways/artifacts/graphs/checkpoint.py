"""Way 1: a checkpoint, with its MetaGraph or without."""

import re
from pathlib import Path

from sixways.artifacts.description import Description, Signature
from sixways.artifacts.faults import refuse_stub
from sixways.artifacts.graphs.bundle import read_bundle
from sixways.artifacts.graphs.describe import describe, read_part
from sixways.artifacts.graphs.protos import Proto, read_proto
from sixways.artifacts.graphs.tensors import listed
from sixways.artifacts.model import Choice, Model
from sixways.errors import BadInput

SUFFIX = re.compile(r"\.(meta|index|data-\d{5}-of-\d{5})$")
_NO_GRAPH = (
    "A checkpoint without a .meta file has weights and no graph. "
    "Build the model from its code, restore the checkpoint, and export a SavedModel."
)


def named_prefix(state: Path) -> Path | None:
    """The checkpoint that a `checkpoint` file names. It is looked for beside it: folders move, and paths go stale."""
    if not state.is_file():
        return None
    with state.open("rb") as file:
        found = re.search(rb'^model_checkpoint_path: *"(.+)"', file.read(1 << 16), re.MULTILINE)
    if not found:
        return None
    name = re.sub(rb"\\([0-3][0-7]{2})", lambda escape: bytes([int(escape[1], 8)]), found[1])
    return state.parent / re.split(r"[/\\]", name.decode(errors="replace"))[-1]


def open_latest(folder: Path) -> Model | None:
    files = [path for path in folder.iterdir() if SUFFIX.search(path.name) and path.is_file()]
    prefixes = {folder / SUFFIX.sub("", path.name) for path in files}
    named = named_prefix(folder / "checkpoint")
    if named and (model := open_checkpoint(named)):
        return model
    # Other programs write .meta and .index files too.
    prefixes = {folder / SUFFIX.sub("", path.name) for path in files if ".data-" in path.name} or prefixes
    if len(prefixes) > 1 and (named or any(".data-" in path.name for path in files)):
        names = listed(sorted(each.name for each in prefixes))
        raise BadInput(f"{folder} has several checkpoints and no `checkpoint` file that names one. Give one: {names}.")
    if len(prefixes) == 1 and (model := open_checkpoint(prefixes.pop())):
        return model
    if named:
        raise BadInput(f"{folder / 'checkpoint'} names the checkpoint {listed([named.name])}, whose files are missing.")
    return None


def open_checkpoint(prefix: Path) -> Model | None:
    meta = Path(f"{prefix}.meta")
    proto = None
    if meta.is_file():
        refuse_stub(meta)
        proto = read_proto(meta, weights=False)
        if proto and proto.kind == "MetaGraphDef":
            return open_metagraph(meta, proto, prefix)
    if not (bundle := read_bundle(prefix)):
        return None
    if meta.is_file():
        raise BadInput(f"{meta} is damaged, or is not a MetaGraph.")

    def choose(choice: Choice) -> Signature:
        raise BadInput(_NO_GRAPH)

    size = sum(path.stat().st_size for path in bundle.files)
    return Model(
        description=Description(path=str(prefix), format="checkpoint", size=size),
        files={path.name: path for path in bundle.files},
        entry=prefix.name,
        shown=str(prefix),
        choose=choose,
        nodes=lambda: [("Variable", each) for each in bundle.variables],
        unrunnable=_NO_GRAPH,
    )


def open_metagraph(path: Path, proto: Proto, prefix: Path) -> Model:
    description = Description(path=str(path), format="metagraph")
    part = read_part(path, proto.message.graph_def, proto.message, description.notes)
    bundle = read_bundle(prefix)
    files = {f"{prefix.name}.meta": path} | {each.name: each for each in (bundle.files if bundle else ())}
    reason = (
        "" if bundle else f"A MetaGraph has no weights. They are in {prefix.name}.index and .data-*, which are missing."
    )
    return describe([part], description, files, entry=prefix.name, shown=str(prefix), no_weights=reason)
