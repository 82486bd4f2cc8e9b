"""`check --via`: load a model in another writer, and export it again by each route."""

import fnmatch
import re
from contextlib import ExitStack
from dataclasses import replace

from sixways.artifacts.rewrites import Blocked
from sixways.checking.inquiry import Inquiry
from sixways.checking.readers import planned_loaders
from sixways.converting.workshop import Draft, Failed, Workshop
from sixways.matrix.cells import blank
from sixways.runtimes.protocol import KERAS_LOADERS


def export_again(inquiry: Inquiry, stack: ExitStack) -> None:
    """It is exported only from a loader that gives the original's numbers."""
    first, writer, fleet = inquiry.subjects[0], inquiry.writer, inquiry.fleet
    if not (writer and inquiry.baseline):
        return
    agreeing = []
    for read in inquiry.reads(first, writer):
        inquiry.run(first, read)
        if inquiry.cells[first.id, read].verdict in ("match", "ran") and inquiry.counts(first, read):
            agreeing.append(read)
    if not agreeing:
        return
    # Keras can export in more ways. Of the others, only `tf.saved_model.load` can save again.
    read = max(agreeing, key=lambda each: (each.loader.name in KERAS_LOADERS, each.loader.signatures_only))
    shop, draft = Workshop(fleet, stack), Draft(first, inquiry.baseline)
    formats = dict.fromkeys(each.format for id in inquiry.wanted for each in planned_loaders(fleet, id))
    for route in (
        route
        for format in formats
        if format != "portable"
        for route in shop.routes(writer, format, read.loader).values()
    ):
        way = f"{route.format}/{route.name}"
        if route.name == "load and save" and not read.loader.signatures_only:
            continue
        if not any(fnmatch.fnmatchcase(way, each) or each == route.format for each in inquiry.request.routes or "*"):
            continue
        try:
            made = shop.export(draft, read, route).subject
            inquiry.add_export(replace(made, id=f"{first.id}/{re.sub(r'[^A-Za-z0-9.]+', '-', way).strip('-')}"))
        except Failed as failure:
            inquiry.failed_exports.append(failure.cell)
        except Blocked as obstacle:
            cell = blank(first.id, writer, route)
            cell.verdict, cell.message = "no-reference", str(obstacle)
            inquiry.failed_exports.append(cell)
