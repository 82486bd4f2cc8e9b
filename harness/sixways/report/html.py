"""A run as one self-contained page."""

import jinja2
import msgspec

from sixways.report.answers import cell_rows, cells_of, port_lines, runtime_problems, title
from sixways.report.page_data import page_data
from sixways.results import Results

# They are joined into one script, so each may use what those before it define.
_SCRIPTS = (
    "dom", "data", "links", "widgets", "ranking", "plots", "ways", "cells", "findings", "grids", "coverage", "versions",
    "changes", "banners", "main",
)  # fmt: skip
_STYLES = ("base", "views")
_TONES = {"match": "match", "mismatch": "wrong", "ran": "none", "no-reference": "none", "broken-runtime": "mixed"}

_LOADER = jinja2.PackageLoader("sixways.report", "page")
_PAGES = jinja2.Environment(loader=_LOADER, autoescape=True)


def _joined(names: tuple[str, ...], suffix: str) -> str:
    return "\n".join(_LOADER.get_source(_PAGES, name + suffix)[0] for name in names)


def render_html(results: Results) -> str:
    if results.checks:
        helpers = {each.__name__: each for each in (cell_rows, cells_of, port_lines, title)}
        return _PAGES.get_template("check.html").render(
            helpers,
            results=results,
            problems=runtime_problems(results),
            tones=_TONES,
            style=_joined(("base", "check"), ".css"),
        )
    # Without a "<", no text can end the script element or open a comment in it.
    data = msgspec.json.encode(page_data(results)).decode().replace("<", "\\u003c")
    return _PAGES.get_template("index.html").render(
        results=results, data=data, style=_joined(_STYLES, ".css"), script=_joined(_SCRIPTS, ".js")
    )
