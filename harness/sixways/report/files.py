"""A run's folder."""

import tempfile
from pathlib import Path

import msgspec

from sixways.errors import BadInput
from sixways.report.html import render_html
from sixways.report.junit import render_junit
from sixways.report.markdown import MARK, render_markdown
from sixways.results import Results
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
    write_whole(folder / "results.json", msgspec.json.encode(results))
    write_whole(folder / "junit.xml", render_junit(results))
    write_whole(folder / "index.html", render_html(results).encode())
    write_whole(folder / "summary.md", render_markdown(results).encode())
    return folder / "index.html"


def read_run(path: Path) -> Results:
    """From a run's folder or its `results.json`."""
    file = path / "results.json" if path.is_dir() else path
    try:
        return msgspec.json.decode(file.read_bytes(), type=Results)
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{file} is not a results file of this sixways: {error}.") from error
