"""Whether a draft runs in the targets and agrees with the original."""

import fnmatch
from collections.abc import Sequence
from typing import NamedTuple

from sixways.artifacts.rewrites import Blocked
from sixways.checking.judge import judge
from sixways.converting.workshop import Draft, Failed, Workshop
from sixways.errors import BrokenRuntime
from sixways.matrix.plan import Read
from sixways.results import Cell
from sixways.runtimes.protocol import KERAS_LOADERS, Loader


class Proof(NamedTuple):
    agreeing: list[Cell]
    failing: list[Cell]  # loaders that refuse it, in readers that have another that agrees


def _usual(loader: Loader) -> bool:
    """A pass through `tf_keras` is not what someone who converts for Keras 3 is after."""
    if loader.name == "tf_keras" or (loader.fallback and not loader.routes):
        return False
    return loader.format.startswith("keras") or loader.name not in KERAS_LOADERS


def prove(shop: Workshop, draft: Draft, readers: Sequence[str], loaders: Sequence[str]) -> Proof:
    """Raises `Blocked` unless each reader has a loader that agrees, and none that gives other numbers."""
    subject, baseline, proof = draft.subject, draft.baseline, Proof([], [])
    all_random = baseline.random >= baseline.outputs[0].keys()
    for reader in readers:
        offered = [each for each in shop.hello(reader).loaders if each.format == draft.format]
        named = [each for each in offered if any(fnmatch.fnmatchcase(each.name, glob) for glob in loaders)]
        if loaders and not named:
            raise Blocked(
                f"{reader} has no such loader for {draft.format}. It has {', '.join(each.name for each in offered)}."
            )
        if any(not (subject.takes(each) or each.rebuilds or each.fallback) for each in named):
            raise Blocked("")  # as when Keras is to load a SavedModel that is no longer Keras's
        chosen = filter(subject.takes, named or filter(_usual, offered))
        cells = [judge(shop.bench, subject, Read(reader, each), baseline).cell for each in chosen]
        if broken := next((cell for cell in cells if cell.verdict == "broken-runtime"), None):
            raise BrokenRuntime(broken.message)
        agreeing = [
            cell
            for cell in cells
            if cell.verdict == "match" or cell.reference or (cell.verdict == "ran" and all_random)
        ]
        others = sorted((cell for cell in cells if cell not in agreeing), key=lambda cell: cell.verdict != "mismatch")
        if not cells:
            raise Blocked("")
        if not agreeing or (others and (loaders or others[0].verdict == "mismatch")):
            raise Failed(others[0])
        proof.agreeing.extend(agreeing)
        proof.failing.extend(others)
    return proof
