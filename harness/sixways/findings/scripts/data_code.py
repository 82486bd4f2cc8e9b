"""A case's calls and loose tensors, as code that gives the same arrays."""

import math

import numpy as np

from sixways.cases.inputs import calls_for, tensors_for
from sixways.cases.model import Case, input_name, walk
from sixways.findings.source.plain import double_quoted
from sixways.runtimes.protocol import Array, encode


def calls_function(case: Case) -> str:
    calls = calls_for(case)
    vocabulary = min((each.config["input_dim"] for each in walk(case.layers) if "input_dim" in each.config), default=5)
    names = [input_name(index) for index in range(len(case.inputs))]
    streams = ", ".join(f"np.random.RandomState([SEED, {index}])" for index in range(len(names)))
    lines = [f"streams = [{streams}]", f"for batch in {tuple(len(arrays[0]) for arrays in calls)}:"]
    for index, (name, spec) in enumerate(zip(names, case.inputs, strict=True)):
        draw = "uniform(-2, 2" if spec.dtype == "float32" else f"randint(1, {max(vocabulary, 2)}"
        shape = ", ".join(map(str, spec.shape))
        lines.append(f'    {name} = streams[{index}].{draw}, (batch, {shape})).astype("{spec.dtype}")')
        last = np.unique(np.concatenate([arrays[index][:, -1] for arrays in calls]))
        if len(last) == 1 and spec.shape[0] > 1:
            lines.append(f"    {name}[:, -1] = {last.item()!r}  # padding")
    return "\n    ".join(["def make_calls():", *lines, f"    yield [{', '.join(names)}]"])


def tensors_function(case: Case) -> str:
    items = [f"    {name!r}: {_array(array)}," for name, array in tensors_for(case).items()]
    return double_quoted("\n    ".join(["def make_tensors():", "return {", *items, "}"]))


def _array(array: Array) -> str:
    """A large one repeats a few values."""
    flat = array.ravel()
    periods = (n for n in range(1, flat.size) if encode(np.resize(flat[:n], flat.size)) == encode(flat))
    values = flat[: next(periods, flat.size)].tolist()
    listed = ", ".join("np.inf" if each == math.inf else repr(each) for each in values)
    code = f"np.array([{listed}], {array.dtype.name!r})"
    return f"{code}.reshape({array.shape})" if len(values) == flat.size else f"np.resize({code}, {array.shape})"
