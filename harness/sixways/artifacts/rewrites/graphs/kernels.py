"""Forms of an op that a runtime loads, and that its CPU kernels then refuse. Each rule says whether it applied."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sixways.artifacts.graphs.walk import attribute
from sixways.artifacts.rewrites.graphs.edit import FLOAT, INT32, Editor, data
from sixways.artifacts.rewrites.graphs.equivalents import shape

_CONVOLUTIONS = ("Conv2D", "Conv3D")
_TRANSPOSED = ("Conv2DBackpropInput", "Conv3DBackpropInputV2")
_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_IMAGE_FIRST = (
    *(*_CONVOLUTIONS, *_NORMS, "DepthwiseConv2dNative", "BiasAdd", "DepthToSpace", "SpaceToDepth"),
    *("MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D"),
)
_LAST = {b"NCHW": b"NHWC", b"NCDHW": b"NDHWC"}


def _channels_last(e: Editor) -> bool:
    node, layout = e.node, attribute(e.node, "data_format").s
    if layout not in _LAST or node.op not in (*_IMAGE_FIRST, *_TRANSPOSED):
        return False
    inputs, rank = data(node), len(layout)
    if node.op == "BiasAdd":
        return _bias_first(e, *inputs)
    order = [0, *range(2, rank), 1]
    image = 2 if node.op in _TRANSPOSED else 0
    inputs[image] = e.add("Transpose", inputs[image], e.ints(order))
    if image:
        sizes = e.get("Tshape").type or INT32
        inputs[0] = e.add("Gather", inputs[0], e.ints(order), T=None, Tparams=sizes, Tindices=INT32)
    inner = e.copy(*inputs)
    inner.attr["data_format"].s = _LAST[layout]
    for key in ("strides", "ksize", "dilations", "explicit_paddings"):
        if values := list(attribute(inner, key).list.i):
            width = len(values) // rank
            inner.attr[key].list.i[:] = [values[axis * width + at] for axis in order for at in range(width)]
    back = e.add("Transpose", f"{inner.name}:0", e.ints([0, rank - 1, *range(1, rank - 1)]))
    e.replace(back, *(f"{inner.name}:{index}" for index in range(1, 6) if node.op in _NORMS))
    return True


def _bias_first(e: Editor, x: str, bias: str) -> bool:
    """NCHW here means axis 1, at any rank."""
    count = e.add("Sub", e.add("Rank", x), e.ints([2]), T=INT32)
    sizes = e.add("ConcatV2", e.ints([-1]), e.add("Fill", count, e.ints(1), T=INT32), e.ints(0), T=INT32, N=2)
    e.replace(e.add("Add", x, e.add("Reshape", bias, sizes)))
    return True


def _ungroup(op: str, e: Editor) -> bool:
    if e.node.op != op:
        return False
    x, kernel = data(e.node)
    axis = 1 if attribute(e.node, "data_format").s in _LAST else len(e.get("strides").list.i) - 1
    image, weights = shape(e, x), shape(e, kernel)
    if not (image and weights and (depth := image[axis]) and (each := weights[-2]) and depth > each):
        return False
    groups = depth // each
    images = e.add("Split", e.ints(axis), x, num_split=groups)[:-1]
    kernels = e.add("Split", e.ints(len(weights) - 1), kernel, num_split=groups)[:-1]
    parts = [f"{e.copy(f'{images}{index}', f'{kernels}{index}').name}:0" for index in range(groups)]
    e.replace(e.add("ConcatV2", *parts, e.ints(axis), N=groups))
    return True


def _spread(e: Editor, kernel: str, rates: Sequence[int]) -> str:
    """With zeros between its taps. `rates` has one number for each axis of the kernel."""
    rank = len(rates)
    for axis, rate in enumerate(rates):
        if rate > 1:
            factors = [rate if each == axis else 1 for each in range(rank)]
            sizes = e.add("Mul", e.add("Shape", kernel), e.ints(factors), T=INT32)
            margins = [rate - 1 if at == 2 * axis + 3 else 0 for at in range(2 * rank + 2)]
            padded = e.add("Pad", e.add("ExpandDims", kernel, e.ints(axis + 1)), e.ints(margins, rank + 1, 2))
            wanted = e.add("Sub", sizes, e.ints([each - 1 for each in factors]), T=INT32)
            kernel = e.add("Slice", e.add("Reshape", padded, sizes), e.ints([0] * rank), wanted, Index=INT32)
    return kernel


def _undilate(ops: Sequence[str], e: Editor) -> bool:
    rates = list(attribute(e.node, "dilations").list.i)
    if e.node.op not in ops or max(rates, default=1) == 1:
        return False
    inputs = data(e.node)
    spatial = rates[2:] if attribute(e.node, "data_format").s in _LAST else rates[1:-1]
    inputs[1] = _spread(e, inputs[1], [*spatial, 1, 1])
    inner = e.copy(*inputs)
    del inner.attr["dilations"]
    e.replace(f"{inner.name}:0")
    return True


def _plain_norm(e: Editor) -> bool:
    """For inference on five axes."""
    node = e.node
    if node.op not in _NORMS or e.get("data_format").s != b"NDHWC" or e.get("is_training").b or e.dtype != FLOAT:
        return False
    if any(map(e.is_used, range(1, 6))):
        return False
    x, scale, offset, mean, variance = data(node)
    factor = e.add("Mul", e.add("Rsqrt", e.add("Add", variance, e.number(e.get("epsilon").f))), scale)
    e.replace(e.add("Add", e.add("Mul", e.add("Sub", x, mean), factor), offset))
    return True


class Form(NamedTuple):
    what: str
    how: str
    replace: Callable[[Editor], bool]
    since: tuple[int, int] = (99, 0)  # the first version whose every CPU build runs it


FORMS = (
    Form("grouped convolution", "as one convolution for each group", partial(_ungroup, "Conv3D")),
    Form("grouped convolution", "as one convolution for each group", partial(_ungroup, "Conv2D"), (2, 8)),
    Form("dilated convolution", "with zeros in the kernel", partial(_undilate, ("Conv3D", *_TRANSPOSED))),
    Form("dilated convolution", "with zeros in the kernel", partial(_undilate, ("Conv2D",)), (1, 9)),
    Form("channels-first op", "as channels-last", _channels_last),
    Form("3-D batch normalization", "as arithmetic", _plain_norm, (2, 4)),
)
