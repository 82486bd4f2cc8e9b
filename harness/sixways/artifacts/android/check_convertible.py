"""Compare `cases/tflite_convertible.txt` with the converter of the TensorFlow that runs this file.

Run it with a runtime's own Python: `python check_convertible.py cases/tflite_convertible.txt`. It converts each
stateless op that takes plain inputs, and prints where the table is wrong.
"""

import contextlib
import re
import sys
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.lite.python.convert_phase import ConverterError
from tensorflow.lite.python.schema_py_generated import Model
from tensorflow.python.framework import op_def_registry

# No model serves these, and some abort the converter.
SKIPPED = re.compile(
    r".*(Grad|Backprop|Xla|TPU|Dataset|Collective|Debug|Quantiz|Ragged|Sparse(?!To)|List|Optional|Replica|Copy|Ref).*"
    r"|Merge|Switch|Enter|Exit|NextIteration|LoopCond"
)
WINDOW = {"strides": [1, 1, 1, 1], "ksize": [1, 2, 2, 1], "padding": "SAME", "rates": [1, 1, 1, 1]}
REQUIRED = WINDOW | {"block_size": 2, "boundaries": [0.0], "DstT": tf.int32, "type": tf.int32, "mode": "REFLECT"}
CONSTANTS = (0, [0], 2, [2, 2], [1, 0], [[1, 1], [1, 1]])
SHAPES = ([2, 2], [2, 2, 2, 4], [2], [2, 2, 2, 2])


def build(op: Any, dtype: Any, shape: list[int], constant: Any) -> tuple[list[Any], list[Any]]:
    """Indices and sizes are constants, as they are in most models."""
    inputs = []
    given = {attr.name: REQUIRED[attr.name] for attr in op.attr if attr.name in REQUIRED}
    types = {attr.name: set(attr.allowed_values.list.type) for attr in op.attr}
    for place, argument in enumerate(op.input_arg):
        allowed = {argument.type} if argument.type else types[argument.type_attr]
        if place and 3 in allowed and 1 not in allowed and argument.type_attr != "T":
            given[argument.name] = tf.constant(constant)
        else:
            made = [
                tf.compat.v1.placeholder(argument.type or dtype, shape) for _ in range(1 + bool(argument.number_attr))
            ]
            given[argument.name] = made if argument.number_attr else made[0]
            inputs += made
    return inputs, tf.nest.flatten(getattr(tf.raw_ops, op.name)(**given))


def fitting(op: Any) -> Any:
    if op.is_stateful or op.HasField("deprecation") or not op.input_arg or SKIPPED.fullmatch(op.name):
        return None
    for way in ((dtype, shape, each) for dtype in (tf.float32, tf.int32) for shape in SHAPES for each in CONSTANTS):
        with tf.Graph().as_default(), contextlib.suppress(TypeError, ValueError, KeyError):
            inputs, outputs = build(op, *way)
            if outputs and all(each.dtype.is_numeric or each.dtype.is_bool for each in [*inputs, *outputs]):
                return way
    return None


def converts(op: Any, way: Any) -> bool | None:
    """Whether built-ins are all that is left of it; None where the converter rejects these inputs."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        converter = tf.compat.v1.lite.TFLiteConverter.from_session(session, *build(op, *way))
    converter.allow_custom_ops = True
    try:
        model = Model.GetRootAs(converter.convert(), 0)
    except ConverterError, ValueError:
        return None
    return not any(model.OperatorCodes(index).CustomCode() for index in range(model.OperatorCodesLength()))


def main() -> None:
    lines = Path(sys.argv[1]).read_text().splitlines()
    table = {op for line in lines if not line.startswith("#") for op in line.split()}
    ops = [op for name in dir(tf.raw_ops) if (op := op_def_registry.get(name))]
    results = {op.name: converts(op, way) for op in ops if (way := fitting(op))}
    tried = {name for name, result in results.items() if result is not None}
    converted = {name for name in tried if results[name]}
    print(f"tried {len(tried)} ops, {len(tried & table)} of them among the table's {len(table)}")
    print("listed, and not converted:", *sorted(table & tried - converted))
    print("converted, and not listed:", *sorted(converted - table))


if __name__ == "__main__":
    main()
