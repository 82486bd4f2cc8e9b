"""Whether a runtime can build a case, from what its worker declares."""

from packaging.specifiers import SpecifierSet

from sixways.cases.features import setting
from sixways.cases.layers import KINDS, MODELS
from sixways.cases.model import Case, walk
from sixways.runtimes.protocol import Hello, release


def lacking(hello: Hello, case: Case) -> str | None:
    """The first thing in the case that this runtime does not have."""
    for layer in walk(case.layers):
        if layer.class_name in MODELS:
            continue
        if layer.class_name not in hello.layers:
            return f"the layer {layer.class_name}"
        for argument, value in layer.config.items():
            if argument not in hello.layers[layer.class_name]:
                return f"the argument `{argument}` of {layer.class_name}"
            if argument.endswith("activation") and isinstance(value, str) and value not in hello.activations:
                return f"the activation {value}"
            if value not in hello.allowed.get(layer.class_name, {}).get(argument, [value]):
                return f"{setting(argument, value)} in {layer.class_name}"
        if "keras" not in hello.versions or layer.class_name not in KINDS:
            continue
        settings = {setting(*pair) for each in (layer, *layer.layers) for pair in each.config.items()}
        for needed, versions in KINDS[layer.class_name].needs.items():
            if needed in settings and release(hello.versions["keras"]) not in SpecifierSet(versions):
                return f"{needed} in {layer.class_name}"
    return None
