"""Way 6: TFLite."""

from pathlib import Path
from typing import Any, List

from worker.graphs import SessionModel
from worker.libraries import VERSIONS, tf, v1
from worker.registry import Runner, loader, route


@route("tflite", "from_keras_model", "model.tflite", needs="tensorflow>=2")
def convert_keras(model: Any, path: str) -> None:
    Path(path).write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())


@route("tflite", "from_session", "model.tflite", needs="keras tensorflow<2")
def convert_session(graph: SessionModel, path: str) -> None:
    converter = v1.lite.TFLiteConverter.from_session(graph.session, graph.inputs, graph.outputs)
    Path(path).write_bytes(converter.convert())


def open_interpreter(path: str) -> Any:
    if "ai_edge_litert" in VERSIONS:
        from ai_edge_litert.interpreter import Interpreter
    elif "tflite_runtime" in VERSIONS:
        from tflite_runtime.interpreter import Interpreter
    else:
        Interpreter = tf.lite.Interpreter
    interpreter = Interpreter(model_path=path)
    interpreter.allocate_tensors()
    return interpreter


def tensor_runner(interpreter: Any) -> Runner:
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def call(arrays: List[Any]) -> List[Any]:
        shapes = [tuple(each["shape"]) for each in interpreter.get_input_details()]
        if shapes != [array.shape for array in arrays]:
            for each, array in zip(inputs, arrays):
                interpreter.resize_tensor_input(each["index"], array.shape)
            interpreter.allocate_tensors()
        for each, array in zip(inputs, arrays):
            interpreter.set_tensor(each["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(each["index"]) for each in outputs]

    return Runner([each["name"] for each in inputs], [each["name"] for each in outputs], call)


@loader("tflite", "by name", needs="tensorflow>=1.15|ai_edge_litert|tflite_runtime")
def interpret_by_name(path: str) -> Runner:
    """Through the signature, or by tensor name where the file or the interpreter is older than signatures."""
    interpreter = open_interpreter(path)
    signatures = interpreter.get_signature_list() if hasattr(interpreter, "get_signature_list") else {}
    if not signatures:
        return tensor_runner(interpreter)
    key = "serving_default" if "serving_default" in signatures else min(signatures)
    inputs, outputs = signatures[key]["inputs"], signatures[key]["outputs"]
    runner = interpreter.get_signature_runner(key)

    def call(arrays: List[Any]) -> List[Any]:
        results = runner(**dict(zip(inputs, arrays)))
        return [results[name] for name in outputs]

    return Runner(inputs, outputs, call)
