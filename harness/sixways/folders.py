"""Where the shipped data and the user's cache are."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

CASES = Path(str(files("sixways._cases")))
IMAGES = Path(str(files("sixways._images")))


def cache() -> Path:
    return Path(os.environ.get("SIXWAYS_CACHE") or user_cache_path("sixways")).expanduser().resolve()
