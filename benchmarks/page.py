"""How fast does the report open and filter in Chromium? Usage: `page.py [CELLS]`."""

import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Playwright, sync_playwright

from sixways.cases.model import Case, Family, Input, Layer
from sixways.report.html import render_html
from sixways.results import FORMATS, Cell, Finding, Results, RuntimeInfo, Sample, Verdict

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
_LAYERS: dict[Family, str] = {"dense": "Dense", "conv": "Conv2D", "rnn": "LSTM"}
_VIEWS = (
    "grids", "grids?family=rnn", "grids?layer=Conv2D&language=c", "grids?verdict=failing", "cells",
    "cells?verdict=mismatch", "findings", "finding?id=f0", "ways?writer=py-3&reader=go-2",
)  # fmt: skip
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_VISIT = f"""async view => {{
    const start = performance.now();
    await new Promise(done => {{ addEventListener("hashchange", done, {{once: true}}); location.hash = view; }});
    await ({_PAINTED})();
    return performance.now() - start;
}}"""


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright: Playwright, path: str) -> Browser:
    return playwright.chromium.launch(executable_path=path, args=_QUIET)


def large_run(size: int) -> Results:
    """Harder than a real run: every square is filled, and no two failures share a message."""
    draw = random.Random(0)
    languages = (("py", "python", 17), ("c", "c", 8), ("go", "go", 7))
    runtimes = {
        f"{prefix}-{index}": RuntimeInfo(language=language, backend="local")
        for prefix, language, count in languages
        for index in range(count)
    }
    drawn = [
        Case(family, (Input((4,)),), (Layer(name, {"units": 3}),) * 6, seed)
        for seed in range(300)
        for family, name in _LAYERS.items()
    ]
    ids = list(runtimes)

    def cell(index: int) -> Cell:
        verdict: Verdict = "mismatch" if index % 25 == 0 else "load-error" if index % 5 == 0 else "match"
        values: list[float | None] = [round(draw.random(), 7) for _ in range(24 * (verdict == "mismatch"))]
        return Cell(
            case=draw.choice(drawn).id,
            writer=draw.choice(ids[:12]),
            format=draw.choice(FORMATS),
            route=f"route {index % 2}",
            reader=draw.choice(ids),
            loader="loader",
            verdict=verdict,
            message="" if verdict == "match" else f"ValueError: cell {index} " + "could not be loaded " * 10,
            max_abs_error=draw.random(),
            tolerance=draw.random(),
            seconds=draw.random(),
            finding=None if verdict == "match" else f"f{index // 5 % 200}",
            sample=Sample(0, values, values[::-1]) if values else None,
        )

    cells = [cell(index) for index in range(size)]
    finding = Finding(
        title="It fails", why="", advice="", known=True, rank="not-promised", promised=False, promise="",
        cells=size // 1000, new_cells=0, smallest_case=cells[0].case, example=cells[0],
    )  # fmt: skip
    return Results(
        seed=0,
        profile="full",
        started="2027-01-01T00:00:00Z",
        runtimes=runtimes,
        cases={case.id: case for case in drawn},
        cells=cells,
        findings={f"f{index}": finding for index in range(200)},
    )


def main(size: int) -> None:
    chromium = find_chromium() or sys.exit("Chromium is not on the PATH.")
    results = large_run(size)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "index.html"
        start = time.perf_counter()
        written = path.write_bytes(render_html(results).encode())
        print(f"{size:,} cells: {written / 1e6:.1f} MB, written in {time.perf_counter() - start:.2f} s")
        browser = launch(playwright, chromium)
        times: dict[str, list[float]] = {name: [] for name in ("open", *_VIEWS)}
        for _ in range(3):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(_PAINTED)
            times["open"].append(1000 * (time.perf_counter() - start))
            for view in _VIEWS:
                times[view].append(page.evaluate(_VISIT, view))
            page.close()
        browser.close()
    for name, each in times.items():
        print(f"{statistics.median(each):6.0f} ms  {name}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
