"""The three things that are asked of a worker: take a reference, export, and read."""

import math
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from sixways.cases.inputs import Calls, calls_for, tensors_for
from sixways.cases.model import Case, input_name
from sixways.errors import BrokenRuntime
from sixways.matrix.compare import Comparison, compare
from sixways.matrix.tolerance import SHAKES, Scale, measure
from sixways.runtimes.client import NoReference, StepFailed, Worker
from sixways.runtimes.protocol import (
    Array,
    Built,
    Exported,
    Loaded,
    Loader,
    Ran,
    Route,
    Tensor,
    open_folder,
    write_tensor,
)

SHUFFLED = "The file lists its inputs in another order."


@dataclass(frozen=True)
class Reference:
    case: Case
    inputs: Calls
    outputs: Calls
    scales: list[Scale]
    weights: int


@dataclass(frozen=True)
class Artifact:
    route: Route
    folder: Path
    told: Exported

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Reading(NamedTuple):
    call: int  # the first that differs, or else the closest to differing
    comparison: Comparison
    unrestored: tuple[str, ...] = ()
    shuffled: bool = False  # whether the loader lists the inputs in another order than the model


def hand_over(worker: Worker, label: str, names: Sequence[str], arrays: Sequence[Array]) -> list[Tensor]:
    pairs = enumerate(zip(names, arrays, strict=True))
    return [write_tensor(name, array, worker.scratch / f"{label}-{index}") for index, (name, array) in pairs]


def _input_names(case: Case) -> list[str]:
    return [input_name(index) for index in range(len(case.inputs))]


def _model(worker: Worker, case: Case, inputs: Calls) -> dict[str, object]:
    calls = [hand_over(worker, f"call{number}", _input_names(case), arrays) for number, arrays in enumerate(inputs)]
    return {"architecture": case.architecture, "seed": case.seed, "calls": calls}


def take_reference(worker: Worker, case: Case) -> Reference:
    inputs = calls_for(case)
    try:
        built = worker.ask("build", Built, None, **_model(worker, case, inputs), shakes=SHAKES)
    except StepFailed as failure:
        if failure.how == "error":
            raise NoReference(f"The case does not build or run in its writer. {failure}") from failure
        raise
    outputs, *shaken = (
        [[worker.collect(tensor) for tensor in call] for call in calls] for calls in (built.calls, *built.shaken)
    )
    scales = measure(outputs, shaken)
    for index, scale in enumerate(scales):
        if not math.isfinite(scale.size + scale.drift):
            raise NoReference(f"Output {index} of the reference is not finite.")
        if not scale.revealing("float32"):
            raise NoReference(f"Output {index} of the reference is constant.")
    return Reference(case, inputs, outputs, scales, built.weights)


def export(worker: Worker, reference: Reference, route: Route, shared: Path) -> Artifact:
    tensors = tensors_for(reference.case) if route.holds_tensors else {}
    return write(worker, route, shared, tensors, **_model(worker, reference.case, reference.inputs))


def write(worker: Worker, route: Route, shared: Path, tensors: Mapping[str, Array], **source: object) -> Artifact:
    """The writer saves into its own folder; the artifact then moves under `shared`, where readers can see it."""
    draft = open_folder(worker.scratch, "artifact")
    try:
        told = worker.ask(
            "export",
            Exported,
            None,
            format=route.format,
            route=route.name,
            folder=str(draft),
            tensors=hand_over(worker, "tensor", list(tensors), list(tensors.values())),
            **source,
        )
        name = worker.own(told.path).relative_to(draft)
        home = draft.replace(tempfile.mkdtemp(prefix="artifact-", dir=shared))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        for given in worker.scratch.glob("tensor-*"):
            given.unlink()  # they are the reference, and this worker may read next
    return Artifact(route, home, msgspec.structs.replace(told, path=str(home / name)))


def read(worker: Worker, reference: Reference, artifact: Artifact, loader: Loader) -> Reading:
    """Replay the calls on one loaded instance."""
    told = msgspec.structs.asdict(artifact.told)
    if loader.rebuilds:
        told["architecture"] = reference.case.architecture
    loaded = worker.ask("load", Loaded, format=loader.format, loader=loader.name, **told)
    if artifact.route.holds_tensors:
        actual = _call(worker, loaded, loader, [], [], 1)
        return Reading(1, compare(list(tensors_for(reference.case).values()), actual, None))

    inputs = bind(loaded.inputs, loader) or _input_names(reference.case)
    if len(inputs) != len(reference.case.inputs):
        raise StepFailed("error", "load", f"It takes the inputs {inputs}; the model had {len(reference.case.inputs)}.")
    tolerances = [scale.tolerance(artifact.route.precision) for scale in reference.scales]
    shuffled = inputs != sorted(inputs, key=natural)
    readings = []
    for number, (given, expected) in enumerate(zip(reference.inputs, reference.outputs, strict=True), 1):
        try:
            comparison = compare(expected, _call(worker, loaded, loader, inputs, given, number), tolerances)
        except StepFailed as failure:
            failure.args = (f"{failure}\n{SHUFFLED}",) if shuffled else failure.args
            raise
        readings.append(Reading(number, comparison, loaded.unrestored, shuffled))
        if comparison.problem:
            break
    return max(readings, key=lambda each: each.comparison.severity)


def _call(
    worker: Worker, loaded: Loaded, loader: Loader, inputs: Sequence[str], arrays: Sequence[Array], number: int
) -> list[Array]:
    outputs = call(worker, loaded, inputs, arrays, number)
    return [array for _, array in bind(outputs, loader, itemgetter(0))]


def call(
    worker: Worker, loaded: Loaded, inputs: Sequence[str], arrays: Sequence[Array], number: int
) -> list[tuple[str, Array]]:
    """The outputs, with the names that the worker gives them. A model may give one tensor twice, under one name."""
    try:
        outputs = worker.ask("run", Ran, inputs=hand_over(worker, "input", inputs, arrays)).outputs
    except StepFailed as failure:
        failure.call = number
        raise
    names = [tensor.name for tensor in outputs]
    if loaded.outputs and names != list(loaded.outputs):
        raise BrokenRuntime(f"The worker gave the outputs {names} after it listed {list(loaded.outputs)}.")
    return list(zip(names, map(worker.collect, outputs), strict=True))


def bind[Item](offered: Sequence[Item], loader: Loader, name: Callable[[Item], str] = str) -> list[Item]:
    """The loaded model's tensors, in the order of the case's.

    A case's own names sort in their order, and so do the names that exporters give instead (`output_1`, `Identity_1`).
    """
    if loader.binds == "position":
        return list(offered)
    return sorted(offered, key=lambda each: natural(name(each)))


def natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
