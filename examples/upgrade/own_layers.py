"""The team's custom layer."""

from typing import Any

from tensorflow import keras


class Gain(keras.layers.Layer):
    """Multiplies each feature by a learned factor."""

    def build(self, shape: Any) -> None:
        self.gain = self.add_weight(name="gain", shape=(shape[-1],), initializer="random_normal")

    def call(self, features: Any) -> Any:
        return features * self.gain
