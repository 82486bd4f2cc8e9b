"""The comment at the top of a script: what it shows, and how to run it."""

import shlex
import textwrap

from sixways.findings.source.worker import satisfied
from sixways.results import Cell, Finding, Results, RuntimeInfo

_WIDTH = 116
_MESSAGE_LINES = 8
_ERRORS = {"export-error": "saving fails", "load-error": "loading fails", "run-error": "the loaded model fails to run"}
_OTHERS = {"mismatch": "the outputs differ from the writer's", "crash": "the process dies", "timeout": "it hangs"}


def header(results: Results, finding: Finding) -> str:
    cell = finding.example
    # Python takes an encoding from a comment in the first two lines, so no title goes there.
    lines = ["A standalone reproduction, written by sixways.", "", *_wrapped(finding.title), "", *_seen(cell), ""]
    lines += ["Save this as script.py in an empty folder, and run these commands there.", ""]
    install = _install("writer", results.runtimes[cell.writer])
    lines += _step("write", f'{cell.format}, route "{cell.route}"', "writer", install)
    if cell.reader:
        reader = results.runtimes[cell.reader]
        folder, install = ("writer", []) if cell.reader == cell.writer else ("reader", _install("reader", reader))
        lines += ["", *_step("read", f'loader "{cell.loader}"', folder, install)]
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


def _install(folder: str, runtime: RuntimeInfo) -> list[str]:
    """The whole lock, unresolved: some runtimes pair versions that their own metadata would refuse."""
    python = runtime.python or runtime.versions.get("python", "3")
    minor = ".".join(python.split(".")[:2])
    pins = ["--no-deps", *runtime.requirements] if runtime.requirements else _reported_pins(runtime)
    *first, last = textwrap.wrap(
        shlex.join(["uv", "pip", "install", "--python", folder, *pins]),
        _WIDTH - 2,
        subsequent_indent="    ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    note = "; if uv has none so old, conda-forge does" if minor in ("3.6", "3.7") else ""
    venv = f"uv venv --python {shlex.quote(minor)} {folder}  # seen on Python {python}{note}"
    return [venv, *(f"{line} \\" for line in first), last]


def _reported_pins(runtime: RuntimeInfo) -> list[str]:
    unpackaged = {"python", "gcc", "go", "keras" if satisfied("tensorflow<2.6", runtime.versions) else ""}
    return [f"{name}=={version}" for name, version in runtime.versions.items() if name not in unpackaged]


def _step(name: str, what: str, folder: str, install: list[str]) -> list[str]:
    commands = [*install, f"PYTHONHASHSEED=0 {folder}/bin/python script.py {name}"]
    return [f"{name.capitalize()} ({what}):", *(f"  {line}" for line in commands)]
