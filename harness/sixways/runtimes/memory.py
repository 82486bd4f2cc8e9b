"""How much memory is left for workers."""

from contextlib import suppress
from pathlib import Path

import psutil

_GROUP = Path("/sys/fs/cgroup")


def available() -> int:
    """In a container the machine's figure is too large, and its own limit holds."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError, KeyError):  # no such group, or its limit is "max"
        used = dict(map(str.split, (_GROUP / "memory.stat").read_text("ascii").splitlines()))
        return min(free, int((_GROUP / "memory.max").read_text("ascii")) - int(used["anon"]))
    return free
