"""What a run against the clock cares for before it has any result: which formats, and which runtimes."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import product

from sixways.matrix.plan import Read
from sixways.matrix.profiles import FAVOURED, KERAS_OVERLAYS
from sixways.runtimes.protocol import KERAS_LOADERS, Hello, Route

# Parts of the time. A format with its own code for each op or layer needs more than one that stores a graph as it is.
_SHARES = {
    "tflite": 36,
    "keras-h5": 19,
    "keras-weights": 9,
    "keras-zip": 9,
    "savedmodel": 8,
    "onnx": 7,
    "graphdef": 4,
    "checkpoint": 3,
}
_OTHER_SHARE = 1.5
_ASIDE = 0.3  # the weight of each runtime in a cell that is not among the favoured
_TWIN = 0.05  # of a writer or reader that another stands for
_BENEATH = {"python", "numpy", "protobuf", "h5py"}  # they break a runtime as a whole, seldom one kind of model


def share(format: str) -> float:
    return _SHARES.get(format, _OTHER_SHARE)


class Weights:
    """How much a cell counts, whatever its case."""

    def __init__(self, writers: Mapping[str, Hello], readers: Mapping[str, Hello]) -> None:
        self._twins: set[tuple[str, bool] | Read] = set()  # a writer's, in Keras's own formats or in the others
        first: dict[object, str | Read] = {}
        for (writer, hello), keras in product(writers.items(), (False, True)):
            if first.setdefault((keras, _code(hello, keras)), writer) != writer:
                self._twins.add((writer, keras))
        for reader, hello in readers.items():
            for loader in hello.loaders:
                keras = loader.rebuilds or (loader.name in KERAS_LOADERS and loader.name != "tf_keras")
                read = Read(reader, loader)
                if first.setdefault((loader, _code(hello, keras)), read) != read:
                    self._twins.add(read)

    def __call__(self, writer: str, route: Route, read: Read) -> float:
        keras = route.format.startswith("keras-")
        favoured = (*FAVOURED, KERAS_OVERLAYS) if keras else FAVOURED
        aside = sum(not any(fnmatchcase(id, glob) for glob in favoured) for id in {writer, read.reader})
        return _ASIDE**aside * (_TWIN if (writer, keras) in self._twins or read in self._twins else 1)


def _code(hello: Hello, with_keras: bool) -> frozenset[tuple[str, str]]:
    unused = _BENEATH if with_keras else {*_BENEATH, "keras"}
    return frozenset((name, version) for name, version in hello.versions.items() if name not in unused)
