"""Hypothesis strategies for cases. Only choices that keep the model valid are offered, so nothing is filtered out."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, get_args

from hypothesis import strategies as st

from sixways.cases.choices import Chooser
from sixways.cases.features import LOOSE_TENSORS, argument_feature, tensor_feature
from sixways.cases.layers import CHAINED, EMBEDDING, KINDS, MASKING, MERGES, MODELS, Kind
from sixways.cases.layers.dense import WIDE
from sixways.cases.layers.kind import options
from sixways.cases.model import (
    Case,
    Compile,
    Config,
    Family,
    Input,
    Layer,
    Shape,
    Structure,
    input_name,
    is_chain,
    layer_name,
    output_count,
    walk,
)

_MAX_ELEMENTS = 4096
# By rank, the sizes that each axis may have. Unequal axes show a transposition.
_INPUT_SIZES: dict[int, list[tuple[int, ...]]] = {
    1: [(4, 5, 6)],
    2: [(5, 6), (3, 4)],
    3: [(5, 6), (6, 7), (3, 4)],
    4: [(4,), (5,), (5, 6), (3, 4)],
    5: [(3,), (4,), (4,), (5,), (2,)],
}
_COMPILED = (Compile("adam", "mse"), Compile("sgd", "mean_absolute_error"), Compile("rmsprop", "mae", ("mse",)))

Made = tuple[Layer, Shape]
Fits = Callable[[Shape], bool]


def _small(shape: Shape) -> bool:
    return math.prod(shape) <= _MAX_ELEMENTS


def _bases(kind: Kind, shape: Shape, fits: Fits = _small) -> list[Config]:
    """The valid configs that give only the arguments that must be given."""
    given = {**kind.sizes, **kind.required}
    values = product(*(options(choices, shape) for choices in given.values()))
    configs = (dict(zip(given, each, strict=True)) for each in values)
    return [config for config in configs if (made := kind.output(config, shape)) and fits(made)]


def _applies(kind: Kind, shape: Shape) -> bool:
    return len(shape) in kind.ranks and bool(_bases(kind, shape))


class _Builder:
    """One case, grown a layer at a time from its input."""

    def __init__(self, chooser: Chooser, family: Family) -> None:
        self.choose = chooser
        self.family = family
        self.inputs: list[Input] = []
        self.layers: list[Layer] = []
        self.shape: Shape = ()

    def kind(self, kinds: Sequence[Kind]) -> Kind:
        shares = [kind for kind in kinds for _ in range(kind.share)]
        return self.choose.rare(shares, lambda kind: self.choose.seen(kind.name) // kind.share)

    def config(self, kind: Kind, shape: Shape, fits: Fits = _small, **fixed: Any) -> Config:
        def rarity(setting: tuple[str, Any]) -> int:
            return self.choose.seen(argument_feature(kind, *setting))

        def valid(config: Config) -> bool:
            return (made := kind.output(config, shape)) is not None and fits(made)

        bases = _bases(kind, shape, fits)
        base = self.choose.rare(bases, lambda base: sum(rarity((name, base[name])) for name in kind.required))
        config = {**base, **fixed}
        for _ in range(self.choose.any((0, 0, 1, 1, 1, 2, 2, 3)) if kind.optional else 0):
            offered = [
                settings
                for name, choices in kind.optional.items()
                if name not in config
                and (settings := [(name, each) for each in options(choices, shape) if valid({**config, name: each})])
            ]
            if offered:
                name, value = self.choose.rare(self.choose.rare(offered, lambda each: min(map(rarity, each))), rarity)
                config[name] = value
        return config

    def layer(self, kind: Kind, shape: Shape, fits: Fits = _small, **fixed: Any) -> Made:
        inner: tuple[Layer, ...] = ()
        if kind.wraps:
            wrapped, shape = self.wrapped(kind, shape, **fixed)
            inner, fixed = (wrapped,), {}
        config = self.config(kind, shape, fits, **fixed)
        made = kind.output(config, shape)
        assert made is not None
        return Layer(kind.name, config, layers=inner), made

    def wrapped(self, wrapper: Kind, shape: Shape, **fixed: Any) -> Made:
        kinds = [KINDS[name] for name in wrapper.wraps]
        if wrapper.name == "Bidirectional":
            return self.layer(self.choose.any(kinds), shape, **fixed)
        layers, step = [], shape[1:]
        for _ in range(self.choose.any((1, 1, 2))):
            layer, step = self.layer(self.choose.any([kind for kind in kinds if _applies(kind, step)]), step)
            layers.append(layer)
            if min(step) < 2:
                break
        return layers[0] if len(layers) == 1 else Layer("Sequential", layers=tuple(layers)), (shape[0], *step)

    def add(self, made: Made, *inputs: str) -> str:
        layer, self.shape = made
        self.layers.append(Layer(layer.class_name, layer.config, inputs, layer.layers))
        return layer_name(len(self.layers) - 1)

    def start(self) -> None:
        """The input, and the layer that the case is about."""
        kind = self.kind([kind for kind in CHAINED if kind.family == self.family])
        rank = self.choose.any(kind.ranks[:2])
        self.shape = tuple(map(self.choose.any, _INPUT_SIZES[rank]))
        recurrent = kind.family == "rnn" and kind.ranks == (2,)
        if rank == 2 and self.choose.one_in(8 if kind.family == "conv" else 4):
            self.inputs.append(Input(self.shape[:1], self.choose.any(("int32", "int64"))))
            self.add(self.layer(EMBEDDING, self.shape[:1]))
        else:
            self.inputs.append(Input(self.shape))
            if recurrent and self.choose.one_in(4):
                self.add(self.layer(MASKING, self.shape))
        if recurrent and self.choose.one_in(8):
            self.add(self.layer(KINDS[self.choose.any(("LSTM", "GRU"))], self.shape, return_sequences=True))
        self.add(self.layer(kind, self.shape))

    def start_wide(self) -> None:
        """Enough weights in one tensor for the optimisations that skip small ones."""
        name, shape, size = {
            "dense": ("Dense", (2 * WIDE,), "units"),
            "conv": ("Conv2D", (5, 6, WIDE), "filters"),
            "rnn": ("LSTM", (3, WIDE), "units"),
        }[self.family]
        self.inputs.append(Input(shape))
        self.add(self.layer(KINDS[name], shape, _small, **{size: WIDE}))

    def extend(self) -> None:
        # Recurrent layers fail in many places, and would hide what the others do.
        families = ("dense", "conv") if self.family == "conv" else ("dense",)
        kinds = [kind for kind in CHAINED if kind.family in families and _applies(kind, self.shape)]
        self.add(self.layer(self.kind(kinds), self.shape))

    def dense(self, units: int, *inputs: str) -> str:
        """A plain layer that only holds the structure together, and so should not fail by itself."""
        return self.add((Layer("Dense", {"units": units}), (*self.shape[:-1], units)), *inputs)

    def merge(self, second_input: bool) -> None:
        first, shape = layer_name(len(self.layers) - 1), self.shape
        if second_input:
            self.inputs.append(Input(shape))
        second = input_name(1) if second_input else self.dense(shape[-1])
        kind = self.kind([kind for kind in MERGES if len(shape) in kind.ranks])
        self.add(self.layer(kind, shape, lambda shape: True), first, second)

    def heads(self) -> None:
        """Outputs of one shape, so that only their values can show that they were swapped."""
        source, shape = layer_name(len(self.layers) - 1), self.shape
        for _ in range(self.choose.any((2, 3))):
            self.shape = shape
            self.dense(3, source)

    def nest(self) -> None:
        """Move the first layers into a model of their own."""
        count = max(len(self.layers) - 1, 1)
        if is_chain(self.layers[:count]) and self.inputs[0].dtype == "float32" and not self.stateful:
            inner = Layer(self.choose.any(MODELS), layers=tuple(self.layers[:count]))
            self.layers[:count] = [inner]

    @property
    def open_ended(self) -> bool:
        """Normalising along an axis of size 1 would give a constant, and few layers take five axes."""
        return min(self.shape) > 1 and len(self.shape) < 5

    @property
    def stateful(self) -> bool:
        return any(layer.config.get("stateful") for layer in walk(self.layers))

    def case(self) -> Case:
        choose = self.choose
        (self.start_wide if choose.one_in(16) else self.start)()
        for _ in range(choose.any((0, 0, 0, 1, 1, 1, 2, 4))):
            if self.open_ended and output_count(self.layers[-1]) == 1:
                self.extend()
        if not any(KINDS[layer.class_name].weighted for layer in walk(self.layers) if layer.class_name in KINDS):
            self.dense(3)  # or there would be nothing to save
        if self.open_ended:
            endings: list[Callable[[], None]] = [lambda: self.merge(False), lambda: self.merge(True), self.heads]
            choose.any([lambda: None] * 4 + [self.nest, *endings])()
        structures: Sequence[Structure] = get_args(Structure) if is_chain(self.layers) else ("functional",)
        if self.inputs[0].dtype != "float32" or self.stateful:
            structures = structures[:2]  # only an Input can fix the dtype and the batch size
        return Case(
            self.family,
            tuple(self.inputs),
            tuple(self.layers),
            structure=choose.any(structures[::-1]),
            batch=choose.any((1, 2) if self.stateful else (None, None, 1, 2)),
            compile=choose.any(_COMPILED) if choose.one_in(4) else None,
            tensors=(choose.rare(LOOSE_TENSORS, lambda each: choose.seen(tensor_feature(each))),),
        )


@st.composite
def cases(draw: st.DrawFn, family: Family, seen: Mapping[str, int] | None = None) -> Case:
    """A valid case of this family. `seen` counts the features of earlier cases."""
    return _Builder(Chooser(draw, seen or {}), family).case()
