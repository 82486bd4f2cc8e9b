"""Each reported failure shows on its curated case, and what must match does."""

from fnmatch import filter, fnmatchcase

import pytest

from recall import ROWS, shows, stands_at
from sixways.cases.files import read_cases
from sixways.folders import CASES
from support.running import plan, run_jobs

CONVERTED = [id for id, row in ROWS.items() if row["way"].startswith(("tflite", "onnx"))]


@pytest.mark.parametrize("id", [pytest.param(id, marks=[pytest.mark.slow] * (id in CONVERTED)) for id in ROWS])
def test_row(pool, id):
    row = ROWS[id]
    readers = filter(pool.recipes, row["reader"]) if "reader" in row else ["litert", "onnxruntime"]
    [job] = plan(pool, read_cases(CASES / "known" / f"{row['case']}.json"), [row["writer"]], readers)
    parts = [
        job.part(route, reads)
        for route, reads in job.exports.items()
        if any(fnmatchcase(f"{route.format}/{route.name}/{read.loader.name}", row["way"]) for read in reads)
    ]
    if row["way"] == "tflite/*":
        parts = parts[:1]
    cells = [cell for cell in run_jobs(pool, parts) if stands_at(row, cell)]
    enough = all if row["shows"].startswith("^match") else any
    assert cells
    assert enough(shows(row, cell) for cell in cells), [(cell.verdict, cell.message, cell.diagnosis) for cell in cells]
