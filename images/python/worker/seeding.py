"""The values of a weight, from the seed, its layer, its role and its shape."""

import zlib
from typing import Any, Tuple

import numpy as np

# Kept away from zero, and from the 1 that they start at.
SCALES = ("gamma", "moving_variance", "variance")


def seeded_weight(seed: int, name: str, shape: Tuple[int, ...]) -> Any:
    random = np.random.RandomState([seed, zlib.crc32(name.encode())])
    role = name.split("/")[-1]
    if role == "count":
        return np.full(shape, 100, "int64")
    size = random.uniform(0.25, 1.0, shape)
    sign = random.choice([-1.0, 1.0], shape)
    if role in SCALES:
        values = 1 + 0.5 * size * sign
    elif role.endswith("kernel"):
        summed = shape[:-2] if role == "depthwise_kernel" else shape[:-1]
        values = 1.5 * size * sign / np.sqrt(np.prod(summed))  # keeps the variance of its input
    elif role == "embeddings":
        values = size * sign
    else:
        values = 0.4 * size * sign
    return np.asarray(values, "float32")
