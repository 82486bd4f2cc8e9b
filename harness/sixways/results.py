"""What a run found: the content of `results.json`."""

from typing import Annotated, Literal

import msgspec

from sixways.artifacts.description import Description, Signature
from sixways.cases.model import Case

Verdict = Literal[
    "match", "ran", "mismatch", "export-error", "load-error", "run-error", "crash", "timeout", "no-reference",
    "broken-runtime",
]  # fmt: skip
Rank = Literal["wrong-numbers", "broken-promise", "not-promised"]
FindingId = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]  # it names files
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
    finding: FindingId | None
    tolerance: float | None = None
    call: int | None = None  # the first call that failed, counted from 1
    sample: Sample | None = None
    diagnosis: str = ""  # where a mismatch comes from
    repeat: Literal["confirmed", "varies"] | None = None  # what new processes gave
    expected: bool = False  # whether an expectation covers this failure
    cached: bool = False  # taken from an earlier run, as is its time
    # Only in a check:
    reference: bool = False  # whether the others were compared with this one
    outputs: str | None = None  # an .npz of its first call, relative to the run's folder
    load_seconds: float | None = None  # CPU time, as are the next two
    first_call_seconds: float | None = None
    warm_call_seconds: float | None = None

    @property
    def way(self) -> str:
        return f"{self.format}/{self.route}/{self.loader or ''}"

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
    python: str = ""  # of its environment
    requirements: list[str] = []  # the pins of its lock


class Finding(msgspec.Struct, kw_only=True):
    """The cells that fail for one cause."""

    title: str
    why: str
    advice: str
    known: bool  # whether the cause is in cases/causes.toml
    rank: Rank
    promised: bool  # whether TensorFlow promises that one of its cells works
    promise: str  # what it promises here, or that it does not
    cells: int
    new_cells: int  # those that no expectation covers
    reason: str = ""  # of its expectation
    smallest_case: str  # a key of `cases`
    example: Cell  # the smallest case, failing
    shrunk: bool = False
    fault: str = ""  # the layer or argument at fault, as far as it is known
    boundaries: list[str] = []  # sentences on the last version that works and the first that does not
    rerun: str = ""
    reproduce: str = ""  # a standalone script, relative to the run's folder


class Change(msgspec.Struct, frozen=True):
    finding: str
    title: str
    detail: str


class Changes(msgspec.Struct, kw_only=True):
    """How a run differs from an earlier one."""

    since: str  # when the earlier run started
    regressions: list[Change] = []  # fail now, where the earlier run shows that they worked
    discoveries: list[Change] = []  # fail now, where the earlier run did not look
    fixes: list[Change] = []  # failed then, where this run shows that they work
    unchecked: list[Change] = []  # failed then, where this run did not look
    versions: list[str] = []


class Night(msgspec.Struct, frozen=True):
    """An earlier run, for the trend."""

    started: str
    seed: int
    cells: int
    failing: int
    findings: int


class Shard(msgspec.Struct, frozen=True):
    index: int = 1
    count: int = 1


class Program(msgspec.Struct, frozen=True):
    """A snippet that loads and runs a checked model."""

    path: str  # relative to the run's folder
    language: str
    loader: str
    readers: list[str]
    code: str


class Checked(msgspec.Struct, kw_only=True):
    """A user's model, and the answer for it."""

    description: Description
    signature: Signature  # by which it was called
    inputs: str | None = None  # an .npz of the first call, relative to the run's folder
    reference: str = ""  # what the cells were compared with, as a sentence
    passed: bool = False
    headline: str = ""
    works: list[str] = []  # the readers that run it and do not disagree
    answer: dict[str, list[str]] = {}  # sentences under their headings
    snippets: list[Program] = []


class Results(msgspec.Struct, kw_only=True):
    """A run of sixways."""

    schema: Literal[1] = 1
    seed: int
    profile: str
    started: str
    plan: str = ""  # a hash that the shards of one plan share
    shard: Shard = Shard()
    baselines: dict[str, str] = {}  # for a candidate runtime, the one that it must do no worse than
    seconds: float = 0.0
    partial: bool = False  # interrupted
    runtimes: dict[str, RuntimeInfo] = {}
    cases: dict[str, Case] = {}
    checks: dict[str, Checked] = {}  # a check has these in place of cases
    cells: list[Cell] = []
    not_run: dict[str, int] = {}  # planned cells that there was no time for, by format
    findings: dict[FindingId, Finding] = {}  # the worst first
    stale: list[str] = []  # expectations whose own cell no longer fails
    coverage: dict[str, dict[str, int]] = {}  # by group and feature, the cases that gave a verdict
    changes: Changes | None = None
    history: list[Night] = []  # the oldest first, without this run

    @property
    def unexpected(self) -> bool:
        if self.checks:
            return not all(each.passed for each in self.checks.values())
        return bool(self.stale) or any(each.new_cells for each in self.findings.values())

    @property
    def broken(self) -> bool:
        runtimes = any(each.status == "broken" for each in self.runtimes.values())
        return runtimes or any(cell.verdict == "broken-runtime" for cell in self.cells)
