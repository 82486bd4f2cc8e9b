"""The plain answer for one model: where it works, the oldest version that does, why not elsewhere, and what to do."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sixways.artifacts.android import android_answers
from sixways.artifacts.description import Description
from sixways.checking.arrays import show_ports
from sixways.checking.inquiry import Inquiry
from sixways.checking.subject import Subject
from sixways.findings.causes import advise, known_causes
from sixways.findings.promises import age
from sixways.results import FAILURES, Cell, Checked, Finding, RuntimeInfo
from sixways.text import shortened

_RUNS = ("match", "ran")
_LANGUAGES = {"python": "Python", "c": "C", "go": "Go", "rust": "Rust", "pytorch": "PyTorch", "own": "Your own"}
_KERAS_ALONE = "Only Keras, in Python, reads a Keras file."
_NO_LOADER = {
    "keras-h5": _KERAS_ALONE,
    "keras-weights": _KERAS_ALONE,
    "keras-zip": f"{_KERAS_ALONE} The `.keras` format came with Keras 2.13; TensorFlow 1.15 takes such a file for a "
    'folder, and says "SavedModel file does not exist".',
    "graphdef-text": "The C API reads only binary graphs.",
}


def answer(inquiry: Inquiry, subject: Subject, findings: Mapping[str, Finding]) -> Checked:
    cells, infos = inquiry.cells_of(subject), inquiry.fleet.infos
    counted = inquiry.counted(subject)
    wrong = _readers(cell for cell in counted if cell.verdict == "mismatch")
    works = [reader for reader in _readers(cell for cell in counted if cell.verdict in _RUNS) if reader not in wrong]
    required = [id for id in inquiry.named if id in inquiry.readers[subject.id]]
    unable = [id for id in inquiry.named if not any(id in each for each in inquiry.readers.values())]
    unable = unable if subject is inquiry.subjects[0] else []
    checked = Checked(description=subject.description, signature=subject.signature, works=works)
    failing = [id for id in required if id not in works] + unable
    checked.passed = not failing if required or unable else bool(works or inquiry.named) and not wrong
    checked.reference = _reference(inquiry, subject)
    checked.headline = _headline(counted, works, wrong, failing)
    if subject is not inquiry.subjects[0] and subject.writer == inquiry.subjects[0].writer:
        same, said = _sameness(cells, inquiry.subjects[0])
        checked.passed, checked.headline = checked.passed and same, f"{said} {checked.headline}"

    format = subject.description.format
    sections = {
        "Works in": _where(cells, works, infos),
        "Gives other numbers in": _why_not(
            [cell for cell in cells if cell.verdict == "mismatch"], cells, findings, subject.description
        ),
        "Fails in": _why_not(
            [cell for cell in cells if cell.verdict in FAILURES[1:]], cells, findings, subject.description
        ),
        "Cannot be read by": [f"{', '.join(unable)}: no loader for {format}. {_NO_LOADER.get(format, '')}".strip()]
        * bool(unable),
        "Not judged in": _unjudged(cells),
        "On Android": android_answers(subject.model),
        "Notes": _notes(inquiry, subject),
    }
    checked.answer = {heading: lines for heading, lines in sections.items() if lines}
    return checked


def _readers(cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(cell.reader for cell in cells if cell.reader))


def _headline(cells: Sequence[Cell], works: Sequence[str], wrong: Sequence[str], failing: Sequence[str]) -> str:
    tried = len(_readers(cells))
    if not works:
        lacking = next((cell.message for cell in cells if cell.message.startswith("Missing code")), "")
        said = lacking or "No reader runs it." if not wrong else "It runs, and no reader gives the reference's numbers."
    elif any(cell.verdict == "match" for cell in cells):
        said = f"It runs and agrees in {len(works)} of {tried} reader{'s' * (tried > 1)}."
    else:
        said = f"It runs in {len(works)} of {tried} reader{'s' * (tried > 1)}, with no agreement to show."
    if works and wrong:
        said += f" It gives other numbers in {', '.join(wrong)}."
    return said + f" It does not work in the required {', '.join(failing)}." * bool(failing)


def _sameness(cells: Sequence[Cell], first: Subject) -> tuple[bool, str]:
    """A reader may be at fault for a mismatch, but no reader makes two models agree."""
    if matches := [cell.max_abs_error or 0.0 for cell in cells if cell.verdict == "match"]:
        return True, f"It is the same model as {first.description.path}: the outputs are within {min(matches):.2g}."
    if any(cell.verdict == "mismatch" for cell in cells):
        return False, f"It is not the same model as {first.description.path}."
    return False, f"It could not be compared with {first.description.path}."


def _reference(inquiry: Inquiry, subject: Subject) -> str:
    if not (baseline := inquiry.baseline):
        return "There is no reference, since no reader ran it."
    inputs = " on generated inputs" if baseline.generated else " on your inputs" * bool(subject.signature.inputs)
    if baseline.expected:
        return f"The reference is {baseline.expected}."
    file = "" if subject is baseline.subject else f"{baseline.subject.description.path} in "
    known = {"tensorflow", "keras"} & baseline.subject.description.written_by.keys()
    why = (
        "the closest to the file's writer that runs it"
        if known
        else "the newest that runs it, as its writer is unknown"
    )
    return f"The reference is {file}{baseline.read.reader} ({baseline.read.loader.name}){inputs}: {why}."


def _places(some: Sequence[Cell], cells: Sequence[Cell]) -> str:
    """A loader is named only where the reader's other loaders did something else."""
    named = []
    for reader in _readers(some):
        own = [cell.loader or "" for cell in some if cell.reader == reader]
        whole = len(own) == sum(cell.reader == reader for cell in cells)
        named.append(reader if whole else f"{reader} ({', '.join(own)})")
    return ", ".join(named)


