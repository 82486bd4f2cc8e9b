"""Keras files written without Keras."""

import json
import zipfile

import h5py


def layer(kind, name="layer", /, inbound=(), **config):
    nodes = [[[source, 0, 0, {}] for source in inbound]] if inbound else []
    return {"class_name": kind, "name": name, "config": {"name": name, **config}, "inbound_nodes": nodes}


def sequential(*layers, **config):
    return {"class_name": "Sequential", "config": {"name": "chain", "layers": list(layers), **config}}


DENSE = sequential(layer("Dense", "dense", batch_input_shape=[None, 4], dtype="float32", activation="relu"))


def write_h5(path, config=None):
    with h5py.File(path, "w") as file:
        file.attrs["keras_version"] = "2.4.0"
        group = file.create_group("model_weights") if config else file
        group.attrs["layer_names"] = [b"dense"]
        group["dense/kernel"] = [[1.0]] * 4
        if config:
            file.attrs["model_config"] = json.dumps(config)
    return path


def write_zip(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path
