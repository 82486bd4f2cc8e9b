"""Write the smoke-test models, y = 2x + 1. Run it in this folder with the Python of `py-tf1.15`."""

from pathlib import Path

import tensorflow as tf
import tf2onnx

with tf.compat.v1.Session() as session:
    x = tf.compat.v1.placeholder(tf.float32, [1, 3], name="x")
    y = tf.add(x * 2, 1, name="y")
    Path("affine.pb").write_bytes(session.graph_def.SerializeToString())
    Path("affine.tflite").write_bytes(tf.lite.TFLiteConverter.from_session(session, [x], [y]).convert())
    graph_def = session.graph_def

tf2onnx.convert.from_graph_def(graph_def, input_names=["x:0"], output_names=["y:0"], output_path="affine.onnx")
