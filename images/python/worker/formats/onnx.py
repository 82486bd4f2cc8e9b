"""ONNX, the way out of TensorFlow."""

from typing import Any, List

from worker.graphs import Frozen
from worker.models import one_or_list
from worker.registry import Runner, loader, route


@route("onnx", "tf2onnx.from_keras", "model.onnx", needs="tf2onnx tensorflow>=2", process="tf2onnx")
def convert_with_tf2onnx(model: Any, specs: List[Any], path: str) -> None:
    import tf2onnx

    tf2onnx.convert.from_keras(model, input_signature=specs, output_path=path)


@route("onnx", "model.export", "model.onnx", needs="tf2onnx keras>=3.8", process="tf2onnx")
def export_onnx(model: Any, specs: List[Any], path: str) -> None:
    model.export(path, format="onnx", input_signature=[one_or_list(specs)])


@route("onnx", "tf2onnx.from_graph_def", "model.onnx", needs="tf2onnx tensorflow>=2", process="tf2onnx", takes="graph")
def convert_frozen(frozen: Frozen, path: str) -> None:
    import tf2onnx

    starts, ends = frozen.names["inputs"], frozen.names["outputs"]
    tf2onnx.convert.from_graph_def(frozen.graph_def, input_names=starts, output_names=ends, output_path=path)


@loader("onnx", "InferenceSession", needs="onnxruntime")
def load_onnx(path: str) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs, outputs = [each.name for each in session.get_inputs()], [each.name for each in session.get_outputs()]
    return Runner(inputs, outputs, lambda arrays: session.run(outputs, dict(zip(inputs, arrays))))
