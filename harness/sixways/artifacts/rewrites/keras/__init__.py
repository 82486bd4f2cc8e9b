"""Translate the dump of a Keras model for another release of Keras, so that it computes the same there."""

from pathlib import Path

from sixways.artifacts.rewrites import Blocked, Rewritten
from sixways.artifacts.rewrites.keras.form import read_dump, write_dump
from sixways.artifacts.rewrites.keras.graphs import adapt_layer
from sixways.artifacts.rewrites.keras.move import Move
from sixways.runtimes.protocol import Hello, release


def translate(source: Path, own: Hello, target: Hello, folder: Path) -> Rewritten:
    """The dump says which Keras made it, since `own` reports Keras 3 also where `tf_keras` loaded the model."""
    if "keras" not in target.versions:
        raise Blocked("The target has no Keras.")
    dump = read_dump(source)
    move = Move(release(dump.keras), release(target.versions["keras"]), target)
    adapt_layer(move, dump.model)
    if move.target.major >= 3:
        dump.model.name = dump.model.name.replace("/", "_")
    changes = [f"Built the model of Keras {move.source} anew in Keras {move.target}.", *move.changes()]
    if dump.compiled:
        changes.append("Left out the compile settings and the optimizer's state.")
    dump.keras, dump.compiled = target.versions["keras"], False
    write_dump(dump, folder)
    return Rewritten(folder, changes)
