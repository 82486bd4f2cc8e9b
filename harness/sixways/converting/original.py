"""Run the model that is to be converted, for the outputs that every result must give."""

from dataclasses import replace

from sixways.artifacts.model import Choice, Model
from sixways.artifacts.rewrites import Blocked
from sixways.checking.arrays import Named, fit_inputs, read_arrays, show_ports
from sixways.checking.inquiry import Inquiry
from sixways.checking.request import Request, missing_code, signature_of
from sixways.checking.store import Store
from sixways.checking.subject import Subject, stage
from sixways.converting.goal import Goal
from sixways.converting.outcome import no_way
from sixways.converting.ways import GRAPHS
from sixways.converting.workshop import Draft, Failed
from sixways.errors import BadInput, BrokenRuntime, NoWay
from sixways.runtimes.prepare import Fleet

_MAX_SAMPLES = 500  # that calibrate int8


def run_original(goal: Goal, model: Model, fleet: Fleet) -> tuple[Draft, list[Named]]:
    """With the calls that calibrate int8."""
    path, errors = stage(model, fleet.pool.shared), list[BadInput | NoWay]()
    for choice in {repr(each): each for each in _choices(goal, model)}.values():
        try:
            subject = Subject("model", model, signature_of(model, choice), path, imports=fleet.overlay.imports)
            request, samples = _calibration(goal, subject)
            return _original(replace(request, readers=(), loaders=(), reference_only=True), subject, fleet), samples
        except (BadInput, NoWay) as error:
            errors.append(error)
    raise errors[-1]


def _choices(goal: Goal, model: Model) -> list[Choice]:
    """A cut may end off the way to the outputs, or start behind an input pipeline that does not run here."""
    given, description = goal.request.choice, model.description
    flat = description.format in GRAPHS and "StatefulPartitionedCall" not in description.ops
    if not (flat and goal.cuts) or given.fetches:
        return [given]
    whole = given._replace(fetches=goal.cut_to)
    return [whole, whole._replace(feeds=goal.cut_from), given]  # the last for scopes, which are no tensors


def _calibration(goal: Goal, subject: Subject) -> tuple[Request, list[Named]]:
    """For int8 the inputs are a data set, which goes in by the model's own batch size."""
    request, ports = goal.request, subject.signature.inputs
    if goal.quantize != "int8" or request.inputs is None:
        return request, []
    data = fit_inputs(read_arrays(request.inputs), ports, any_batch=True)
    rows = {len(array) if array.ndim else 0 for array in data.values()}
    fixed = ports[0].shape[0] if ports[0].shape else None
    if len(rows) > 1 or min(rows) < (fixed or 1):
        return request, []
    size = fixed or 1
    starts = range(0, min(rows) - size + 1, size * -(-min(rows) // (size * _MAX_SAMPLES)))
    samples = [{name: array[start : start + size] for name, array in data.items()} for start in starts]
    proved_on = samples[0] if fixed else {name: array[:32] for name, array in data.items()}
    return replace(request, inputs=proved_on), samples


def _original(request: Request, subject: Subject, fleet: Fleet) -> Draft:
    inquiry = Inquiry(request, [subject], fleet, Store(None))
    inquiry.find_reference()
    if inquiry.baseline:
        return Draft(subject, inquiry.baseline)
    cells = list(inquiry.cells.values())
    if missing := missing_code(subject.description, fleet.overlay):
        raise BadInput(f"Missing code: {', '.join(missing)}. Give its module with --import, and packages with --with.")
    if broken := [each.problem for each in fleet.infos.values() if each.status == "broken"]:
        raise BrokenRuntime(broken[0])
    hint = f" If it is the generated {show_ports(subject.signature.inputs)}, give --inputs." * any(
        cell.call for cell in cells
    )
    raise no_way(
        request.model,
        [Blocked(f"No runtime runs the original, so nothing could be proved.{hint}"), *map(Failed, cells)],
        fleet,
    )
