"""Way 6: TFLite."""

from pathlib import Path
from typing import Any, List

from worker.graphs import trace
from worker.libraries import VERSIONS, tf
from worker.registry import ANY, Runner, loader, route

INTERPRETER = "tensorflow>=1.15|ai_edge_litert|tflite_runtime"


@route("tflite", "from_keras_model", "model.tflite", needs="tensorflow>=2")
@route("tflite", "from_session", "model.tflite", needs="keras tensorflow<2", takes="case")
@route("tflite", "from_saved_model", "model.tflite", needs="tensorflow>=2", takes="graph")
def convert(converter: Any, path: str) -> None:
    Path(path).write_bytes(converter.convert())


@route("tflite", "from_saved_model(tf.saved_model.save)", "model.tflite", needs="tensorflow>=2")
def convert_saved_object(model: Any, path: str) -> None:
    tf.saved_model.save(model, path + ".saved")
    Path(path).write_bytes(tf.lite.TFLiteConverter.from_saved_model(path + ".saved").convert())


@route("tflite", "from_saved_model(model.export)", "model.tflite", needs="keras>=2.13")
def convert_archive(model: Any, path: str) -> None:
    model.export(path + ".saved")
    converter = tf.lite.TFLiteConverter.from_saved_model(path + ".saved", signature_keys=["serving_default"])
    Path(path).write_bytes(converter.convert())


@route("tflite", "from_concrete_functions", "model.tflite", needs="tensorflow>=2")
def convert_function(model: Any, specs: List[Any], path: str) -> None:
    Path(path).write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([trace(model, specs)]).convert())


@route("tflite", "select TF ops", "model.tflite", takes=ANY)
def convert_with_tf_ops(converter: Any, path: str) -> None:
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    Path(path).write_bytes(converter.convert())


@route("tflite", "float16", "model.tflite", precision="float16", takes=ANY)
def convert_to_float16(converter: Any, path: str) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    Path(path).write_bytes(converter.convert())


@route("tflite", "dynamic range", "model.tflite", precision="int8-weights", takes=ANY)
def convert_to_dynamic_range(converter: Any, path: str) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    Path(path).write_bytes(converter.convert())


@route("tflite", "int8", "model.tflite", needs="tensorflow>=2.7", precision="int8", takes=ANY)
def convert_to_int8(converter: Any, specs: List[Any], samples: List[List[Any]], path: str) -> None:
    # Calibrated on the calls themselves, so that no value is clipped. Several inputs go by name.
    named = [{spec.name: array for spec, array in zip(specs, arrays)} for arrays in samples]
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(named if len(specs) > 1 else samples)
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


@loader("tflite", "by name", needs=INTERPRETER)
def interpret_by_name(path: str, signature: str) -> Runner:
    """Through the signature, or by tensor name where the file or the interpreter is older than signatures."""
    interpreter = open_interpreter(path)
    signatures = interpreter.get_signature_list() if hasattr(interpreter, "get_signature_list") else {}
    if not signatures:
        return tensor_runner(interpreter)
    key = signature if signature in signatures else min(signatures)
    inputs, outputs = signatures[key]["inputs"], signatures[key]["outputs"]
    runner = interpreter.get_signature_runner(key)

    def call(arrays: List[Any]) -> List[Any]:
        results = runner(**dict(zip(inputs, arrays)))
        return [results[name] for name in outputs]

    return Runner(inputs, outputs, call)


@loader("tflite", "by position", needs=INTERPRETER, binds="position")
def interpret_by_position(path: str) -> Runner:
    return tensor_runner(open_interpreter(path))
