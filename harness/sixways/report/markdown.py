"""A run as Markdown, for a CI job's summary."""

import re
from collections.abc import Sequence

from sixways.report.answers import runtime_problems, title
from sixways.report.summary import Sections, remarks, run_sections, verdict_table
from sixways.results import Results

MARK = "<!-- sixways -->"


def escaped(text: str) -> str:
    """One line that stays text."""
    return re.sub(r"[\\`*_\[\]<>|&#~!@$]", r"\\\g<0>", " ".join(text.split()))


def table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ([escaped(each) for each in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def render_sections(sections: Sections) -> str:
    blocks = ([f"### {heading}\n", *(f"- {escaped(line)}" for line in lines)] for heading, lines in sections.items())
    return "\n\n".join(map("\n".join, blocks))


def render_markdown(results: Results) -> str:
    if results.checks:
        rows = [[title(each), "passed" if each.passed else "failed", each.headline] for each in results.checks.values()]
        problems = map(escaped, runtime_problems(results))
        return "\n\n".join([MARK, "## sixways check", table([["model", "result", "answer"], *rows]), *problems]) + "\n"
    return (
        "\n\n".join(
            [
                MARK,
                "## sixways",
                table(verdict_table(results)),
                *map(escaped, remarks(results)),
                render_sections(run_sections(results)),
            ]
        )
        + "\n"
    )
