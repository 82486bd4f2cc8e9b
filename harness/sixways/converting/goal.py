"""What a user asks of `convert`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sixways.checking.request import Request
from sixways.errors import BadInput

QUANTIZATIONS = {"float16": "float16", "dynamic": "dynamic range", "int8": "int8"}  # with their routes
_SUFFIXES = {
    "graphdef": (".pb",),
    "graphdef-text": (".pbtxt",),
    "keras-h5": (".h5", ".hdf5"),
    "keras-zip": (".keras",),
    "keras-weights": (".json",),
    "arrays": (".npz", ".safetensors", ".npy"),
    "tflite": (".tflite",),
    "onnx": (".onnx",),
}
_NAMED_BY_SUFFIX = ("keras-h5", "keras-zip", "keras-weights", "arrays")  # their readers go by the name
TARGETS = ("savedmodel", "metagraph", "tensorproto", *_SUFFIXES)


@dataclass(frozen=True, kw_only=True)
class Goal:
    request: Request  # its readers are the targets
    out: Path
    format: str | None = None
    cut_from: Sequence[str] = field(default=())
    cut_to: Sequence[str] = field(default=())
    quantize: str | None = None
    like: Path | None = None
    optimize: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        if self.format and self.format not in TARGETS:
            raise BadInput(f"--format takes one of {', '.join(TARGETS)}, and not {self.format!r}.")
        if self.quantize and self.quantize not in QUANTIZATIONS:
            raise BadInput(f"--quantize takes one of {', '.join(QUANTIZATIONS)}, and not {self.quantize!r}.")
        if self.quantize == "int8" and self.request.inputs is None:
            raise BadInput("--quantize int8 needs --inputs: it measures their ranges, so they must be real data.")
        if self.quantize and self.asked_format != "tflite":
            raise BadInput("--quantize makes a TFLite file, so it goes with --format tflite.")
        if self.optimize and self.asked_format not in ("graphdef", "graphdef-text", "savedmodel"):
            raise BadInput("--optimize is for a frozen graph, so it goes with --format graphdef or savedmodel.")
        if self.format:
            self.check_name(self.format)

    @property
    def cuts(self) -> bool:
        return bool(self.cut_from or self.cut_to)

    @property
    def asked_format(self) -> str | None:
        """By `--format`, or by the name of the result."""
        named = next((format for format, suffixes in _SUFFIXES.items() if self.out.suffix in suffixes), None)
        return self.format or named or ("tflite" if self.quantize else "graphdef" if self.optimize else None)

    def check_name(self, format: str) -> None:
        if format in _NAMED_BY_SUFFIX and self.out.suffix not in _SUFFIXES[format]:
            raise BadInput(f"The result is {format}, so -o must end in {' or '.join(_SUFFIXES[format])}.")
