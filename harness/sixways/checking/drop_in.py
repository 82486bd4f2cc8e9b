"""`check OLD NEW --interface`."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from sixways.artifacts.description import Port, Signature
from sixways.artifacts.model import Choice, Model
from sixways.checking.inquiry import Inquiry
from sixways.checking.interface import differences
from sixways.checking.request import Request
from sixways.errors import BadInput
from sixways.results import Checked
from sixways.runtimes.protocol import dtype_name


def must_run(old: Model, new: Model) -> bool:
    """A Keras file does not say the shapes and dtypes of its outputs."""
    return old.description.format.startswith("keras") and old.description.format == new.description.format


def alone(request: Request, named: bool) -> Request:
    """One of the two, with no numbers to agree with. Named readers are asked of the new one."""
    return replace(request, other=None, interface=False, readers=request.readers if named else (), reference_only=True)


def signatures(model: Model, choice: Choice, inquiry: Inquiry | None = None) -> Sequence[Signature]:
    """All of them, unless the options choose one. What the file does not say is taken from a run."""
    if inquiry and inquiry.baseline and model.description.format.startswith("keras"):
        calls = inquiry.baseline.raw
        outputs = [
            Port(name=name, dtype=dtype_name(array), shape=(None, *array.shape[1:])[: array.ndim])
            for name, array in calls[0].items()
        ]
        return [msgspec.structs.replace(inquiry.subjects[0].signature, outputs=tuple(outputs))]
    return (
        model.description.signatures if choice == Choice() and model.description.signatures else [model.choose(choice)]
    )


def judge_interface(old: Model, new: Model, choice: Choice, runs: Sequence[Inquiry | None], checked: Checked) -> None:
    """`checked` is the new model's answer so far."""
    before = signatures(old, choice, runs[0])
    try:
        after = signatures(new, choice if any(each.guessed for each in before) else Choice(), runs[1])
    except BadInput as error:
        after, found = [], [str(error)]
    else:
        found = differences(old.description.format, before, new.description.format, after)
    if must_run(old, new) and not all(each and each.baseline for each in runs):
        found.append("The shapes of the outputs could not be compared, since no reader ran both models.")
    said = f"Its interface {'differs from' if found else 'is'} that of {old.description.path}."
    checked.passed, checked.headline = checked.passed and not found, f"{said} {checked.headline}".strip()
    if found:
        mend = ["`sixways convert NEW --like OLD -o PATH` gives a graph the old names."] * ("tensor" in " ".join(found))
        checked.answer = {"Changes that break a caller": found + mend, **checked.answer}
