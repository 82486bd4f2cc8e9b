"""A run in the shape that the page reads. Names are never keys: in JavaScript, `__proto__` is no ordinary key."""

from collections.abc import Hashable, Iterable
from operator import attrgetter
from typing import Any

import msgspec

from sixways.cases.features import describe_layer
from sixways.cases.model import Case, input_name, output_names, sources, tensor_names, walk
from sixways.findings.code import loader_code, route_code
from sixways.results import FORMATS, Cell, Results

_EXACT = (
    "case", "writer", "format", "route", "reader", "loader", "verdict", "message", "finding", "call", "diagnosis",
    "repeat", "expected", "cached",
)  # fmt: skip
_ROUNDED = ("max_abs_error", "tolerance", "seconds")


def page_data(results: Results) -> dict[str, Any]:
    return {
        "seed": str(results.seed),  # it may not fit a double
        "started": results.started,
        "partial": results.partial,
        "shard": results.shard,
        "formats": FORMATS,
        "runtimes": [
            {**msgspec.structs.asdict(info), "id": id, "versions": list(info.versions.items())}
            for id, info in results.runtimes.items()
        ],
        "cases": [_case(id, case) for id, case in results.cases.items()],
        "columns": _columns(results.cells),
        "findings": [{**msgspec.structs.asdict(finding), "id": id} for id, finding in results.findings.items()],
        **_code(results),
        "not_run": list(results.not_run.items()),
        "stale": results.stale,
        "coverage": [(group, list(counts.items())) for group, counts in results.coverage.items()],
        "changes": results.changes,
        "history": [{**msgspec.structs.asdict(night), "seed": str(night.seed)} for night in results.history],
    }


def _columns(cells: list[Cell]) -> dict[str, dict[str, list[Any]]]:
    columns = {field: _interned(map(attrgetter(field), cells)) for field in _EXACT}
    for field in _ROUNDED:
        columns[field] = _interned(value and float(f"{value:.3g}") for value in map(attrgetter(field), cells))
    # As text, so that the page parses only the sample that it draws.
    columns["sample"] = _interned(cell.sample and msgspec.json.encode(cell.sample).decode() for cell in cells)
    return columns


def _interned(column: Iterable[Hashable]) -> dict[str, list[Any]]:
    """Each value once, and for each cell the place of its value."""
    places: dict[Hashable, int] = {}
    codes = [places.setdefault(value, len(places)) for value in column]
    return {"values": list(places), "codes": codes}


def _code(results: Results) -> dict[str, list[tuple[str, ...]]]:
    saves = dict.fromkeys((cell.writer, cell.format, cell.route) for cell in results.cells)
    loads = dict.fromkeys((cell.reader, cell.format, cell.loader) for cell in results.cells)
    return {
        name: [
            (id, format, how, write(format, how, results.runtimes[id]))
            for id, format, how in used
            if id and format and how and id in results.runtimes
        ]
        for name, used, write in (("saves", saves, route_code), ("loads", loads, loader_code))
    }


def _case(id: str, case: Case) -> dict[str, Any]:
    return {
        "id": id,
        "family": case.family,
        "layers": list(dict.fromkeys(layer.class_name for layer in walk(case.layers))),
        "listing": _listing(case),
        "json": msgspec.json.encode(case).decode(),
    }


def _listing(case: Case) -> str:
    batch = f", batch_size={case.batch}" if case.batch else ""
    lines = [f"# {case.structure} model, seed {case.seed}"]
    for index, each in enumerate(case.inputs):
        dtype = "" if each.dtype == "float32" else f", dtype={each.dtype!r}"
        lines.append(f"{input_name(index)} = Input({each.shape}{batch}{dtype})")
    for index, layer in enumerate(case.layers):
        made = ", ".join(tensor_names(layer, index))
        lines.append(f"{made} = {describe_layer(layer)}({', '.join(sources(case.layers, index))})")
    lines.append(f"# outputs: {', '.join(output_names(case.layers))}")
    if case.compile:
        lines.append(f"# compiled with {', '.join([case.compile.optimizer, case.compile.loss, *case.compile.metrics])}")
    lines += [f"# loose tensor: {tensor.dtype} {tensor.shape}" for tensor in case.tensors]
    return "\n".join(lines)
