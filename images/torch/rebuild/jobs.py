"""The loader, and what `hello` declares of it."""

from typing import Any

import torch

from rebuild import conv, dense, rnn  # noqa: F401
from rebuild.activations import ACTIVATIONS
from rebuild.arrays import Arrays
from rebuild.table import LAYERS, Call, Place, Spec, build, layer
from worker import jobs
from worker.libraries import VERSIONS
from worker.refusal import Refusal
from worker.registry import Runner, loader

VERSIONS["torch"] = str(torch.__version__)


@layer("Sequential", "Functional")
def model(place: Place) -> Call:
    """Its outputs are the tensors that no layer takes."""
    steps = [(spec, build(place.inner(spec))) for spec in place.spec["layers"]]

    def call(*inputs: Any) -> list[Any]:
        tensors = {f"x{index}": each for index, each in enumerate(inputs)}
        last = ["x0"]
        unused: list[str] = []
        for spec, step in steps:
            sources = spec["inputs"] or last[:1]
            made = step(*(tensors[name] for name in sources))
            made = made if isinstance(made, list) else [made]
            last = [spec["name"] + (f":{index}" if index else "") for index in range(len(made))]
            tensors.update(zip(last, made, strict=True))
            unused = [name for name in unused if name not in sources] + last
        return [tensors[name] for name in unused]

    return call


@loader("arrays", "torch.nn", needs="torch", binds="position", rebuilds=True)
def load_arrays(architecture: Spec, path: str) -> Runner:
    arrays = Arrays(path)
    whole = model(Place(architecture, arrays))
    if arrays.left:
        raise Refusal(f"No module takes the arrays {', '.join(arrays.left)}.")

    def call(inputs: list[Any]) -> list[Any]:
        with torch.no_grad():
            return [each.numpy() for each in whole(*map(torch.from_numpy, inputs))]

    return Runner([], [], call)


class Jobs(jobs.Jobs):
    def hello(self, request: jobs.Message) -> jobs.Message:
        return {
            **super().hello(request),
            "layers": {name: [*entry.keywords, *entry.idle, *entry.allowed] for name, entry in LAYERS.items()},
            "allowed": {name: entry.allowed for name, entry in LAYERS.items() if entry.allowed},
            "activations": list(filter(None, ACTIVATIONS)),
        }
