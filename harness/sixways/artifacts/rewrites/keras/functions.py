"""The functions on tensors that both Keras 2 (as TensorFlow's) and Keras 3 (in `keras.ops`) can hold in a model."""

from typing import NamedTuple


class Function(NamedTuple):
    tf: list[str]  # the first is the one to call
    raw: list[str]  # the ops that TensorFlow records before 2.4
    operands: list[str]  # each with its other names, after a `|`. They are passed by position.
    options: list[str]  # passed by name


def _row(tf: str, raw: str = "", operands: str = "x|features|input", options: str = "") -> Function:
    return Function(tf.split(), raw.split(), operands.split(), options.split())


_TWO = "x|x1|a y|x2|b"
_REDUCED = ("x|input_tensor", "axis keepdims|keep_dims")

# By the name in `keras.ops`.
FUNCTIONS = {
    "add": _row("math.add __operators__.add", "Add AddV2", _TWO),
    "subtract": _row("math.subtract", "Sub", _TWO),
    "multiply": _row("math.multiply", "Mul", _TWO),
    "divide": _row("math.truediv math.divide realdiv", "RealDiv", _TWO),
    "maximum": _row("math.maximum", "Maximum", _TWO),
    "minimum": _row("math.minimum", "Minimum", _TWO),
    "power": _row("math.pow", "Pow", _TWO),
    "matmul": _row("linalg.matmul", "MatMul BatchMatMulV2", _TWO),
    "equal": _row("math.equal __operators__.eq", "Equal", _TWO),
    "not_equal": _row("math.not_equal __operators__.ne", "NotEqual", _TWO),
    **{name: _row(f"math.{name}", "", _TWO) for name in ("greater", "greater_equal", "less", "less_equal")},
    **{name: _row(f"math.{name}", "", _TWO) for name in ("logical_and", "logical_or")},
    **{
        name: _row(f"math.{name}", name.title())
        for name in ("sqrt", "rsqrt", "square", "exp", "log", "log1p", "sin", "cos", "erf", "sign", "floor", "tanh")
    },
    "absolute": _row("math.abs", "Abs"),
    "negative": _row("math.negative", "Neg"),
    "sigmoid": _row("math.sigmoid", "Sigmoid"),
    "softplus": _row("math.softplus", "Softplus"),
    **{name: _row(f"nn.{name}", name.title()) for name in ("relu", "relu6", "elu", "selu", "softsign")},
    "silu": _row("nn.silu nn.swish"),
    "gelu": _row("nn.gelu", options="approximate"),
    "leaky_relu": _row("nn.leaky_relu", "LeakyRelu", options="negative_slope|alpha"),
    "softmax": _row("nn.softmax", "Softmax", "x|logits", "axis"),
    "log_softmax": _row("nn.log_softmax", "LogSoftmax", "x|logits", "axis"),
    **{name: _row(f"math.reduce_{name}", name.title(), *_REDUCED) for name in ("mean", "sum", "max", "min", "prod")},
    **{name: _row(f"math.reduce_{name}", name.title(), *_REDUCED) for name in ("any", "all")},
    "cumsum": _row("math.cumsum", options="axis"),
    "sort": _row("sort", "", "x|values", "axis"),
    "clip": _row("clip_by_value", "", "x|t x_min|clip_value_min x_max|clip_value_max"),
    "where": _row("where", "SelectV2", "condition x|x1 y|x2"),
    "cast": _row("cast", "", "x dtype"),
    "concatenate": _row("concat", "ConcatV2", "xs|values axis"),
    "stack": _row("stack", "Pack", "x|values", "axis"),
    "split": _row("split", "", "x|value indices_or_sections|num_or_size_splits", "axis"),
    "reshape": _row("reshape", "Reshape", "x|tensor newshape|shape"),
    "expand_dims": _row("expand_dims", "ExpandDims", "x|input axis"),
    "squeeze": _row("squeeze", "Squeeze", options="axis"),
    "transpose": _row("transpose", "Transpose", "x|a axes|perm"),
    "tile": _row("tile", "Tile", "x|input repeats|multiples"),
    "pad": _row("pad", "Pad", "x|tensor pad_width|paddings"),
    "get_item": _row("__operators__.getitem", "StridedSlice", "x|tensor key|slice_spec"),
    "copy": _row("identity", "Identity"),
}
