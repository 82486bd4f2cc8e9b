"""The calls of a functional model, from the records that each Keras keeps in its own way."""

from typing import Any, Dict, Iterator, List, NamedTuple

from worker.libraries import tf


class LayerCall(NamedTuple):
    layer: Any
    args: List[Any]
    kwargs: Dict[str, Any]
    outputs: List[Any]


def mask_on(tensor: Any) -> Any:
    return getattr(tensor, "_keras_mask", None)


def layer_call(node: Any) -> LayerCall:
    if hasattr(node, "operation"):
        layer, args, kwargs = node.operation, list(node.arguments.args), node.arguments.kwargs
    elif hasattr(node, "call_args"):
        layer, args, kwargs = node.layer, list(node.call_args), node.call_kwargs
    else:
        layer, args, kwargs = node.outbound_layer, [node.input_tensors], node.arguments or {}
    # Keras 3 records the masks that it passes by itself, and the operations that compute them.
    implied = {id(None), *(id(mask_on(each)) for each in tf.nest.flatten([args, dict(kwargs)]))}
    given = {
        key: value
        for key, value in kwargs.items()
        if not (key.endswith("mask") and all(id(each) in implied for each in tf.nest.flatten(value)))
    }
    if type(layer).__name__ == "TensorFlowOpLayer":
        args = tf.nest.flatten(args)
        for index, constant in sorted(layer.constants.items()):
            args.insert(index, constant)
    return LayerCall(layer, args, given, tf.nest.flatten(node.output_tensors))


def layer_calls(model: Any) -> Iterator[LayerCall]:
    """Those that the outputs need, each after the calls that feed it."""
    wanted, calls = set(map(id, model.outputs)), []
    for _, nodes in sorted(model._nodes_by_depth.items()):
        for call in map(layer_call, reversed(nodes)):
            if type(call.layer).__name__ != "InputLayer" and not wanted.isdisjoint(map(id, call.outputs)):
                wanted.update(map(id, tf.nest.flatten([call.args, call.kwargs])))
                calls.append(call)
    yield from reversed(calls)


def tensor_shape(tensor: Any) -> List[Any]:
    return list(tensor.shape.as_list() if hasattr(tensor.shape, "as_list") else tensor.shape)


def tensor_dtype(tensor: Any) -> str:
    return str(getattr(tensor.dtype, "name", tensor.dtype))
