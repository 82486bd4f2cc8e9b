"""For `convert`: a user's Keras model in a form that another Keras can build anew."""

import json
from pathlib import Path
from typing import Any, List

import numpy as np

from worker.filling import read_variables
from worker.formats.arrays import write_arrays
from worker.models import keras_runner
from worker.portable.building import fill_rebuilt, rebuilt_layer
from worker.portable.dumping import Dumper, first_inputs
from worker.registry import Runner, loader, route


@route("portable", "dump", "portable", takes="keras")
def dump_portable(model: Any, specs: List[Any], path: str) -> None:
    dumper = Dumper(model)
    form = dumper.layer(model, "", first_inputs(model, specs))
    dump = {"keras": dumper.version, "compiled": getattr(model, "optimizer", None) is not None, "model": form}
    Path(path).mkdir()
    Path(path, "model.json").write_text(json.dumps(dump), "utf-8")
    arrays = read_variables({name: variable for name, (_, variable) in dumper.weights.items()})
    classes = {name: type(layer).__name__ for name, (layer, _) in dumper.weights.items()}
    write_arrays(arrays, classes, str(Path(path, "weights.npz")))


@loader("portable", "rebuild", binds="position")
def rebuild_portable(path: str) -> Runner:
    form = json.loads(Path(path, "model.json").read_text("utf-8"))["model"]
    model = rebuilt_layer(form)
    with np.load(str(Path(path, "weights.npz"))) as file:
        fill_rebuilt(form, model, dict(file))
    return keras_runner(model)