def _where(cells: Sequence[Cell], works: Sequence[str], infos: Mapping[str, RuntimeInfo]) -> list[str]:
    by_language = defaultdict(list)
    for cell in cells:
        if cell.reader and cell.reader in works and cell.verdict in _RUNS:
            by_language[infos[cell.reader].language].append(cell)
    lines = []
    for language, some in by_language.items():
        oldest = min(_readers(some), key=lambda id: age(infos[id]))
        since = f" The oldest is {oldest}." if len(_readers(some)) > 1 else ""
        lines.append(f"{_LANGUAGES.get(language, language)}: {_places(some, cells)}.{since}")
    return lines


def _why_not(
    failing: Sequence[Cell], cells: Sequence[Cell], findings: Mapping[str, Finding], description: Description
) -> list[str]:
    by_finding = defaultdict(list)
    for cell in failing:
        by_finding[cell.finding or ""].append(cell)
    return [
        f"{_places(some, cells)}\n{explained(some[-1], findings, description.path)}" for some in by_finding.values()
    ]


def explained(cell: Cell, findings: Mapping[str, Finding], path: str) -> str:
    said = shortened(cell.message, 240)
    if not (cell.finding and (finding := findings[cell.finding]).known):
        return said
    advice = advise(known_causes()[cell.finding.partition(".")[0]], cell, path)
    return f"{finding.title}. {finding.why}\nWhat to do: {advice}\nIt said: {said}"


def _unjudged(cells: Sequence[Cell]) -> list[str]:
    by_message = defaultdict(list)
    for cell in cells:
        if cell.verdict in ("no-reference", "broken-runtime", "ran") and cell.message:
            by_message[cell.message[:600]].append(cell)
    return [f"{_places(some, cells)}: {message}" for message, some in by_message.items()]


def _notes(inquiry: Inquiry, subject: Subject) -> list[str]:
    notes = list(subject.description.notes)
    counted = inquiry.counted(subject)
    if aside := [cell for cell in inquiry.cells_of(subject) if cell.verdict in _RUNS and cell not in counted]:
        notes.append(
            f"It also runs in {_places(aside, inquiry.cells_of(subject))}, which counts only if --loader names it."
        )
    if subject.signature.guessed:
        fed, fetched = show_ports(subject.signature.inputs), show_ports(subject.signature.outputs)
        notes.append(f"It was fed {fed or 'nothing'}, for {fetched}.")
    if baseline := inquiry.baseline:
        notes += baseline.notes
        if baseline.random:
            notes.append(
                f"Random by nature, and checked by shape and dtype alone: {', '.join(sorted(baseline.random))}."
            )
    pairings = (cell.diagnosis for cell in inquiry.cells_of(subject) if cell.verdict == "match")
    return notes + list(dict.fromkeys(filter(None, pairings)))
