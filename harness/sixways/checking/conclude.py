"""From the cells of some inquiries to the results of a check."""

import re
from collections import defaultdict
from collections.abc import Sequence

from sixways.checking.answer import answer
from sixways.checking.answer_via import answer_via
from sixways.checking.inquiry import Inquiry
from sixways.checking.judge import calls_for
from sixways.checking.request import missing_code
from sixways.checking.snippets import snippet
from sixways.checking.store import FOLDER, Store
from sixways.checking.subject import FILE, Subject
from sixways.findings.causes import Causes
from sixways.findings.explain import describe_finding
from sixways.findings.promises import Promise, promise
from sixways.results import FAILURES, Cell, Program, Results, RuntimeInfo

_UNKNOWN_WRITER = Promise(False, "The file does not say which TensorFlow wrote it.")


def conclude(inquiries: Sequence[Inquiry], results: Results, store: Store) -> None:
    subjects = [(inquiry, subject) for inquiry in inquiries for subject in inquiry.subjects]
    for inquiry, subject in subjects:
        cells = inquiry.cells_of(subject)
        _withhold_agreement(inquiry, subject, cells)
        _name_causes(inquiry, subject, cells, results)
        results.cells += cells
        for export, some in [
            (subject, inquiry.failed_exports),
            *((each, inquiry.cells_of(each)) for each in inquiry.exports),
        ]:
            _name_causes(inquiry, export, some, results)
            results.cells += some
    for inquiry, subject in subjects:
        checked = (
            answer_via(inquiry, results.findings) if inquiry.writer else answer(inquiry, subject, results.findings)
        )
        results.checks[subject.id] = checked
        if inquiry.baseline and inquiry.cells_of(subject):
            inputs = calls_for(subject, inquiry.baseline)[0]
            checked.inputs = store.arrays(subject.id, "inputs", inputs) if inputs else None
            shapes = {name: array.shape for name, array in inputs.items()}
            checked.snippets = _snippets(inquiry, subject, checked.works, shapes) if not inquiry.writer else []


def _withhold_agreement(inquiry: Inquiry, subject: Subject, cells: Sequence[Cell]) -> None:
    """A reader that agrees only with itself has shown nothing."""
    baseline = inquiry.baseline
    if not baseline or subject is not baseline.subject or baseline.expected:
        return
    if {cell.reader for cell in cells if cell.verdict == "match"} == {baseline.read.reader}:
        for cell in cells:
            cell.verdict = "ran" if cell.verdict == "match" else cell.verdict


def _name_causes(inquiry: Inquiry, subject: Subject, cells: Sequence[Cell], results: Results) -> None:
    description = subject.description
    runtimes = {FILE: RuntimeInfo(language="", backend="", versions=description.written_by), **results.runtimes}
    causes = Causes(
        lambda id: runtimes[id].versions, " ".join([*inquiry.subjects[0].description.layers, *description.ops])
    )
    guessing = not inquiry.baseline and inquiry.request.inputs is None and subject.signature.inputs
    missing = missing_code(description, inquiry.fleet.overlay)
    for cell in (each for each in cells if each.verdict in FAILURES):
        named = causes.name(cell)
        if lacking := [name for name in missing if _is_not_found(name, cell.message)]:
            cell.verdict = "no-reference"
            cell.message = (
                f"Missing code: {', '.join(lacking)}. Give its module with --import, and packages with --with."
            )
            continue
        if guessing and cell.call and not named.known:
            cell.verdict = "no-reference"
            cell.message = f"It loads, and no reader took the generated inputs: give --inputs. {cell.message}"
            continue
        cell.finding = named.id
        if named.id not in results.findings:
            said = promise(cell, runtimes) if "tensorflow" in runtimes[cell.writer].versions else _UNKNOWN_WRITER
            results.findings[named.id] = describe_finding(named, said, [cell], cell)
        else:
            results.findings[named.id].cells += 1
            results.findings[named.id].new_cells += 1


def _is_not_found(name: str, message: str) -> bool:
    complaint = "Unknown|Could not (locate|deserialize|interpret)|not registered|No op named|unresolved custom op"
    return bool(re.search(rf"({complaint})[^.{{]{{0,60}}\b{re.escape(re.split('[>.]', name)[-1])}\b", message))


def _snippets(
    inquiry: Inquiry, subject: Subject, works: Sequence[str], shapes: dict[str, tuple[int, ...]]
) -> list[Program]:
    readers = defaultdict(list)
    for cell in inquiry.cells_of(subject):
        if cell.reader and cell.reader in works and cell.loader and cell.verdict in ("match", "ran"):
            info = inquiry.fleet.infos[cell.reader]
            if made := snippet(subject.model, subject.signature, shapes, info.language, cell.loader, info.versions):
                readers[made, cell.loader].append(cell.reader)
    return [
        Program(f"{FOLDER}/{subject.id}/snippet-{number}/{made.file}", made.language, loader, ids, made.code)
        for number, ((made, loader), ids) in enumerate(readers.items(), 1)
    ]
