"""What in a Keras config would run code or touch files when it is loaded."""

import builtins
import re
from collections.abc import Iterator

from sixways.artifacts.keras.tree import MODELS, Item, function_name, stock

_KERAS = re.compile(r"(?:tensorflow\.(?:python\.)?keras|tf_keras|keras)(?:\.(.+))?")
_ADD_ONS = {"keras_cv", "keras_hub", "keras_nlp", "keras_rs"}  # which Keras itself trusts
_FUNCTION_HOMES = re.compile(r"activations|losses|metrics|ops(\.(nn|numpy|linalg|image))?")
_CLASS_HOMES = re.compile(
    r"(src\.)?(legacy\.)?(activations|constraints|dtype_policies|engine|experimental|feature_column|initializers|layers"
    r"|losses|metrics|mixed_precision|models|ops|optimizers|quantizers|random|regularizers|trainers)(\..+)?"
)
_TF_FUNCTIONS = re.compile(
    r"(compat\.v[12]\.)?((__operators__|bitwise|dtypes|experimental\.numpy|image|keras\.(activations|backend|losses"
    r"|metrics)|linalg|math|nn|quantization|ragged|random|sets|signal|sparse|spectral|strings)\.[\w.]+"
    r"|debugging\.(assert_\w+|check_numerics)|io\.(decode|encode|parse)_\w+|[a-z]\w*)"
)
_TF_REACHING = re.compile(r"(^|[._])(func|function|files?|load|import|print|fn|eval)($|_)")
_CLASSES = {
    "__lambda__": "It holds a Python function as bytecode, which runs when the model is loaded.",
    "TorchModuleWrapper": "A TorchModuleWrapper layer holds a pickle, which runs code when it is loaded.",
    "TFSMLayer": "A TFSMLayer loads and runs a SavedModel from another path.",
}


def in_keras(module: object) -> bool:
    return isinstance(module, str) and bool(_KERAS.fullmatch(module))


def hazards(item: Item) -> Iterator[str]:
    if item.name in _CLASSES:
        yield _CLASSES[item.name]
    yield from _imports(item)
    layer = f"The {item.name} layer {item.config.get('name', '')}".rstrip()
    for key in ("function", "output_shape", "mask", "mode", "output_mask"):
        value, kind = item.config.get(key), item.config.get(f"{key}_type")
        code = item.name == "Lambda" and key == "function"
        if kind == "lambda" or (code and isinstance(value, list)):
            yield f"{layer} holds Python bytecode, which runs when the model is loaded."
        elif (kind == "function" or code) and isinstance(value, str):
            yield f"{layer} calls the Python function {value}, which the file chooses by name."
    for key in ("vocabulary", "vocabulary_file", "ckpt_to_load_from"):
        if isinstance(path := item.config.get(key), str):
            yield f"{layer} reads the file {path}."
    if called := _reaching_call(item):
        yield f"{layer} calls {called}, which may touch files or run Python."


def _imports(item: Item) -> Iterator[str]:
    """Before 3.9, Keras imports any module that a config names, and calls what it finds there."""
    module = item.whole.get("module")
    if not module:
        return
    name = function_name(item.whole)
    if item.name == "__typespec__":
        name = str(item.whole.get("spec_name"))
        if str(module).startswith("tensorflow.python.") and name.endswith("Spec"):
            return
    # Keras falls back on the registered name.
    other = item.whole.get("registered_name")
    names = [name, other] if isinstance(other, str) and other.isidentifier() and other != "function" else [name]
    for name in names:
        if not _harmless(str(module), name):
            if in_keras(module):
                yield f"It names {module}.{name}, a part of Keras that is no layer, and which loading may call."
            else:
                yield f"It names {module}.{name}, outside Keras, which an old Keras would import and call."


def _harmless(module: str, name: str) -> bool:
    if module == "builtins":  # as Keras labels every function of the user's own
        return not hasattr(builtins, name)
    if module.partition(".")[0] in _ADD_ONS:
        return name[:1].isupper() or ">" in name
    if not (match := _KERAS.fullmatch(module)):
        return False
    home = match[1] or ""
    if name in stock() or name in MODELS or name == "FeatureSpace":
        return not home or "utils" not in home.split(".") or name[:1].isupper()
    if name[:1].isupper():
        return bool(_CLASS_HOMES.fullmatch(home)) or (not home and name.endswith("Policy"))
    return bool(_FUNCTION_HOMES.fullmatch(home)) and name != "get" and "serialize" not in name


def _reaching_call(item: Item) -> str:
    """The TensorFlow function or op that a layer wraps, unless it only computes."""
    config = item.config
    if item.name in ("TFOpLambda", "SlicingOpLambda"):
        name = str(config.get("function"))
        if "raw_ops." in name:
            safe = not _reaches(name.rpartition(".")[2])
        else:
            safe = bool(_TF_FUNCTIONS.fullmatch(name)) and not _TF_REACHING.search(name)
        return "" if safe else f"tf.{name}"
    if item.name == "TensorFlowOpLayer":
        node = config.get("node_def")
        if not isinstance(node, dict):
            return "an op in a form that cannot be screened"
        return f"the op {node['op']}" if _reaches(str(node.get("op"))) else ""
    if item.name == "ClassMethod" and config.get("cls_symbol") not in ("RaggedTensor", "SparseTensor"):
        return f"tf.{config.get('cls_symbol')}.{config.get('method_name')}"
    if item.name in ("InstanceMethod", "InstanceProperty") and str(config.get("attr_name")).startswith("_"):
        return str(config["attr_name"])
    return ""


def _reaches(op: str) -> bool:
    from sixways.artifacts.reaching import reaches_out

    return reaches_out(op)
