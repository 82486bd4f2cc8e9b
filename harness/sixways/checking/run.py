"""One run of `check`, from its requests to its results."""

import itertools
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from sixways.artifacts.description import Description, Signature
from sixways.artifacts.model import Choice, Model
from sixways.artifacts.recognise import open_model
from sixways.checking import drop_in
from sixways.checking.arrays import show_ports
from sixways.checking.conclude import conclude
from sixways.checking.inquiry import Inquiry
from sixways.checking.pairing import pair_inputs
from sixways.checking.request import Request, signature_of
from sixways.checking.setup import Setup
from sixways.checking.store import Store
from sixways.checking.subject import Subject, stage
from sixways.errors import BadInput
from sixways.report.files import check_folder, write_check
from sixways.results import Checked, Results
from sixways.runtimes.known import find_runtimes
from sixways.runtimes.prepare import Fleet


def run_checks(requests: Sequence[Request], setup: Setup, out: Path | None) -> Results:
    results = Results(seed=0, profile="check", started=datetime.now(UTC).isoformat(timespec="seconds"))
    started = time.monotonic()
    with ExitStack() as stack:
        store = Store(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sixways-"))) if out else None)
        plan = _Plan(requests, setup, store, stack)
        if out:
            check_folder(out)
        try:
            _run_cells(plan.inquiries, plan.fleet, stack)
        except KeyboardInterrupt:
            results.partial = True
        results.runtimes = {id: plan.fleet.infos[id] for id in plan.fleet.catalogue if id in plan.fleet.infos}
        conclude(plan.inquiries, results, store)
        results.checks = {id: plan.settled.get(id) or results.checks[id] for ids in plan.ids for id in ids}
        for id, judge in plan.interfaces.items():
            judge(results.checks[id])
        results.seconds = round(time.monotonic() - started, 1)
        if out and store.folder:
            write_check(results, out, store.folder)
    return results


class _Plan:
    """All that can be refused is refused here, before anything is built."""

    def __init__(self, requests: Sequence[Request], setup: Setup, store: Store, stack: ExitStack) -> None:
        self.inquiries: list[Inquiry] = []
        self.settled: dict[str, Checked] = {}  # the answers that need no run
        self.interfaces: dict[str, Callable[[Checked], None]] = {}
        self._setup, self._store, self._several = setup, store, len(requests) > 1
        paths = [[path for path in (each.model, each.other) if path] for each in requests]
        taken: set[str] = set()
        self.ids = [[_new_id(path, taken) for path in some] for some in paths]
        opened = {}
        for number, some in enumerate(paths):
            with self._excusing(self.ids[number], some):
                opened[number] = [stack.enter_context(open_model(path)) for path in some]
        self.fleet = stack.enter_context(setup.fleet([model for models in opened.values() for model in models]))
        for request in requests:  # a mistyped reader is no fault of one model
            find_runtimes(request.readers, self.fleet.catalogue, "reader")
        for number, models in opened.items():
            with self._excusing(self.ids[number], paths[number]):
                (self._add_interface if requests[number].interface else self._add)(
                    requests[number], self.ids[number], models
                )

    @contextmanager
    def _excusing(self, ids: Sequence[str], paths: Sequence[Path]) -> Iterator[None]:
        """Among many models, one that cannot be used fails alone."""
        try:
            yield
        except BadInput as error:
            if not self._several:
                raise
            for id, path in zip(ids, paths, strict=True):
                description = Description(path=str(path), format="not checked")
                self.settled[id] = Checked(description=description, signature=Signature(), headline=str(error))

    def _add(self, request: Request, ids: Sequence[str], models: Sequence[Model]) -> Inquiry:
        first, *others = (self._subject(id, model, request, models) for id, model in zip(ids, models, strict=True))
        subjects = [first]
        for other in others:
            if (pairs := pair_inputs(other.signature.inputs, first.signature.inputs, request.pairs)) is None:
                self.settled[other.id] = _other_inputs(first, other)
            else:
                subjects.append(replace(other, pairs=pairs))
        self.inquiries.append(Inquiry(request, subjects, self.fleet, self._store))
        return self.inquiries[-1]

    def _add_interface(self, request: Request, ids: Sequence[str], models: Sequence[Model]) -> None:
        old, new = models
        runs: list[Inquiry | None] = []
        for id, model in zip(ids, models, strict=True):
            if drop_in.must_run(old, new) or (model is new and request.readers):
                runs.append(self._add(drop_in.alone(request, named=model is new), [id], [model]))
            else:
                runs.append(None)
                signature = next(iter(model.description.signatures), Signature())
                said = "This is the old model." if model is old else ""
                self.settled[id] = Checked(
                    description=model.description, signature=signature, passed=True, headline=said
                )
        drop_in.signatures(old, request.choice)
        self.interfaces[ids[1]] = partial(drop_in.judge_interface, old, new, request.choice, runs)

    def _subject(self, id: str, model: Model, request: Request, both: Sequence[Model]) -> Subject:
        self._setup.admit(model, self.fleet)
        choice = request.choice if len(both) == 1 else _for_this_one(request.choice, model, both)
        signature, imports = signature_of(model, choice), self.fleet.overlay.imports
        return Subject(id, model, signature, stage(model, self.fleet.pool.shared), imports=imports)


def _new_id(path: Path, taken: set[str]) -> str:
    """It names a folder, so it is unique whatever the case of its letters."""
    parts = path.absolute().parts
    vague = re.fullmatch(r"\d+|saved_model(\.pb)?|model(\.\w+)?|checkpoint", parts[-1])
    id = re.sub(r"[^\w.-]+", "_", "-".join(parts[-2:] if vague else parts[-1:])).strip("._-")[-60:] or "model"
    while id.lower() in taken:
        id += f"-{len(taken) + 1}"
    taken.add(id.lower())
    return id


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


def _run_cells(inquiries: Sequence[Inquiry], fleet: Fleet, stack: ExitStack) -> None:
    """A reader's workers stop when it has run every model, so memory does not grow with the readers."""
    wanted = {id for inquiry in inquiries for id in inquiry.wanted}
    readers = [id for id in fleet.catalogue if id in wanted]
    if inquiries and not readers and not any(inquiry.named for inquiry in inquiries):
        raise BadInput("No runtime for this platform reads that format; `--backend docker` has them all.")
    fleet.enlist(readers + [id for each in inquiries for id in each.named if not fleet.recipe(id)])

    def begin(inquiry: Inquiry) -> None:
        inquiry.find_reference()
        if inquiry.baseline and (inquiry.writer or inquiry.rebuilders):
            from sixways.converting import via  # with the rewrites, which are slow to import

            (via.export_again if inquiry.writer else via.export_arrays)(inquiry, stack)

    with fleet.threads() as threads:
        references = [threads.submit(begin, each) for each in inquiries]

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
