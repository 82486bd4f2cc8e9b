"""How much memory is left for workers."""

from contextlib import suppress
from pathlib import Path

import psutil

_GROUP = Path("/sys/fs/cgroup")
# In version 2 of control groups, and in 1: the folder, the file of the limit, and the line of what is held.
_LAYOUTS = ((".", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss"))


def available() -> int:
    """In a container the machine's figure is too large, and its own limit holds."""
    free = int(psutil.virtual_memory().available)
    for folder, limit, held in _LAYOUTS:
        with suppress(OSError, ValueError, KeyError):  # no such group, or its limit is "max"
            used = dict(map(str.split, (_GROUP / folder / "memory.stat").read_text("ascii").splitlines()))
            return min(free, int((_GROUP / folder / limit).read_text("ascii")) - int(used[held]))
    return free
