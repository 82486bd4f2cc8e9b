"""The answers in words."""

import shlex
from collections.abc import Iterable, Iterator

from sixways.artifacts.android.needs import Needs
from sixways.artifacts.android.versions import Oldest
from sixways.artifacts.model import Model


def in_words(model: Model, needs: Needs | None) -> list[str]:
    about = model.description
    path = shlex.quote(about.path) if about.path.isprintable() else "MODEL"
    convert = f"run `sixways convert {path} --for litert -o model.tflite` and inspect the result"
    if not needs:
        keras = about.format.startswith("keras") and not model.unrunnable
        return [f"A Keras file holds layers, not ops. To learn what Android needs, {convert}."] if keras else []
    if needs.estimate:
        told = [*_estimate(needs), f"Shapes and dtypes decide too. To be certain, {convert}."]
    else:
        told = [*_operators(needs)]
    if needs.kernels:
        ops, classes = {each.op for each in needs.kernels}, {each.kernel for each in needs.kernels if each.kernel}
        told.append(
            f"A selective build of {'TensorFlow' if needs.estimate else 'the select-TF-ops library'} must register "
            f"{len(ops)} ops and {len(classes)} kernel classes: `sixways inspect {path} --ops-to-register`."
        )
    return told + ([left_out(needs.without_kernel)] if needs.without_kernel else [])


def left_out(ops: Iterable[str]) -> str:
    return f"The header leaves out the nodes that stock TensorFlow has no CPU kernel for: {_names(ops)}."


def _estimate(needs: Needs) -> Iterator[str]:
    if needs.builtins_only:
        yield "By an estimate from the names of its ops, it converts to TFLite's built-in ops alone."
    if needs.select_ops:
        yield (
            "By an estimate from the names of its ops, it would need the select-TF-ops library, "
            f"as TFLite has no built-in for {_names(needs.select_ops)}."
        )
    if needs.custom_ops:
        yield f"Neither TFLite nor the stock select-TF-ops library has its custom ops: {_names(needs.custom_ops)}."


def _operators(needs: Needs) -> Iterator[str]:
    if needs.refused:
        yield "Interpreters refuse it for its quantization. What follows holds once that is mended."
    if needs.builtins_only:
        yield "It runs on TFLite's built-in ops alone."
    if needs.select_ops:
        yield f"It needs the select-TF-ops library, for {_names(needs.select_ops)}."
    if needs.custom_ops:
        yield f"It has custom ops, which the app's op resolver must supply: {_names(needs.custom_ops)}."
    if needs.oldest_runtime:
        yield from _oldest(needs.oldest_runtime)
    if needs.builtins:
        each = (f"{op} v{' and v'.join(map(str, versions))}" for op, versions in needs.builtins.items())
        yield f"A selective build of TFLite must register {', '.join(each)}."


def _oldest(oldest: Oldest) -> Iterator[str]:
    ours, stated = oldest.by_operators, oldest.by_metadata
    deciding = _names((f"{op} v{version}" for op, version in oldest.decided_by), 3)
    if ours and ours == oldest.version:
        metadata = "agrees" if stated == ours else f"says only {stated}" if stated else "does not say"
        yield f"The oldest TFLite runtime that reads it is {ours}, because of {deciding}. Its metadata {metadata}."
    elif stated:
        alone = f" By TensorFlow's table, {deciding} would need only {ours}." if ours else ""
        yield f"The oldest TFLite runtime that reads it is {stated}, by its metadata.{alone}"
    if oldest.unknown:
        unknown = _names(f"{op} v{version}" for op, version in oldest.unknown)
        yield f"The table of operator versions lacks {unknown}, which may need a later runtime."


def _names(names: Iterable[str], most: int = 20) -> str:
    shown = [name if name.isprintable() else ascii(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
