"""One conversion: find a reference, try the ways in turn, and deliver the first that is proved."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sixways.artifacts.model import Choice, Model
from sixways.artifacts.recognise import open_model
from sixways.artifacts.rewrites import Blocked
from sixways.checking.arrays import Named
from sixways.checking.readers import closest_first, planned_loaders, usual_readers
from sixways.checking.setup import Setup
from sixways.converting import tensors, weights
from sixways.converting.deliver import check_free, deliver, places
from sixways.converting.goal import Goal
from sixways.converting.like import make_like
from sixways.converting.original import run_original
from sixways.converting.outcome import Converted, no_way
from sixways.converting.part import cut_out
from sixways.converting.proof import Proof, prove
from sixways.converting.tflite import to_tflite
from sixways.converting.ways import GRAPHS, Way, Ways
from sixways.converting.workshop import Draft, Workshop
from sixways.errors import BadInput
from sixways.findings.promises import age
from sixways.results import FORMATS
from sixways.runtimes.known import find_runtimes
from sixways.runtimes.prepare import Fleet
from sixways.text import shortened


def run_convert(goal: Goal, setup: Setup) -> Converted:
    """Raises `NoWay`, or `BadInput`."""
    source, inputs = goal.request.model, goal.request.inputs
    sources = [path for path in (source, inputs, goal.like) if isinstance(path, Path)]
    check_free(goal.out, sources, goal.force)
    with ExitStack() as stack:
        protos = tensors.find_protos(source) if goal.asked_format == "arrays" else {}
        loose = protos or goal.format == "tensorproto" or source.suffix in (".npy", ".npz")
        model = None if loose else stack.enter_context(open_model(source))
        # Reading a checkpoint's variables runs nothing of its graph.
        inert = model and goal.asked_format == "arrays" and model.description.format in ("checkpoint", "metagraph")
        fleet = stack.enter_context(setup.fleet([model] if model and not inert else []))
        if model and not inert:
            setup.admit(model, fleet)
        old = stack.enter_context(open_model(goal.like)) if goal.like else None
        shop, targets = Workshop(fleet, stack), find_runtimes(goal.request.readers, fleet.catalogue, "reader")
        try:
            if protos:
                made = tensors.from_protos(shop, protos, goal.out)
            elif not model:
                made = tensors.to_protos(shop, source, targets, goal.out)
            else:
                made = convert_model(shop, model, goal, old)
        except Blocked as obstacle:
            raise no_way(source, [obstacle], fleet) from obstacle
        deliver(made.files, [*sources, *(model.files.values() if model else ())], goal.force)
    return made


def convert_model(shop: Workshop, model: Model, goal: Goal, old: Model | None = None) -> Converted:
    """`old` is the model whose interface it must have."""
    fleet = shop.fleet
    if old and goal.asked_format not in (None, old.description.format):
        raise BadInput(f"--like asks for {old.description.format}, and not {goal.asked_format}.")
    goal = replace(goal, format=old.description.format) if old else goal
    targets = find_runtimes(goal.request.readers, fleet.catalogue, "reader")
    format = _format(goal, model, targets, fleet)
    goal.check_name(format)
    keras = model.description.format.startswith("keras") or model.description.route == "model.save"
    if format == "arrays" and not keras:
        return weights.variables(shop, model, goal.out)

    fleet.warm(targets[:1])
    oldest = min(targets, key=lambda id: age(recipe) if (recipe := fleet.recipe(id)) else (), default=None)
    source, samples = run_original(goal, model, fleet)
    ways = Ways(shop, source, oldest)
    if format == "arrays":
        return weights.keras_arrays(ways, goal.out)
    if goal.cuts:
        ways, samples = Ways(shop, cut_out(ways, goal.cut_from, goal.cut_to), oldest), []

    obstacles: list[Blocked] = []
    partly: tuple[Draft, Proof] | None = None
    for way in _ways(ways, format, goal, samples):
        try:
            draft = way()
            if old:  # its own signature's name need not be the new model's
                named = any(each.name == goal.request.choice.signature for each in old.description.signatures)
                draft = make_like(
                    shop, draft, old, Choice(goal.request.choice.signature if named else None), dict(goal.request.pairs)
                )
            readers = targets or closest_first(fleet, usual_readers(fleet, draft.subject), draft.subject)[:1]
            proof = prove(shop, draft, readers, goal.request.loaders)
        except Blocked as obstacle:
            obstacles.append(obstacle)
            continue
        if not proof.failing:
            return _account(draft, proof, goal.out)
        partly = partly or (draft, proof)
    if not partly:
        raise no_way(goal.request.model, obstacles, fleet)
    return _account(*partly, goal.out)


def _format(goal: Goal, model: Model, targets: Sequence[str], fleet: Fleet) -> str:
    """What was asked; else the source's own, or the first that every target reads."""
    own = "graphdef" if goal.cuts else model.description.format
    wanted = [goal.asked_format] if goal.asked_format else [own, "savedmodel", "tflite", "onnx"]
    if not (targets or goal.asked_format or goal.cuts):
        raise BadInput("Say what the result is for, with --for READER or --format ID.")
    read = {id: {each.format for each in planned_loaders(fleet, id)} for id in targets}
    for format in wanted:
        if all(format in formats for formats in read.values()):
            return format
    id = next(id for id in targets if wanted[0] not in read[id])
    others = ", ".join(each for each in FORMATS if each in read[id]) or "nothing on this platform"
    raise BadInput(f"{id} does not read {wanted[0]}. It reads {others}.")


def _ways(ways: Ways, format: str, goal: Goal, samples: Sequence[Named]) -> Iterator[Way]:
    source = ways.source
    if format in GRAPHS and source.format not in ("tflite", "onnx"):
        yield from ways.to_graph(format, goal.optimize)
        return
    if format == source.format and not goal.quantize:
        yield lambda: source
    if source.format in ("tflite", "onnx"):
        yield _dead_end
    elif format == "tflite":
        yield from to_tflite(ways, goal.quantize, samples)
    elif format == "onnx":
        yield from ways.to_onnx()
    else:
        yield from ways.to_keras(format)


def _dead_end() -> Draft:
    raise Blocked("Nothing converts a TFLite or ONNX file. Convert the model that it was made from.")


def _account(draft: Draft, proof: Proof, out: Path) -> Converted:
    baseline = draft.baseline
    inputs = "generated inputs" if baseline.generated else "your inputs"
    said = [f"The reference is the original in {baseline.read.reader} ({baseline.read.loader.name}), on {inputs}."]
    for cell in proof.agreeing:
        allowed = f", and {cell.tolerance:.2g} is allowed" if cell.tolerance else ""
        said.append(
            f"{cell.reader} ({cell.loader}) runs it. The largest difference is {cell.max_abs_error or 0:.2g}{allowed}."
        )
    said += [f"{cell.reader} ({cell.loader}) still does not: {shortened(cell.message, 200)}" for cell in proof.failing]
    if baseline.random:
        said.append(f"Random by nature, and checked by shape and dtype alone: {', '.join(sorted(baseline.random))}.")
    subject = draft.subject
    changes = draft.changes or ["Nothing: this is a copy."]
    files = places(subject.model, subject.path, out)
    return Converted(files, draft.format, changes, [*said, *baseline.notes], subject.signature)
