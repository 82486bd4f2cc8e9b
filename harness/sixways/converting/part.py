"""Cut a part out of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from sixways.artifacts.description import Port
from sixways.artifacts.model import Choice
from sixways.artifacts.rewrites import graphs
from sixways.checking.judge import calls_for
from sixways.converting.proof import prove
from sixways.converting.ways import Ways
from sixways.converting.workshop import Draft
from sixways.runtimes.protocol import Array, dtype_name


def cut_out(ways: Ways, starts: Sequence[str], ends: Sequence[str]) -> Draft:
    """The part, with a baseline of its own: the whole graph, fed at the cut with what flows there in a real call."""
    shop, whole = ways.shop, ways.frozen(ways.source)
    if whole is not ways.source:
        prove(shop, whole, [ways.home], ())
    [read, *_] = ways.reads(whole, ways.home, as_keras=False)
    model, outputs = whole.subject.model, [port.tensor for port in whole.signature.outputs]
    feeds, fetches = graphs.find_cut(model, starts, ends, outputs)
    inner = replace(whole.subject, signature=model.choose(Choice(feeds=feeds, fetches=fetches)))

    tensors = {port.name: port.tensor for port in whole.signature.inputs}
    calls = [
        {tensors[name]: array for name, array in call.items()} for call in calls_for(whole.subject, whole.baseline)
    ]
    if unknown := [port for port in inner.signature.inputs if port.tensor not in calls[0]]:
        given = tuple(msgspec.structs.replace(port, name=port.tensor) for port in whole.signature.inputs)
        tap = replace(
            whole.subject, signature=msgspec.structs.replace(inner.signature, inputs=given, outputs=tuple(unknown))
        )
        flowing = shop.rebase(tap, read, whole.baseline, [calls]).raw
        calls = [call | more for call, more in zip(calls, flowing, strict=False)]
    calls = [{port.name: call[port.tensor] for port in inner.signature.inputs} for call in calls]
    baseline = shop.rebase(inner, read, whole.baseline, [calls])

    open_axes = {
        axis for port in whole.signature.inputs for axis, size in enumerate(port.shape or (None, None)) if size is None
    }
    ports = [_placeholder(port, [call[port.name] for call in calls], open_axes) for port in inner.signature.inputs]
    names = Choice(feeds=[graphs.placeholder_name(each) for each in feeds], fetches=fetches)
    return shop.rewrite(
        Draft(replace(inner, pairs={}), baseline, whole.changes), partial(graphs.cut, model, ports, fetches), names
    )


def _placeholder(port: Port, seen: Sequence[Array], open_axes: Iterable[int]) -> Port:
    """Where the graph does not say its shape, a size is fixed only if no open size of the model can reach it."""
    shape, axes = port.shape, set(open_axes)
    if shape is None:
        sizes = list(zip(*(each.shape for each in seen), strict=False))
        sure = [len(set(each)) == 1 and axes <= {0} and not (axes and axis == 0) for axis, each in enumerate(sizes)]
        shape = tuple(each[0] if fixed else None for each, fixed in zip(sizes, sure, strict=True))
    return msgspec.structs.replace(port, dtype=dtype_name(seen[0]), shape=shape)
