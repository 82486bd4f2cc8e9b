"""Name the cause of a failing cell. Known causes are data, in `cases/causes.toml`."""

import fnmatch
import re
import shlex
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import msgspec
from packaging.requirements import Requirement

from sixways.folders import CASES
from sixways.results import FAILURES, Cell
from sixways.runtimes.protocol import release
from sixways.settings import read_toml
from sixways.storage import digest


class Cause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`docs/findings.md` describes the fields."""

    pattern: str
    title: str
    why: str
    advice: str
    verdicts: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    writer: str | None = None
    reader: str | None = None
    across: str | None = None
    promised: bool = True
    in_file: str | None = None
    converts: bool = False


class Named(NamedTuple):
    id: str
    cause: Cause
    known: bool
    words: Mapping[str, str] = {}  # what the pattern's groups caught


@cache
def known_causes() -> dict[str, Cause]:
    return msgspec.convert(read_toml(CASES / "causes.toml"), dict[str, Cause])


_CONVERTED = {
    "graphdef": ".pb", "graphdef-text": ".pbtxt", "keras-h5": ".h5", "keras-zip": ".keras", "keras-weights": ".json",
    "tflite": ".tflite", "savedmodel": "", "metagraph": "",
}  # fmt: skip


def advise(cause: Cause, cell: Cell, path: str = "MODEL") -> str:
    """With the command that mends this cell, where one would."""
    if not (cause.converts and cell.format in _CONVERTED and cell.loader != "load_weights"):
        return cause.advice
    # A TFLite file is made again from its source, and Keras 3 reads no SavedModel.
    source = "SOURCE_MODEL" if cell.format == "tflite" else path
    suffix = ".keras" if "File format not supported" in cell.message else _CONVERTED[cell.format]
    target = ["--for", cell.reader] if cell.reader else []
    return f"{cause.advice} Or run `{shlex.join(['sixways', 'convert', source, *target, '-o', f'converted{suffix}'])}`."


# In this order. What is left of a message is the same for every case that fails in that way.
_NOISE = [
    (re.compile(pattern, re.DOTALL), stand_in)
    for pattern, stand_in in (
        (r"(This was call \d|It varies between runs|Full object config|Arguments received|Call arguments).*", ""),
        (r"\b\d{4}-\d\d-\d\d [\d:.]+:? |Graph execution error:|\[\[.*?\]\]", ""),
        (r"Detected at node.*?\n\n(?=\S)|Traceback \(most recent call last\):|\n +File [^\n]*(\n {4}[^\n]*)*", ""),
        (r"^\w*(Error|Exception): ", ""),
        (r"\{.*\}|<[^<>]* at 0x\w+>|loc\(.*?\): ", "…"),
        (r"[\[(][-\d,? ]*(None[-\d, ]*)*[\])]", "…"),
        (r"\S*(/|\b[lxy]\d)\S*", "…"),
        (r"\b0x\w+|(?<![A-Za-z\d])-?\d[\d.]*(e[-+]?\d+)?(?![A-Za-z])", "N"),
        (r"\s+", " "),
    )
]


def _unknown(cell: Cell) -> Named:
    if cell.verdict == "mismatch":
        layer = re.search(r"diverges is [^:]*: (\w+)", cell.diagnosis)
        subject = f"{layer[1]} in" if layer else "A model in"
        manner = re.search(r"has shape|has dtype|is not finite|outputs where", cell.message)
        when = "after the first call" if (cell.call or 1) > 1 else ""
        kind = (layer[1] if layer else cell.diagnosis, cell.format, cell.route, manner and manner[0], when)
        title = f"{subject} {cell.format} ({cell.route}) gives other outputs {when}".strip()
    else:
        text = cell.message
        for pattern, stand_in in _NOISE:
            text = pattern.sub(stand_in, text)
        title = text.strip()[:140] or cell.verdict
        kind = (cell.verdict, title, None, None, "")
    advice = "Read the message, and run the script to see it without sixways."
    return Named(f"{cell.verdict}.{digest(kind)[:8]}", Cause("", title, "sixways has no entry for it.", advice), False)


class Causes:
    def __init__(self, versions: Callable[[str], Mapping[str, str]], contents: str | None = None) -> None:
        """`contents` lists the layers and ops of a user's file, which has no diagnosis and often no known route."""
        self._versions = versions
        self._contents = contents

    def finding_id(self, cell: Cell) -> str | None:
        return self.name(cell).id if cell.verdict in FAILURES else None

    def name(self, cell: Cell) -> Named:
        for id, cause in known_causes().items():
            if self._contents is not None and cause.in_file:
                routes = tuple(f"{each.partition('/')[0]}/*" for each in cause.routes)
                cause = msgspec.structs.replace(cause, pattern=cause.in_file, routes=routes, writer=None)
                text = f"{cell.message}\n{self._contents}"
            else:
                text = f"{cell.message}\n{cell.diagnosis}"
            if self._in_scope(cause, cell) and (found := re.search(cause.pattern, text, re.DOTALL)):
                # A pattern's alternatives may catch one word under `op`, `op2` and so on.
                words = {name.rstrip("0123456789"): word for name, word in found.groupdict().items() if word}
                return Named(".".join([id, *words.values()]), cause, True, words)
        return _unknown(cell)

    def _in_scope(self, cause: Cause, cell: Cell) -> bool:
        if cell.verdict not in cause.verdicts if cause.verdicts else cell.verdict == "mismatch":
            return False
        if cause.routes and not any(fnmatch.fnmatchcase(cell.way, each) for each in cause.routes):
            return False
        if cause.writer and not self._holds(cause.writer, cell.writer):
            return False
        if cause.reader and not (cell.reader and self._holds(cause.reader, cell.reader, cell.loader)):
            return False
        if not cause.across:
            return True
        if "tensorflow" not in self._versions(cell.reader or cell.writer):  # it is on neither side
            return False
        reader = self._holds(cause.across, cell.reader or cell.writer, cell.loader)
        return self._holds(cause.across, cell.writer) != reader

    def _holds(self, need: str, runtime: str, loader: str | None = None) -> bool:
        if "|" in need:
            return any(self._holds(each, runtime, loader) for each in need.split("|"))
        wanted, versions = Requirement(need), self._versions(runtime)
        package = "tf_keras" if (wanted.name, loader) == ("keras", "tf_keras") else wanted.name
        return package in versions and wanted.specifier.contains(release(versions[package]))
