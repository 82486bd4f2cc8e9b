"""Which tensors of a flat graph index a table."""

from collections.abc import Sequence
from typing import NamedTuple


class Step[Tensor](NamedTuple):
    op: str
    kept: list[Tensor]  # the inputs whose values pass through it unchanged
    outputs: list[Tensor]
    lookup: tuple[Tensor, int | None] | None  # the indices, and the size of their table


def table_sizes[Tensor](steps: Sequence[Step[Tensor]]) -> dict[Tensor, int]:
    """The smallest table that each tensor's values reach. The steps are in the order of execution."""
    sizes: dict[Tensor, int] = {}
    for step in reversed(steps):
        reached = [(source, sizes.get(output)) for output in step.outputs for source in step.kept]
        for tensor, size in [*reached, step.lookup] if step.lookup else reached:
            if size:
                sizes[tensor] = min(size, sizes.get(tensor, size))
    return sizes
