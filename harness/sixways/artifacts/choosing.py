"""Which signature to call, in the formats that have no tags and fixed ends."""

from collections.abc import Callable, Sequence

from sixways.artifacts.description import Signature
from sixways.artifacts.model import Choice
from sixways.errors import BadInput


def chooser(name: str, kind: str, signatures: Sequence[Signature]) -> Callable[[Choice], Signature]:
    named = {signature.name: signature for signature in signatures if signature.name}

    def choose(choice: Choice) -> Signature:
        if choice.tags:
            raise BadInput(f"{name} is {kind}, which has no tags. Leave that option out.")
        if choice.feeds or choice.fetches:
            raise BadInput(f"{name} is {kind}, whose inputs and outputs are fixed. Name no tensors to feed or fetch.")
        if choice.signature is None and len(signatures) == 1:
            return signatures[0]
        if not named:
            raise BadInput(f"{name} is {kind} without named signatures. Leave out --signature.")
        if (wanted := choice.signature or "serving_default") in named:
            return named[wanted]
        raise BadInput(f"{name} has no signature {wanted}. Choose one with --signature: {', '.join(named)}.")

    return choose
