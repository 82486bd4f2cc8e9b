"""The answers of a check, as rows and as plain text."""

import textwrap
from collections.abc import Sequence

from sixways.artifacts.description import Signature
from sixways.results import Cell, Checked, Results
from sixways.text import printable


def cells_of(results: Results, id: str) -> list[Cell]:
    return [cell for cell in results.cells if cell.case == id]


def title(checked: Checked) -> str:
    description = checked.description
    writer = ", ".join(f"{name} {version}" for name, version in description.written_by.items())
    return f"{description.path} ({description.format}{writer and f'; {writer}'})"


def milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1000:,.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"


def cell_rows(cells: Sequence[Cell]) -> list[list[str]]:
    """A header and a row a cell. Columns from the fourth on are numbers."""
    return [
        ["reader", "loader", "verdict", "difference", "load ms", "first call ms", "warm call ms"],
        *(
            [
                cell.reader or "",
                (f"{cell.format}/{cell.route} " if cell.writer != "file" else "") + (cell.loader or ""),
                cell.verdict + " (reference)" * cell.reference,
                "" if cell.max_abs_error is None else f"{cell.max_abs_error:.2g}",
                *map(milliseconds, (cell.load_seconds, cell.first_call_seconds, cell.warm_call_seconds)),
            ]
            for cell in cells
        ),
    ]


def port_lines(format: str, signature: Signature) -> list[str]:
    """What the C API, and Go's and Rust's bindings, ask for."""
    lines = []
    if format not in ("savedmodel", "graphdef", "graphdef-text", "metagraph"):
        return []
    for side, ports in (("input", signature.inputs), ("output", signature.outputs)):
        for port in ports:
            operation, _, index = port.tensor.partition(":")
            lines.append(f"{side} {port.name}: operation {operation!r}, index {index or 0}")
    return [f"tags: {', '.join(signature.tags)}"] * bool(signature.tags) + lines


def render_answer(checked: Checked) -> str:
    lines = [checked.reference] * bool(checked.reference)
    for heading, sentences in checked.answer.items():
        lines += [heading, *(textwrap.indent(each, "    ")[2:] for each in sentences)]
    return printable("\n".join([*lines, f"{'Passed' if checked.passed else 'Failed'}: {checked.headline}"]))


def runtime_problems(results: Results) -> list[str]:
    lines = [f"{id} is {each.status}: {each.problem}" for id, each in results.runtimes.items() if each.problem]
    return lines + ["Interrupted: the report is partial."] * results.partial


def render_answers(results: Results) -> str:
    blocks = [f"{printable(title(each))}\n{render_answer(each)}" for each in results.checks.values()]
    return "\n\n".join([*blocks, *runtime_problems(results)])
