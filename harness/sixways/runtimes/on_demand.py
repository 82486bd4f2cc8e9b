"""Make a catalogue row for an id that names a release, such as `py-tf2.11` or `onnxruntime-1.20`."""

import re
from datetime import timedelta

import msgspec
from packaging.version import Version

from sixways.errors import BadInput
from sixways.folders import cache
from sixways.runtimes.catalogue import Runtime
from sixways.runtimes.locks import Unresolvable, Wanted, resolve_wheels
from sixways.storage import write_whole

_RELEASE = r"(\d+\.\d+(?:\.\d+)?)"
_PYTHONS = ("3.12", "3.11", "3.10", "3.9", "3.8", "3.7", "3.6", "3.13", "3.14")
# Long enough for a release's companions to appear, and short enough to leave out what later broke it.
_SETTLING = timedelta(days=14)

# The id's prefix, and the names that its package has had.
_PACKAGES = {
    "py-tf": ("tensorflow-cpu", "tensorflow"),
    "tflite-": ("tflite-runtime",),
    "litert-": ("ai-edge-litert",),
    "onnxruntime-": ("onnxruntime",),
}


def derive(id: str) -> Runtime | None:
    """None if the id has no known form. The row's `base` may need deriving too."""
    if named := re.fullmatch(rf"(c|go)-(tf{_RELEASE})", id):
        return Runtime(id=id, worker=named[1], base=f"py-{named[2]}")
    if named := re.fullmatch(rf"(py-tf{_RELEASE})-keras{_RELEASE}", id):
        overlay = (_pin("keras", named[3]),)
        return Runtime(id=id, writes=True, base=named[1], packages=overlay)
    if named := re.fullmatch(f"({'|'.join(_PACKAGES)}){_RELEASE}", id):
        kept = cache() / "locks" / f"{id}.row.json"
        if not kept.exists():
            write_whole(kept, msgspec.json.encode(_find_release(id, _PACKAGES[named[1]], named[2])))
        return msgspec.json.decode(kept.read_bytes(), type=Runtime)
    return None


def _pin(package: str, release: str) -> str:
    return f"{package}=={release}" + (".*" if release.count(".") == 1 else "")


def _find_release(id: str, packages: tuple[str, ...], release: str) -> Runtime:
    """The newest Python that the release has a wheel for, with dependencies of the release's own age."""
    for package in packages:
        for python in _PYTHONS:
            wanted = Wanted(platform="linux-64", python=python, packages=(_pin(package, release),), exact=True)
            try:
                [found] = resolve_wheels(wanted)
            except Unresolvable:
                continue
            if not found.get("wheels"):
                continue
            uploaded = found["wheels"][0].get("upload-time")
            tensorflow = package.startswith("tensorflow")
            return Runtime(
                id=id,
                writes=tensorflow and Version(release) >= Version("1.15"),
                python=python,
                packages=(f"{package}=={found['version']}",),
                before=(uploaded + _SETTLING).date().isoformat() if uploaded else None,
                macos=f"{packages[-1]}=={found['version']}",
            )
    raise BadInput(f"There is no runtime {id}: the package index has no Linux wheel of {packages[-1]} {release}.")
