"""Print the names that this Python's Keras ships. `stock.txt` is their union over the catalogue's runtimes:

for python in ~/.cache/sixways/environments/py-*/bin/python; do $python -I list_stock.py; done | sort -u > stock.txt
"""

import importlib
import inspect
import re
from contextlib import suppress

_MODULES = "layers layers.experimental layers.experimental.preprocessing experimental activations initializers"
_MODULES += " regularizers constraints losses metrics dtype_policies mixed_precision quantizers"
_UTILITY = re.compile(r"^(_|get$|set_|enable_|disable_|terminate_)|serialize|saved_model")


def main() -> None:
    for root in ("tensorflow.keras", "tensorflow.compat.v1.keras", "tf_keras"):
        for name in _MODULES.split():
            with suppress(ImportError, AttributeError):
                package, *parts = f"{root}.{name}".split(".")
                module = importlib.import_module(package)
                for part in parts:
                    module = getattr(module, part)
                for member, value in inspect.getmembers(module, callable):
                    if not _UTILITY.search(member):
                        print(member, getattr(value, "__name__", member), sep="\n")


if __name__ == "__main__":
    main()
