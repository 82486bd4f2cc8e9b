"""Stands in for training: saves two models, and what the Go service loads. Run it on TensorFlow 2.15."""

from own_layers import Gain
from tensorflow import keras

layers = keras.layers

ranker = keras.Sequential([keras.Input((8,), name="features"), Gain(), layers.Dense(1, name="score")])
ranker.save("models/ranker.h5")
ranker.save("serving/ranker")

tagger = keras.Sequential([keras.Input((5, 3), name="steps"), layers.GRU(4), layers.Dense(2, "hard_sigmoid")])
tagger.save("models/tagger.h5")
