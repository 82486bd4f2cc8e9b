"""Models as users make them. It runs in py-tf2.15, and saves them in the working folder."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

keras, layers = tf.keras, tf.keras.layers
keras.utils.set_random_seed(0)


def dense(activation="tanh"):
    return keras.Sequential([keras.Input((4,), name="x"), layers.Dense(64, activation), layers.Dense(32, name="y")])


def save_function(path, function, *specs, **held):
    module = tf.Module()
    module.held = held
    tf.saved_model.save(module, path, tf.function(function).get_concrete_function(*specs))


def save_tflite(path, model, quantized=False):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if quantized:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([np.random.uniform(-1, 1, (1, 4)).astype("f")] for _ in range(200))
        converter.inference_input_type = converter.inference_output_type = tf.int8
    Path(path).write_bytes(converter.convert())


model = dense()
model.save("dense.h5")
model.save("dense")
save_tflite("dense.tflite", model)
save_tflite("dense-int8.tflite", model, quantized=True)
frozen = convert_variables_to_constants_v2(tf.function(model).get_concrete_function(tf.TensorSpec([None, 4], name="x")))
tf.io.write_graph(frozen.graph, ".", "dense.pb", as_text=False)
dense().save("retrained.h5")
dense("hard_sigmoid").save("hard-sigmoid.h5")
keras.Sequential([keras.Input((2,)), layers.Lambda(lambda x: x * 2)]).save("lambda.h5")

tokens, extra = keras.Input((None,), dtype="int32", name="tokens"), keras.Input((3,), name="extra")
pooled = layers.GlobalAveragePooling1D()(layers.Embedding(4, 3)(tokens))
outputs = {"sum": layers.Add()([pooled, extra]), "product": layers.Multiply()([pooled, extra])}
keras.Model({"tokens": tokens, "extra": extra}, outputs).save("dicts.h5")

keras.Sequential([keras.Input((3, 2)), layers.LSTM(4)]).save("lstm.h5")
with_loss = dense()
with_loss.compile("sgd", lambda wanted, given: (wanted - given) ** 2)
with_loss.save("own-loss.h5")

table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(list("abcdefgh"), tf.range(8)), -1)
save_function("words", lambda word: {"id": table.lookup(word)}, tf.TensorSpec([None], tf.string), table=table)
total = tf.Variable(0.0)
save_function("total", lambda x: {"total": total.assign_add(x)}, tf.TensorSpec([]), total=total)
save_function("noisy", lambda x: {"noisy": tf.nn.dropout(x, 0.5), "plain": 2 * x}, tf.TensorSpec([None, 40]))
save_function("dead", lambda x: {"y": tf.nn.relu(x - 9)}, tf.TensorSpec([None, 2]))
save_function("log", lambda x: {"y": tf.math.log(x)}, tf.TensorSpec([None, 20]))
save_function("wide", lambda x: {"y": tf.nn.max_pool2d(x, 40, 1, "VALID")[0, 20]}, tf.TensorSpec([1, None, None, 1]))
save_function("picky", lambda x: {"y": tf.reshape(x, [7, 11])}, tf.TensorSpec([None]))
save_function("special", lambda x: {"y": tf.math.special.dawsn(x)}, tf.TensorSpec([None, 2]))
save_function("image", lambda x: {"y": tf.io.decode_jpeg(x, 3)}, tf.TensorSpec([], tf.string))
