"""The Python worker, saying what it runs on."""

import platform
import runpy
from pathlib import Path

from worker.libraries import VERSIONS

if __name__ == "__main__":
    VERSIONS.update(machine=platform.machine(), qemu=Path(__file__).with_name("qemu-version").read_text("utf-8"))
    runpy.run_module("main", run_name="__main__")
