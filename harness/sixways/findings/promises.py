"""What TensorFlow promises of a cell, after its guide to version compatibility and LiteRT's to operator versions."""

from collections.abc import Mapping
from typing import NamedTuple

from packaging.version import Version

from sixways.results import Cell, RuntimeInfo
from sixways.runtimes.protocol import KERAS_LOADERS, release
from sixways.runtimes.recipe import Recipe


class Promise(NamedTuple):
    made: bool
    text: str


_GRAPHS = ("savedmodel", "graphdef", "graphdef-text", "metagraph", "tensorproto")


def age(runtime: RuntimeInfo | Recipe) -> tuple[Version, Version]:
    """Orders runtimes. LiteRT numbers its releases anew, and came after every interpreter that has TensorFlow's."""
    versions = runtime.versions
    main = versions.get("tensorflow") or versions.get("tflite_runtime") or versions.get("onnxruntime") or "1000"
    return release(main), release(versions.get("keras") or versions.get("ai_edge_litert") or "0")


def promise(cell: Cell, runtimes: Mapping[str, RuntimeInfo]) -> Promise:
    if not cell.reader:
        return Promise(False, "Nothing promises that every model can be exported in this way.")
    writer, reader = runtimes[cell.writer], runtimes[cell.reader]
    written, read = age(writer)[0].release[:2], age(reader)[0].release[:2]
    if cell.format == "checkpoint":
        if age(writer) == age(reader):
            return Promise(True, "A checkpoint restores into the same code on the same version.")
        return Promise(False, "Rebuilding a model on another version and restoring into it is not promised.")
    if cell.format not in (*_GRAPHS, "tflite") or cell.loader in KERAS_LOADERS:
        return Promise(False, "TensorFlow's compatibility guide says nothing of this format or loader.")
    if reader.language not in ("python", "c"):
        return Promise(False, "The compatibility guide covers Python and the C API, and no other language.")
    if read < written:
        return Promise(False, "A newer file in an older runtime is promised only between patch releases.")
    if cell.format == "tflite":
        return Promise(True, "A TFLite runtime reads the files of its own and older converters.")
    return Promise(True, "A graph loads and behaves the same in its own and later releases, into the next major one.")
