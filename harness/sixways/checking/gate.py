"""The requests that a project's `[tool.sixways]` makes of a bare `sixways check`."""

import glob
import os
from pathlib import Path

from sixways.artifacts.model import Choice
from sixways.checking.baseline import own_tolerance
from sixways.checking.request import Request
from sixways.errors import BadInput
from sixways.settings import ModelTable, Settings


def project_requests(settings: Settings, given: Request) -> list[Request]:
    """What the command line has `given` comes first, then a model's own table, then the project's."""
    top, root = settings.table, settings.file.parent
    if not top.models:
        raise BadInput(f"Name a MODEL, or list `models` under [tool.sixways] in {settings.file}.")
    tables: dict[Path, ModelTable] = {}
    for entry in top.models:
        table = ModelTable(path=entry) if isinstance(entry, str) else entry
        matches = glob.glob(table.path, root_dir=root, recursive=True)  # noqa: PTH207 (it takes absolute paths too)
        if not (found := [table.path] if (root / table.path).exists() else matches):
            raise BadInput(f"`models` in {settings.file} has {table.path!r}, which matches nothing.")
        tables |= {root / name: table for name in sorted(found)}  # a later entry for a model wins

    def request(path: Path, own: ModelTable) -> Request:
        def file(name: str | None) -> Path | None:
            return root / name.replace("{stem}", path.stem if path.is_file() else path.name) if name else None

        atol, rtol = (own.atol, own.rtol) if (own.atol, own.rtol) != (None, None) else (top.atol, top.rtol)
        return Request(
            model=Path(os.path.relpath(path)),
            inputs=given.inputs or file(top.inputs if own.inputs is None else own.inputs),
            expected=given.expected or file(own.expected),
            choice=given.choice
            if given.choice != Choice()
            else Choice(own.signature, own.tags, own.feeds, own.fetches),
            readers=given.readers or (top.readers if own.readers is None else own.readers),
            where_they_apply=bool(given.readers) or own.readers is None,
            loaders=given.loaders or own.loaders or top.loaders,
            tolerance=given.tolerance or own_tolerance(atol, rtol),
            via=given.via or own.via,
            routes=given.routes or own.routes,
        )

    return [request(*each) for each in tables.items()]
