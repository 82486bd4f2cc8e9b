"""A run's folder."""

import contextlib
import shlex
import shutil
import tempfile
from pathlib import Path

import msgspec

from sixways.cases.files import write_cases
from sixways.errors import BadInput
from sixways.findings.script import render_script
from sixways.report.html import render_html
from sixways.report.junit import render_junit
from sixways.report.markdown import MARK, render_markdown
from sixways.results import Cell, Results
from sixways.storage import write_whole

# Each file, and a mark near its start that shows that sixways wrote it.
_MARKS = {
    "results.json": b'{"schema":',
    "junit.xml": b'name="sixways"',
    "index.html": b'content="sixways"',
    "summary.md": MARK.encode(),
}


def check_folder(folder: Path) -> None:
    """Before the run, so that its results are not lost after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        for name, mark in _MARKS.items():
            if (folder / name).exists():
                with (folder / name).open("rb") as file:
                    if mark not in file.read(500):
                        raise BadInput(f"{folder / name} is not from sixways and would be lost. Choose another --out.")
    except OSError as error:
        raise BadInput(f"Cannot write the report to {folder}: {error.strerror}.") from error


def write_run(results: Results, folder: Path) -> Path:
    """Returns the path of the page."""
    _remove_old_files(folder)
    for id, finding in results.findings.items():
        finding.reproduce = f"findings/{id}.py"
        finding.rerun = _rerun_command(results, finding.example, folder / "findings" / f"{id}.json", folder)
        write_cases(folder / "findings" / f"{id}.json", [results.cases[finding.smallest_case]])
    _write_reports(results, folder)
    for finding in results.findings.values():
        write_whole(folder / finding.reproduce, render_script(results, finding).encode())
    return folder / "index.html"


def write_check(results: Results, folder: Path, arrays: Path) -> None:
    """`arrays` holds the .npz files that the results name."""
    _remove_old_files(folder)
    for file in arrays.rglob("*.npz"):
        (folder / file.relative_to(arrays)).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / file.relative_to(arrays))
    for program in (each for checked in results.checks.values() for each in checked.snippets):
        write_whole(folder / program.path, program.code.encode())
    _write_reports(results, folder)


def _write_reports(results: Results, folder: Path) -> None:
    write_whole(folder / "results.json", msgspec.json.encode(results))
    write_whole(folder / "junit.xml", render_junit(results))
    write_whole(folder / "index.html", render_html(results).encode())
    write_whole(folder / "summary.md", render_markdown(results).encode())


def _rerun_command(results: Results, cell: Cell, case_file: Path, folder: Path) -> str:
    # An export runs only for the sake of a reader, so a failed one needs any reader of its format.
    reader = cell.reader or next(
        (each.reader for each in results.cells if each.format == cell.format and each.reader), None
    )
    options = {
        "case": case_file,
        "writer": cell.writer,
        "format": cell.format,
        "reader": reader,
        "out": folder / "rerun",
    }
    return shlex.join(["sixways", "matrix", *(f"--{name}={value}" for name, value in options.items() if value)])


def _remove_old_files(folder: Path) -> None:
    """Only those that the run before this one lists."""
    with contextlib.suppress(BadInput):
        old = read_results(folder)
        listed = {f"findings/{id}{suffix}" for id in old.findings if not old.checks for suffix in (".py", ".json")}
        listed |= {cell.outputs or "" for cell in old.cells} | {each.inputs or "" for each in old.checks.values()}
        listed |= {each.path for checked in old.checks.values() for each in checked.snippets}
        for path in [*folder.glob("findings/*"), *folder.glob("checked/**/*")]:
            if path.relative_to(folder).as_posix() in listed:
                path.unlink()
                with contextlib.suppress(OSError):
                    path.parent.rmdir()


def read_run(path: Path) -> Results:
    """Of the matrix."""
    if (results := read_results(path)).checks:
        raise BadInput(f"{path} is from `sixways check`, and this command takes runs of `sixways matrix`.")
    return results


def read_results(path: Path) -> Results:
    """From a run's folder or its `results.json`."""
    file = path / "results.json" if path.is_dir() else path
    try:
        return msgspec.json.decode(file.read_bytes(), type=Results)
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{file} is not a results file of this sixways: {error}.") from error
