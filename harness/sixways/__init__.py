"""Where does a TensorFlow model file load, and does it give the same numbers?"""

from importlib import import_module
from typing import TYPE_CHECKING

from sixways.errors import BadInput, BrokenRuntime, SixwaysError

if TYPE_CHECKING:
    from sixways.api import CheckResult, check

__all__ = ["BadInput", "BrokenRuntime", "CheckResult", "SixwaysError", "check"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """On first use, so that every command starts without NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'sixways' has no attribute {name!r}")
        return getattr(import_module("sixways.api"), name)
