"""The three things that are asked of a worker: take a reference, export, and read."""

import math
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sixways.cases.inputs import Calls, calls_for
from sixways.cases.model import Case, input_name
from sixways.errors import BrokenRuntime
from sixways.matrix.compare import Comparison, compare
from sixways.matrix.tolerance import SHAKES, Scale, measure
from sixways.runtimes.client import StepFailed, Worker
from sixways.runtimes.protocol import Built, Exported, Loaded, Loader, Ran, Route, Tensor, open_folder, write_tensor


class NoReference(Exception):
    """The case gives no evidence in this writer."""


@dataclass(frozen=True)
class Reference:
    case: Case
    inputs: list[list[Tensor]]
    outputs: Calls
    scales: list[Scale]
    weights: int


@dataclass(frozen=True)
class Artifact:
    route: Route
    folder: Path
    told: Exported


def take_reference(worker: Worker, case: Case, folder: Path) -> Reference:
    """`folder`, which readers can see, gets the inputs. The outputs stay in the controller."""
    inputs = [
        [write_tensor(input_name(index), array, folder / f"input-{call}-{index}") for index, array in enumerate(arrays)]
        for call, arrays in enumerate(calls_for(case))
    ]
    try:
        built = worker.ask("build", Built, architecture=case.architecture, seed=case.seed, calls=inputs, shakes=SHAKES)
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


def export(worker: Worker, reference: Reference, route: Route, folder: Path) -> Artifact:
    """The writer saves into its own folder; the artifact then moves under `folder`, where readers can see it."""
    case = reference.case
    draft = open_folder(worker.scratch, "artifact")
    try:
        told = worker.ask(
            "export",
            Exported,
            format=route.format,
            route=route.name,
            folder=str(draft),
            architecture=case.architecture,
            seed=case.seed,
            calls=reference.inputs,
        )
        name = worker.own(told.path).relative_to(draft)
        home = draft.replace(tempfile.mkdtemp(prefix="artifact-", dir=folder))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Artifact(route, home, msgspec.structs.replace(told, path=str(home / name)))


def read(worker: Worker, reference: Reference, artifact: Artifact, loader: Loader) -> tuple[int, Comparison]:
    """Replay the calls on one loaded instance. Returns the first call that differs, or else the closest to it."""
    told = msgspec.structs.asdict(artifact.told)
    if loader.rebuilds:
        told["architecture"] = reference.case.architecture
    loaded = worker.ask("load", Loaded, format=loader.format, loader=loader.name, **told)
    inputs = bind(loaded.inputs, loader) or [tensor.name for tensor in reference.inputs[0]]
    if len(inputs) != len(reference.inputs[0]):
        raise StepFailed(
            "error", "load", f"It takes the inputs {inputs}, and the model had {len(reference.inputs[0])}."
        )
    tolerances = [scale.tolerance(artifact.route.precision) for scale in reference.scales]
    comparisons = []
    for number, (given, expected) in enumerate(zip(reference.inputs, reference.outputs, strict=True), 1):
        named = [msgspec.structs.replace(tensor, name=name) for tensor, name in zip(given, inputs, strict=True)]
        try:
            outputs = worker.ask("run", Ran, inputs=named).outputs
        except StepFailed as failure:
            failure.call = number
            raise
        names = [tensor.name for tensor in outputs]
        if loaded.outputs and names != list(loaded.outputs):
            raise BrokenRuntime(f"The worker gave the outputs {names} after it listed {list(loaded.outputs)}.")
        actual = [worker.collect(outputs[names.index(name)]) for name in bind(names, loader)]
        comparisons.append((number, compare(expected, actual, tolerances)))
        if comparisons[-1][1].problem:
            break
    return max(comparisons, key=lambda each: each[1].severity)


def bind(offered: Sequence[str], loader: Loader) -> list[str]:
    """The loaded model's tensors, in the order of the case's.

    A case's own names sort in their order, and so do the names that exporters give instead (`output_1`, `Identity_1`).
    """
    if loader.binds == "position":
        return list(offered)
    return sorted(
        offered, key=lambda name: [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
    )
