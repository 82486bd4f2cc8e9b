"""Write the smoke-test models, y = 2x + 1. Run it in this folder with the Python of `py-tf1.15`."""

import json
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf2onnx

with tf.compat.v1.Session() as session:
    x = tf.compat.v1.placeholder(tf.float32, [1, 3], name="x")
    y = tf.add(x * 2, 1, name="y")
    Path("affine.pb").write_bytes(session.graph_def.SerializeToString())
    Path("affine.tflite").write_bytes(tf.lite.TFLiteConverter.from_session(session, [x], [y]).convert())
    graph_def = session.graph_def
    tf.compat.v1.saved_model.simple_save(session, "affine", {"x": x}, {"y": y})

tf2onnx.convert.from_graph_def(graph_def, input_names=["x:0"], output_names=["y:0"], output_path="affine.onnx")

arrays = {"kernel": (2 * np.eye(3), ["in", "out"]), "bias": (np.ones(3), ["out"])}
np.savez("affine.npz", **{"l00/" + role: array.astype("float32") for role, (array, _) in arrays.items()})
layout = {
    "l00/" + role: {
        "layer": "l00",
        "class_name": "Dense",
        "role": role,
        "shape": array.shape,
        "axes": axes,
        "gates": None,
    }
    for role, (array, axes) in arrays.items()
}
Path("affine.json").write_text(json.dumps(layout) + "\n")
