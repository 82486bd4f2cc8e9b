"""A run as one self-contained page."""

import jinja2
import msgspec

from sixways.report.page_data import page_data
from sixways.results import Results

# They are joined into one script, so each may use what those before it define.
_SCRIPTS = (
    "dom", "data", "links", "widgets", "ranking", "plots", "ways", "cells", "findings", "grids", "coverage", "versions",
    "changes", "banners", "main",
)  # fmt: skip
_STYLES = ("base", "views")


def render_html(results: Results) -> str:
    loader = jinja2.PackageLoader("sixways.report", "page")
    pages = jinja2.Environment(loader=loader, autoescape=True)

    def joined(names: tuple[str, ...], suffix: str) -> str:
        return "\n".join(loader.get_source(pages, name + suffix)[0] for name in names)

    # Without a "<", no text can end the script element or open a comment in it.
    data = msgspec.json.encode(page_data(results)).decode().replace("<", "\\u003c")
    return pages.get_template("index.html").render(
        results=results, data=data, style=joined(_STYLES, ".css"), script=joined(_SCRIPTS, ".js")
    )
