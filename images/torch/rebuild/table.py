"""The layers that can be built. A builder's keywords are its Keras arguments, with today's defaults."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rebuild.arrays import Arrays

Spec = dict[str, Any]
Call = Callable[..., Any]  # from tensors to one, or to a list

# They act only in training, or choose an implementation.
_IDLE = ("trainable", "kernel_initializer", "kernel_regularizer", "kernel_constraint")


@dataclass(frozen=True)
class Place:
    """One layer of the architecture, and its arrays."""

    spec: Spec
    arrays: Arrays
    prefix: str = ""

    @property
    def kind(self) -> str:
        return str(self.spec["class_name"])

    def take(self, role: str, axes: Sequence[str] | None, gates: Sequence[str] = ()) -> Any:
        return self.arrays.take(f"{self.prefix}{self.spec['name']}/{role}", axes, gates)

    def inner(self, spec: Spec, prefix: str = "") -> "Place":
        return Place(spec, self.arrays, self.prefix + prefix)


class Entry(NamedTuple):
    build: Callable[..., Call]
    keywords: list[str]
    idle: list[str]
    allowed: dict[str, list[Any]]


LAYERS: dict[str, Entry] = {}


def layer[Builder: Callable[..., Call]](
    *names: str, idle: Sequence[str] = (), **allowed: list[Any]
) -> Callable[[Builder], Builder]:
    """`idle` arguments change no result. An argument in `allowed` may have only those values."""

    def add(build: Builder) -> Builder:
        keywords = list(inspect.signature(build).parameters)[1:]
        LAYERS.update(dict.fromkeys(names, Entry(build, keywords, [*_IDLE, *idle], allowed)))
        return build

    return add


def ranks(*patterns: str, up_to: int = 3) -> list[str]:
    return [pattern.format(f"{count}D") for pattern in patterns for count in range(1, up_to + 1)]


def build(place: Place) -> Call:
    entry = LAYERS[place.kind]
    return entry.build(place, **{key: value for key, value in place.spec["config"].items() if key in entry.keywords})
