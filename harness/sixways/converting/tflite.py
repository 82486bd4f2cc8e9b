"""The ways to TFLite: converter versions and options."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from sixways.artifacts.rewrites import Blocked, graphs
from sixways.checking.arrays import Named
from sixways.converting.goal import QUANTIZATIONS
from sixways.converting.ways import GRAPHS, Way, Ways, first_of, once
from sixways.converting.workshop import Draft
from sixways.findings.promises import age
from sixways.runtimes.protocol import release

_OLDER_CONVERTERS = 2


def to_tflite(ways: Ways, quantize: str | None, samples: Sequence[Named]) -> Iterator[Way]:
    """`samples` calibrate int8."""
    source, shop = ways.source, ways.shop
    plain = [QUANTIZATIONS[quantize]] if quantize else ["from_keras_model", "from_saved_model"]
    frozen = once(partial(ways.frozen, source, lower=False))
    single = once(lambda: _one_at_a_time(ways, frozen()))

    def convert(draft: Draft, runtime: str, names: Sequence[str]) -> Draft:
        as_keras = draft.format not in GRAPHS
        exports = (
            partial(shop.export, draft, read, routes[name], samples)
            for read in ways.reads(draft, runtime, as_keras)[:1]
            for routes in [shop.routes(runtime, "tflite", read.loader)]
            for name in names
            if name in routes
        )
        return first_of(list(exports), "")

    def through_graph(graph: Way, runtime: str, names: Sequence[str]) -> Draft:
        wrapped = ways.wrapped(graph())
        return convert(wrapped if runtime == ways.home else ways.backported(wrapped, runtime), runtime, names)

    direct = source.format == "savedmodel" or source.format not in GRAPHS
    converters = _converters(ways)
    for runtime in converters:
        if direct:
            yield partial(convert, source, runtime, plain)
        yield partial(through_graph, frozen, runtime, plain)
        yield partial(through_graph, single, runtime, plain)
    if not quantize:
        with_tf = partial(convert, source) if direct else partial(through_graph, frozen)
        yield lambda: with_tf(converters[0], ["select TF ops"]).saying("It needs the select-TF-ops (Flex) library.")


def _converters(ways: Ways) -> list[str]:
    """The one that reads the source, then the newest that are no newer than the interpreter."""
    fleet = ways.shop.fleet
    plain = (id for id, row in fleet.catalogue.items() if row.writes and not (row.base or row.floating))
    ages = {id: age(recipe)[0] for id in plain if (recipe := fleet.recipe(id)) and age(recipe)[0] >= release("2")}
    limit = age(recipe)[0].release[:2] if ways.target and (recipe := fleet.recipe(ways.target)) else (1000,)
    newest_first = sorted(ages, key=ages.__getitem__, reverse=True)
    older = [id for id in newest_first if ages[id].release[:2] <= limit][:_OLDER_CONVERTERS] or newest_first[-1:]
    home = [ways.home] if ways.shop.hello(ways.home).versions["tensorflow"].startswith("2") else []
    return list(dict.fromkeys([*home, *older]))


def _one_at_a_time(ways: Ways, frozen: Draft) -> Draft:
    """With the batch size fixed at 1, which lets an RNN's loop use built-in ops."""
    baseline, ports = frozen.baseline, frozen.signature.inputs
    if not ports or not all(port.shape and port.shape[0] is None for port in ports):
        raise Blocked("")
    rows = [
        {name: array[-1:] if index else array[:1] for name, array in call.items()}
        for index, call in enumerate(baseline.calls[:2])
    ]
    frozen = replace(frozen, baseline=ways.shop.rebase(baseline.subject, baseline.read, baseline, [rows]))
    feeds = [msgspec.structs.replace(port, shape=(1, *(port.shape or ())[1:])) for port in ports]
    return ways.shop.rewrite(frozen, partial(graphs.fix_batch, frozen.subject.model, feeds))
