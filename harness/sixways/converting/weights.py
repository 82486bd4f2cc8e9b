"""Weights for other frameworks: named arrays, and a JSON that gives their layout."""

import json
import shutil
from pathlib import Path

import numpy as np

from sixways.artifacts.graphs.bundle import read_bundle
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Blocked
from sixways.checking.arrays import Named, read_arrays, write_arrays
from sixways.checking.subject import stage
from sixways.converting.outcome import Converted
from sixways.converting.proof import prove
from sixways.converting.tensors import read_through
from sixways.converting.ways import Ways
from sixways.converting.workshop import Workshop
from sixways.errors import BadInput
from sixways.runtimes.catalogue import NEWEST
from sixways.runtimes.protocol import DTYPES, Loader


def keras_arrays(ways: Ways, out: Path) -> Converted:
    dumped = ways.dumped()
    cells = prove(ways.shop, dumped, [ways.home], ["rebuild"]).agreeing
    folder = ways.shop.folder()
    arrays = _saved(read_arrays(dumped.subject.path / "weights.npz"), folder, out)
    shutil.copyfile(dumped.subject.path / "weights.json", folder / "layout.json")
    error = cells[0].max_abs_error or 0
    return Converted(
        {out: folder / "arrays", out.with_suffix(".json"): folder / "layout.json"},
        "arrays",
        [f"Took {len(arrays)} arrays by layer and role. The JSON gives their axis and gate orders."],
        [f"A model built from them in {ways.home} agrees with the original: the largest difference is {error:.2g}."],
    )


def variables(shop: Workshop, model: Model, out: Path) -> Converted:
    """TensorFlow reads them, and what is saved must equal the bytes that the checkpoint's index points to."""
    path = stage(model, shop.fleet.pool.shared)
    prefix = path / "variables" / "variables" if path.is_dir() else path
    if not (bundle := read_bundle(prefix)) or not bundle.variables:
        raise Blocked("It has no checkpoint with variables. A frozen graph keeps its weights as constants.")
    numbers = [each.name for each in bundle.variables if each.dtype in DTYPES and each.dtype != "string"]
    if odd := [each for each in bundle.variables if each.dtype not in (*DTYPES, "variant")]:
        raise Blocked(f"NumPy has no dtype {odd[0].dtype}, which {odd[0].name} has.")
    folder = shop.folder()
    arrays = _saved(read_through(shop, NEWEST, Loader("variables", "load_checkpoint"), prefix, numbers), folder, out)
    sliced = [name for name in numbers if name not in bundle.places and arrays[name].size]
    for name, (shard, offset, size) in bundle.places.items():
        if name in arrays and arrays[name].tobytes() != np.fromfile(shard, "uint8", size, offset=offset).tobytes():
            raise Blocked(f"TensorFlow reads other bytes for {name} than the checkpoint's index points to.")
    layout = {name: {"shape": array.shape, "dtype": array.dtype.name} for name, array in arrays.items()}
    (folder / "layout.json").write_text(json.dumps(layout, indent=1), "utf-8")
    left = [each.name for each in bundle.variables if each.name not in numbers]
    return Converted(
        {out: folder / "arrays", out.with_suffix(".json"): folder / "layout.json"},
        "arrays",
        [f"Took {len(arrays)} variables by name. A checkpoint does not say their layers or axes."]
        + [f"Left out what is no array of numbers: {', '.join(left)}."] * bool(left),
        ["Each equals the checkpoint's own bytes."]
        + [f"But {', '.join(sliced)} was saved in slices, and is as TensorFlow joins them."] * bool(sliced),
    )


def _saved(arrays: Named, folder: Path, out: Path) -> Named:
    """What the written file gives back."""
    if out.suffix == ".npy":
        raise BadInput("A model has several arrays, so -o must end in .npz or .safetensors.")
    if out.suffix == ".npz":
        write_arrays(folder / "arrays", arrays)
        again = read_arrays(folder / "arrays")
    else:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file, save_file

        try:
            save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, folder / "arrays")
        except (SafetensorError, ValueError) as error:
            raise Blocked(f"safetensors cannot hold these arrays, and .npz can: {error}.") from error
        again = load_file(folder / "arrays")
    if changed := [name for name in arrays if again[name].tobytes() != arrays[name].tobytes()]:
        raise Blocked(f"{changed[0]} does not come back from the file as it went in.")
    return again
