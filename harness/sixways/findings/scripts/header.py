"""The comment at the top of a script: what it shows, and how to run it."""

import re
import shlex
import textwrap

from packaging.utils import canonicalize_name

from sixways.findings.source.worker import Entry, worker
from sixways.results import Cell, Finding, Results, RuntimeInfo

_WIDTH = 116
_MESSAGE_LINES = 8
_ERRORS = {"export-error": "saving fails", "load-error": "loading fails", "run-error": "the loaded model fails to run"}
_OTHERS = {"mismatch": "the outputs differ from the writer's", "crash": "the process dies", "timeout": "it hangs"}


def header(results: Results, finding: Finding) -> str:
    cell = finding.example
    # Python takes an encoding from a comment in the first two lines, so no title goes there.
    lines = ["A standalone reproduction, written by sixways.", "", *_wrapped(finding.title), "", *_seen(cell), ""]
    lines += ["Run both steps in one folder." if cell.reader else "Run it in an empty folder.", ""]
    route = worker().routes.get((cell.format or "", cell.route or ""))
    lines += _step("write", f'{cell.format}, route "{cell.route}"', results.runtimes[cell.writer], route)
    if cell.reader:
        reader = results.runtimes[cell.reader]
        loader = worker().loaders.get((cell.format or "", cell.loader or ""))
        lines += ["", *_step("read", f'loader "{cell.loader}"', reader, loader)]
        if reader.language != "python":
            lines += [
                f"  This was seen from {reader.language.capitalize()}. The step calls the same functions of the C API "
                "through ctypes,",
                "  in the library of the Linux wheel, and does not import TensorFlow.",
            ]
    return "\n".join(f"# {_on_one_line(line)}".rstrip() for line in lines)


def _on_one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _seen(cell: Cell) -> list[str]:
    what = (_ERRORS | _OTHERS).get(cell.verdict)
    if not what:
        return ["No failure was seen."]
    message = [each for line in [*cell.message.splitlines(), cell.diagnosis] for each in _wrapped(line, "  ")]
    if len(message) > _MESSAGE_LINES:
        message[_MESSAGE_LINES // 2 : -_MESSAGE_LINES // 2] = ["  [...]"]
    return [f"The {'read' if cell.reader else 'write'} step exits non-zero, because {what}:", *message]


def pins(runtime: RuntimeInfo) -> list[str]:
    """Those of the packages under test. The rest of the lock is left to the installer."""
    tested = {canonicalize_name(name): version for name, version in runtime.versions.items()}
    if not runtime.requirements:
        bundled = tested.get("keras", "").endswith("-tf") or tested.get("tensorflow", "").startswith("2.4.")
        tools = {"python", "gcc", "go", "keras" if bundled else ""}
        return [f"{name}=={version}" for name, version in tested.items() if name not in tools]
    names = (canonicalize_name(re.split(r"[^\w.-]", pin)[0]) for pin in runtime.requirements)
    return [
        pin
        for name, pin in zip(names, runtime.requirements, strict=True)
        if re.sub(r"-(cpu|macos)$", "", name) in {*tested, "numpy", "protobuf"}
    ]


def _installable(pinned: list[str], entry: Entry | None) -> list[str]:
    """tf-keras asks for `tensorflow`, which would overwrite the files of `tensorflow-cpu`."""
    others = [pin for pin in pinned if not pin.startswith("tf-keras")]
    if others == pinned or not (entry and entry.declared["process"]):
        return others  # only the entries with a process of their own import it
    return [pin.replace("tensorflow-cpu", "tensorflow") for pin in pinned]


def _step(name: str, what: str, runtime: RuntimeInfo, entry: Entry | None) -> list[str]:
    python = runtime.python or runtime.versions.get("python", "3")
    minor = ".".join(python.split(".")[:2])
    words = [f"PYTHONHASHSEED=0 uv run --no-project --python {shlex.quote(minor)}"]
    packages = [f"--with {shlex.quote(pin)}" for pin in _installable(pins(runtime), entry)]
    for word in [*packages, f"python script.py {name}"]:
        if len(words[-1]) + len(word) < _WIDTH - 6:
            words[-1] += f" {word}"
        else:
            words[-1] += " \\"
            words.append(f"    {word}")
    if minor in ("3.6", "3.7"):
        words.append(f"uv may not offer so old a Python; conda-forge has python={minor}.")
    return [f"{name.capitalize()} ({what}) on Python {python}:", *(f"  {line}" for line in words)]
