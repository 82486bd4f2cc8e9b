"""What a user asks of `check`, and its refusal before anything runs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sixways.artifacts.description import Description, Signature
from sixways.artifacts.model import Choice, Model
from sixways.checking.arrays import Named, Source, assign, cast, fit_inputs, read_arrays, show_ports
from sixways.checking.baseline import Tolerance
from sixways.checking.generate import generate
from sixways.checking.pairing import narrowed
from sixways.checking.subject import Subject
from sixways.errors import BadInput
from sixways.runtimes.overlays import Overlay
from sixways.runtimes.protocol import DTYPES


@dataclass(frozen=True, kw_only=True)
class Request:
    model: Path
    other: Path | None = None
    inputs: Source | None = None
    expected: Source | None = None
    choice: Choice = field(default_factory=Choice)
    pairs: Mapping[str, str] = field(default_factory=dict)  # for an input of `model`, the input of `other`
    readers: Sequence[str] = ()  # globs; each reader that they name must run it
    loaders: Sequence[str] = ()  # globs; only these count
    tolerance: Tolerance | None = None
    where_they_apply: bool = False  # whether a named reader that cannot read this format is let off
    via: str | None = None  # a writer that exports it again
    routes: Sequence[str] = ()  # globs over FORMAT/ROUTE, for `via`
    interface: bool = False  # whether `other` is compared by its interface, and not by its numbers
    reference_only: bool = False  # whether, with no reader named, one is enough

    def __post_init__(self) -> None:
        if self.interface and not self.other:
            raise BadInput("--interface compares two models: give OLD and NEW.")
        if self.via and self.other:
            raise BadInput("--via takes one model.")
        if self.routes and not self.via:
            raise BadInput("--route chooses among the exports of --via.")


def missing_code(description: Description, overlay: Overlay) -> list[str]:
    """The custom layers and ops that no imported module is known to define."""
    if overlay.defined is None:
        return []
    layers = [name for name in description.custom_layers if re.split("[>.]", name)[-1] not in overlay.defined]
    return layers + [name for name in description.custom_ops if not name.startswith("Flex")]


def unvouched(description: Description, overlay: Overlay) -> list[str]:
    """Its hazards, but for naming the user's own code."""
    hazards = []
    for hazard in description.hazards:
        # Keras takes a name from the user's own modules before it would import the one that the file gives.
        named = re.match(r"It names (\S+)\.(\w+), outside Keras", hazard)
        if not (named and (named[1] in overlay.imports or named[2] in (overlay.defined or ()))):
            hazards.append(hazard)
    return hazards


def admit(model: Model, may_run_code: bool, overlay: Overlay) -> None:
    path, hazards = model.description.path, unvouched(model.description, overlay)
    if hazards and not may_run_code and "outside Keras" in hazards[0]:
        raise BadInput(f"{path} was not run. Missing code: {hazards[0]} If it is yours, give --import MODULE.")
    if hazards and not may_run_code:
        more = f" `sixways inspect` lists {len(hazards) - 1} more." if len(hazards) > 1 else ""
        raise BadInput(f"{path} was not run. {hazards[0]}{more} Use `--backend docker`, or `--trust` if you trust it.")
    if model.unrunnable:
        raise BadInput(f"{path} cannot be run. {model.unrunnable}")


def signature_of(model: Model, choice: Choice) -> Signature:
    signature = model.choose(choice)
    if odd := [port for port in (*signature.inputs, *signature.outputs) if port.dtype not in ("", *DTYPES)]:
        raise BadInput(f"{model.description.path} has {show_ports(odd)}, and sixways cannot carry that dtype.")
    return signature


def call_sequences(request: Request, first: Subject, others: Sequence[Subject]) -> Callable[[], Iterable[list[Named]]]:
    """What the reference may be called with. A user's inputs go in twice, which shows state."""
    ports = {port.name: port for port in first.signature.inputs}
    if request.inputs is not None:
        given = fit_inputs(read_arrays(request.inputs), list(ports.values()), first.description.format == "tflite")
        return lambda: [[given, given]]
    if request.expected is not None and ports:
        raise BadInput("--expected needs the --inputs that give it.")
    for other in others:
        for port in other.signature.inputs:
            ports[other.pairs[port.name]] = narrowed(ports[other.pairs[port.name]], port)
    return partial(generate, list(ports.values()), first.model.words)


def expected_outputs(request: Request, signature: Signature) -> Named | None:
    if request.expected is None:
        return None
    arrays = read_arrays(request.expected)
    if not signature.outputs:  # the file does not say what they are
        return arrays
    ports = {port.name: port for port in signature.outputs}
    # Real numbers for a quantised output stay as they are, and are compared with what its integers stand for.
    return {
        name: array if ports[name].quantization and array.dtype.kind == "f" else cast(array, ports[name], "--expected")
        for name, array in assign(arrays, signature.outputs, "--expected").items()
    }
