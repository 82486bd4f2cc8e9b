"""How many of the reported failures in `cases/known/rows.toml` did a run find? Usage: `recall.py RUN`."""

import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from sixways.folders import CASES
from sixways.report.files import read_run
from sixways.results import Cell
from sixways.settings import read_toml

Row = dict[str, str]
ROWS: dict[str, Row] = read_toml(CASES / "known" / "rows.toml")


def stands_at(row: Row, cell: Cell) -> bool:
    return (
        cell.writer == row["writer"]
        and fnmatchcase(cell.way, row["way"])
        and fnmatchcase(cell.reader or "", row.get("reader", ""))
    )


def shows(row: Row, cell: Cell) -> bool:
    return bool(re.search(row["shows"], f"{cell.verdict} {cell.message} {cell.diagnosis}", re.DOTALL))


def main(run: Path) -> None:
    cells = read_run(run).cells
    failures = {id: row for id, row in ROWS.items() if not row["shows"].startswith("^match")}
    found = {id: sum(stands_at(row, cell) and shows(row, cell) for cell in cells) for id, row in failures.items()}
    print("Cells that show each:", ", ".join(f"{id} {count}" for id, count in found.items()))
    print(f"Found {sum(map(bool, found.values()))} of {len(found)} in {len(cells):,} cells.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
