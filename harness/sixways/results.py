"""What a run found: the content of `results.json`."""

from typing import Literal

import msgspec

from sixways.cases.model import Case

Verdict = Literal[
    "match", "mismatch", "export-error", "load-error", "run-error", "crash", "timeout", "no-reference", "broken-runtime"
]
FAILURES: tuple[Verdict, ...] = ("mismatch", "export-error", "load-error", "run-error", "crash", "timeout")
FORMATS = (
    "checkpoint", "metagraph", "graphdef", "graphdef-text", "savedmodel", "keras-h5", "keras-zip", "keras-weights",
    "arrays", "tensorproto", "tflite", "onnx",
)  # fmt: skip


class Sample(msgspec.Struct, frozen=True):
    """Some elements of the output that differs most, the worst first. Null stands for a value that is not finite."""

    output: int
    expected: list[float | None]
    actual: list[float | None]


class Cell(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One verdict. A failed export has no reader or loader, and a case with no reference has no route either."""

    case: str
    writer: str
    format: str | None
    route: str | None
    reader: str | None
    loader: str | None
    verdict: Verdict
    message: str
    max_abs_error: float | None
    seconds: float
    finding: str | None
    tolerance: float | None = None
    call: int | None = None  # the first call that failed, counted from 1
    sample: Sample | None = None
    diagnosis: str = ""  # where a mismatch comes from
    repeat: Literal["confirmed", "varies"] | None = None  # what new processes gave

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(part or "" for part in (self.case, self.writer, self.format, self.route, self.reader, self.loader))


class RuntimeInfo(msgspec.Struct, kw_only=True):
    """A runtime, with the versions that its running worker reported."""

    language: str
    backend: str
    recipe: str | None = None
    image: str | None = None
    versions: dict[str, str] = {}
    status: Literal["ready", "broken", "skipped", "unusable"] = "ready"
    problem: str = ""


class Shard(msgspec.Struct, frozen=True):
    index: int = 1
    count: int = 1


class Results(msgspec.Struct, kw_only=True):
    """A run of sixways."""

    schema: Literal[1] = 1
    seed: int
    profile: str
    started: str
    plan: str = ""  # a hash that the shards of one plan share
    shard: Shard = Shard()
    seconds: float = 0.0
    partial: bool = False  # interrupted
    runtimes: dict[str, RuntimeInfo] = {}
    cases: dict[str, Case] = {}
    cells: list[Cell] = []
    not_run: dict[str, int] = {}  # planned cells that there was no time for, by format
    findings: dict[str, dict[str, str]] = {}

    @property
    def broken(self) -> bool:
        runtimes = any(each.status == "broken" for each in self.runtimes.values())
        return runtimes or any(cell.verdict == "broken-runtime" for cell in self.cells)
