"""What `sixways inspect` prints."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from sixways.artifacts.android import android_answers, android_needs
from sixways.artifacts.description import Port, Signature
from sixways.artifacts.model import Model

_FORMATS = {
    "checkpoint": "a checkpoint",
    "metagraph": "a MetaGraph",
    "graphdef": "a GraphDef",
    "graphdef-text": "a GraphDef as text",
    "savedmodel": "a SavedModel",
    "keras-h5": "a whole Keras model in HDF5",
    "keras-zip": "a whole Keras model in a zip",
    "keras-weights": "a Keras model whose architecture and weights are apart",
    "tflite": "a TFLite model",
    "onnx": "an ONNX model",
}
_WEIGHTS = {"present": "present", "missing": "missing", "none": "none, and it needs none"}
_WIDTH = 100


def render_json(model: Model, nodes: bool) -> str:
    whole = msgspec.structs.asdict(model.description) | {
        "unrunnable": model.unrunnable,
        "android": android_needs(model),
    }
    if nodes:
        whole["nodes"] = [{"op": op, **msgspec.structs.asdict(port)} for op, port in model.nodes()]
    return json.dumps(whole, indent=2, default=msgspec.structs.asdict)


def render_text(model: Model, nodes: bool) -> str:
    about = model.description
    writers = dict(about.written_by)
    writers.pop("tflite_runtime", "")  # no writer: the Android answers give it
    facts = {
        "format": f"{about.format}, {_FORMATS.get(about.format, 'a model')}",
        "written by": ", ".join(f"{name} {version}".strip() for name, version in writers.items())
        or "the file does not say",
        "size": _size(about.size),
        "files": ", ".join(model.files) if 1 < len(model.files) <= 6 and about.format != "savedmodel" else "",
        "weights": _WEIGHTS[about.weights],
        "precision": about.precision,
        "random": "it draws random numbers, so its outputs vary" if about.random else "",
    }
    lines = [_plain(about.path), *_table((name, value) for name, value in facts.items() if value)]
    for signature in about.signatures:
        lines += ["", *_signature(signature)]
    sections = {
        "Ops": textwrap.wrap(", ".join(map(_plain, about.ops)), _WIDTH),
        "Layers": about.layers,
        "Custom ops": about.custom_ops,
        "Custom layers and functions": about.custom_layers,
        "Hazards (`sixways check` runs it only in a container, or with --trust)": about.hazards,
        "Android": android_answers(model),
        "Notes": about.notes,
        "Why it cannot run": [model.unrunnable] if model.unrunnable else [],
    }
    for title, entries in sections.items():
        if entries:
            lines += ["", title, *(f"  {_plain(entry)}" for entry in entries)]
    if nodes:
        rows = [(port.tensor or port.name, op, port.dtype, _shape(port, "")) for op, port in model.nodes()]
        lines += ["", "Nodes", *(_table(rows) or ["  none"])]
    return "\n".join(lines)


def _signature(signature: Signature) -> Iterator[str]:
    title = f"Signature {signature.name}" if signature.name else "Inputs and outputs"
    if signature.tags:
        title += f" (tags: {', '.join(signature.tags)})"
    yield _plain(title + (", guessed from the ends of the graph" if signature.guessed else ""))
    rows: list[Sequence[str]] = []
    for side, ports in (("input", signature.inputs), ("output", signature.outputs)):
        for port in ports:
            tensor = f"tensor {port.tensor}" if port.tensor not in ("", port.name) else ""
            shape = _shape(port, "any shape" if port.dtype else "")
            rows.append((side, port.name, port.dtype, shape, tensor, "; ".join(_remarks(port))))
    yield from _table(rows) or ["  the file names none"]


def _remarks(port: Port) -> Iterator[str]:
    if port.quantization:
        yield f"scale {port.quantization[0]:.8g}, zero point {port.quantization[1]}"
    if port.below is not None:
        yield f"indices below {port.below}"
    if port.sparse:
        yield f"part of the sparse tensor {port.sparse}"
    if port.content == "image":
        yield "an encoded image"
    if port.content == "example":
        features = ", ".join(f"{feature.name} ({feature.dtype})" for feature in port.features)
        yield "a tf.Example" + (f" with {features}" if features else "")


def _shape(port: Port, unknown: str) -> str:
    if port.shape is None:
        return unknown
    return "[" + ", ".join("?" if size is None else str(size) for size in port.shape) + "]"


def _table(rows: Iterable[Sequence[str]]) -> list[str]:
    cells = [[_plain(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    return [
        "".join(f"  {cell:{width}}" for cell, width in zip(row, widths, strict=True) if width).rstrip() for row in cells
    ]


def _plain(text: str) -> str:
    """A name from a file can neither steer the terminal nor start a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"
