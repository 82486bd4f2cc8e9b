"""One run of `check`, from its requests to its results."""

import contextlib
import itertools
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sixways.artifacts.description import Signature
from sixways.artifacts.model import Choice, Model
from sixways.artifacts.recognise import open_model
from sixways.checking.arrays import show_ports
from sixways.checking.conclude import conclude
from sixways.checking.inquiry import Inquiry
from sixways.checking.pairing import pair_inputs
from sixways.checking.request import Request, admit, signature_of
from sixways.checking.store import Store
from sixways.checking.subject import Subject, stage
from sixways.errors import BadInput
from sixways.report.files import check_folder, write_check
from sixways.results import Checked, Results
from sixways.runtimes.backends import choose_launcher
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.pool import STEP_DEADLINE, cores
from sixways.runtimes.prepare import Fleet
from sixways.settings import Settings

_BYTES_A_SECOND = 1e6  # that a step's deadline allows for


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Where and how users' models are run."""

    settings: Settings
    backend: str = "auto"
    trust: bool = False
    jobs: int | None = None
    say: Callable[[str], None] = lambda text: None

    @contextlib.contextmanager
    def fleet(self, models: Sequence[Model]) -> Iterator[Fleet]:
        size = max(model.description.size for model in models) if models else 0
        launcher = choose_launcher(self.backend, self.settings, self.say, size)
        for model in models:
            admit(model, self.trust or launcher.name == "docker")
        deadline = STEP_DEADLINE + size / _BYTES_A_SECOND
        with Fleet(launcher, load_catalogue(self.settings), self.jobs or cores(), self.say, deadline) as fleet:
            yield fleet


def run_checks(requests: Sequence[Request], setup: Setup, out: Path | None) -> Results:
    results = Results(seed=0, profile="check", started=datetime.now(UTC).isoformat(timespec="seconds"))
    started = time.monotonic()
    with ExitStack() as stack:
        opened = [
            [stack.enter_context(open_model(path)) for path in (each.model, each.other) if path] for each in requests
        ]
        fleet = stack.enter_context(setup.fleet([model for models in opened for model in models]))
        store = Store(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sixways-"))) if out else None)
        taken: dict[str, str] = {}  # ids, by what a file system may take for the same name
        apart: dict[str, Checked] = {}  # second files that take other inputs than the first
        inquiries = []
        for request, models in zip(requests, opened, strict=True):
            first, *others = (_subject(model, request, models, fleet, taken) for model in models)
            for other in others:
                pairs = pair_inputs(other.signature.inputs, first.signature.inputs, request.pairs)
                others = [] if pairs is None else [replace(other, pairs=pairs)]
                apart |= {} if others else {other.id: _other_inputs(first, other)}
            inquiries.append(Inquiry(request, [first, *others], fleet, store))
        if out:
            check_folder(out)
        try:
            _run_cells(inquiries, fleet)
        except KeyboardInterrupt:
            results.partial = True
        results.runtimes = {id: fleet.infos[id] for id in fleet.catalogue if id in fleet.infos}
        conclude(inquiries, results, store)
        results.checks = {id: apart.get(id) or results.checks[id] for id in taken.values()}
        results.seconds = round(time.monotonic() - started, 1)
        if out and store.folder:
            write_check(results, out, store.folder)
    return results


def _subject(model: Model, request: Request, both: Sequence[Model], fleet: Fleet, taken: dict[str, str]) -> Subject:
    parts = Path(model.description.path).absolute().parts
    vague = re.fullmatch(r"\d+|saved_model(\.pb)?|model(\.\w+)?|checkpoint", parts[-1])
    id = re.sub(r"[^\w.-]+", "_", "-".join(parts[-2:] if vague else parts[-1:])).strip("._-")[-60:] or "model"
    while id.lower() in taken:
        id += f"-{len(taken) + 1}"
    taken[id.lower()] = id
    choice = request.choice if len(both) == 1 else _for_this_one(request.choice, model, both)
    return Subject(id, model, signature_of(model, choice), stage(model, fleet.pool.shared))


def _for_this_one(choice: Choice, model: Model, both: Sequence[Model]) -> Choice:
    """Of two files, each takes the options that it has a use for. One that neither can use stays, and is refused."""

    def applies(test: Callable[[Signature], object]) -> bool:
        users = [each for each in both if any(map(test, each.description.signatures or [Signature(guessed=True)]))]
        return not users or any(each is model for each in users)

    if not applies(lambda signature: signature.name):
        choice = choice._replace(signature=None)
    if not applies(lambda signature: signature.tags):
        choice = choice._replace(tags=())
    return choice if applies(lambda signature: signature.guessed) else choice._replace(feeds=(), fetches=())


def _other_inputs(first: Subject, other: Subject) -> Checked:
    own, theirs = (show_ports(each.signature.inputs) or "nothing" for each in (other, first))
    said = f"It is not the same model as {first.description.path}: it takes {own}, and that takes {theirs}."
    return Checked(description=other.description, signature=other.signature, headline=said)


def _run_cells(inquiries: Sequence[Inquiry], fleet: Fleet) -> None:
    """A reader's workers stop when it has run every model, so memory does not grow with the readers."""
    wanted = {id for inquiry in inquiries for ids in inquiry.readers.values() for id in ids}
    readers = [id for id in fleet.catalogue if id in wanted]
    if not readers and not any(inquiry.named for inquiry in inquiries):
        raise BadInput("No runtime for this platform reads that format; `--backend docker` has them all.")
    fleet.enlist(readers + [id for each in inquiries for id in each.named if not fleet.recipe(id)])
    with fleet.threads() as threads:
        references = [threads.submit(each.find_reference) for each in inquiries]

        finished = itertools.count(1)

        def run(reader: str) -> None:
            fleet.ready(reader)
            for reference in references:
                reference.result()
            for inquiry in inquiries:
                inquiry.run_reader(reader)
            fleet.pool.retire(reader)
            fleet.say(f"Done: {reader} ({next(finished)} of {len(readers)})")

        for done in [*references, *(threads.submit(run, reader) for reader in readers)]:
            done.result()
