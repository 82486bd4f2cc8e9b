"""The exports that a check reads in place of a user's file: those of `--via`, and a Keras model's arrays."""

import fnmatch
import re
from contextlib import ExitStack
from dataclasses import replace

import msgspec

from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.keras.architecture import architecture_of
from sixways.cases.support import lacking
from sixways.checking.inquiry import Inquiry
from sixways.checking.readers import planned_loaders
from sixways.converting.ways import Ways
from sixways.converting.workshop import Draft, Failed, Workshop
from sixways.matrix.cells import blank
from sixways.matrix.plan import Read
from sixways.runtimes.protocol import KERAS_LOADERS
from sixways.storage import open_to_readers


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


def export_arrays(inquiry: Inquiry, stack: ExitStack) -> None:
    """A Keras model for the readers that build it from its arrays. What they cannot build is not judged."""
    first, shop = inquiry.subjects[0], Workshop(inquiry.fleet, stack)
    assert inquiry.baseline
    ways, obstacle = Ways(shop, Draft(first, inquiry.baseline), None), ""
    try:
        dumped = ways.dumped().subject
        case = architecture_of(dumped.path)
    except Blocked as error:
        obstacle = str(error)
    able = []
    for reader in inquiry.rebuilders:
        if not (hello := inquiry.fleet.ready(reader)):
            continue
        if reason := obstacle or ((missing := lacking(hello, case)) and f"It lacks {missing}."):
            read = Read(reader, hello.loaders[0])
            cell = inquiry.cells[first.id, read] = first.blank(read)
            cell.verdict, cell.message = "no-reference", f"It cannot build this model. {reason}"
        else:
            able.append(reader)
    if able:
        open_to_readers(dumped.path)
        model = replace(dumped.model, description=msgspec.structs.replace(first.description, format="arrays"))
        arrays = replace(dumped, model=model, path=dumped.path / "arrays.npz", writer=ways.home, route="npz")
        inquiry.add_export(replace(arrays, id=f"{first.id}/arrays", architecture=case.architecture), able)
