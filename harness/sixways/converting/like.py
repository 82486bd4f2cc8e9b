"""`convert --like OLD`: give a draft the interface of an older model."""

from collections.abc import Sequence
from functools import partial

from sixways.artifacts.description import Port
from sixways.artifacts.model import Choice, Model
from sixways.artifacts.rewrites import Blocked, graphs
from sixways.checking.arrays import fits, show_ports
from sixways.checking.drop_in import signatures
from sixways.checking.interface import differences
from sixways.converting.workshop import Draft, Workshop, choice_of


def make_like(shop: Workshop, draft: Draft, old: Model, choice: Choice, told: dict[str, str]) -> Draft:
    """`told` has the user's pairs: for a name of the old model, the new model's."""

    def changes(new: Draft) -> list[str]:
        now = [new.signature] if new.signature.guessed else new.subject.description.signatures
        return differences(old.description.format, signatures(old, choice), new.format, now)

    if changes(draft) and draft.format in ("savedmodel", "graphdef"):
        before, now = old.choose(choice), draft.signature
        inputs, outputs = _pairs(now.inputs, before.inputs, told), _pairs(now.outputs, before.outputs, told)
        pairs = {f"input:{new}": name for new, name in inputs.items()} | {
            f"output:{new}": name for new, name in outputs.items()
        }
        rename = partial(graphs.rename_like, draft.subject.model, now, before, pairs)
        draft = shop.rewrite(draft, rename, choice_of(before), told=inputs)
    if left := changes(draft):
        raise Blocked(f"It cannot be given the interface of {old.description.path}. {' '.join(left[:3])}")
    return draft


def _pairs(new: Sequence[Port], old: Sequence[Port], told: dict[str, str]) -> dict[str, str]:
    """For each new name, the old one. The weights may differ, so no value could show a wrong guess."""
    names = {port.name for port in new}
    pairs = {told.get(port.name, port.name): port.name for port in old if told.get(port.name, port.name) in names}
    for port in (each for each in new if each.name not in pairs):
        left = [each for each in old if each.name not in pairs.values()]
        fitting = (
            left
            if len(old) == 1
            else [each for each in left if each.dtype == port.dtype and fits(each.shape, port.shape)]
        )
        if len(fitting) != 1:
            raise Blocked(
                f"It is not clear which of {show_ports(old)} is now {port.name!r}. Say so with --pair OLD=NEW."
            )
        pairs[port.name] = fitting[0].name
    if len(pairs) != len(old):
        raise Blocked(f"The old model has {show_ports(old)}, and the new one {show_ports(new)}.")
    return pairs
