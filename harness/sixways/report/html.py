"""A run as one self-contained page."""

import jinja2
import msgspec

from sixways.results import FORMATS, Results


def render_html(results: Results) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("sixways.report", "page"), autoescape=True)
    return pages.get_template("index.html").render(results=msgspec.to_builtins(results), formats=FORMATS)
