"""Drawn cases build in real Keras, are revealing, and mean the same in every writer."""

from itertools import islice

import numpy as np
import pytest
from sixways._images.python.worker.seeding import seeded_weight

from sixways.cases.drawing import draw_cases
from sixways.cases.model import output_names
from sixways.cases.support import lacking
from sixways.matrix.cells import Bench
from sixways.matrix.compare import compare
from sixways.matrix.steps import Reference
from support.running import case, layer

WRITERS = ["py-tf1.15", "py-tf2.15", "py-tf2.22"]
GATES = {"units": 3, "recurrent_activation": "sigmoid"}
NORMS = layer("Sequential", layer("BatchNormalization"), layer("LayerNormalization"))

SAME_EVERYWHERE = [
    case((4,), layer("Dense", units=3, activation="selu"), layer("BatchNormalization"), layer("PReLU")),
    case((4,), layer("Normalization"), structure="sequential"),
    case((5, 6, 3), layer("Conv2D", filters=4, kernel_size=2), layer("DepthwiseConv2D", kernel_size=2)),
    case(
        (5, 6, 3),
        layer("SeparableConv2D", filters=2, kernel_size=2),
        layer("Conv2DTranspose", filters=3, kernel_size=2),
    ),
    case((5, 3), layer("LSTM", **GATES, return_state=True)),
    case((5, 3), layer("Masking"), layer("GRU", **GATES, reset_after=True), structure="deferred"),
    case((5, 3), layer("Bidirectional", layer("SimpleRNN", units=3))),
    case((5, 3), layer("SimpleRNN", units=3, stateful=True), batch=2),
    case((5, 3), layer("TimeDistributed", NORMS)),
    case((4,), layer("Functional", layer("Dense", units=4), layer("Dense", units=3))),
]


def references(pool, subject):
    writers = [id for id in WRITERS if not lacking(pool.greet(id), subject)]
    return [Bench(pool).reference(subject, writer) for writer in writers]


@pytest.mark.parametrize("subject", SAME_EVERYWHERE, ids=lambda each: each.layers[-1].class_name)
def test_writers_agree_on_the_reference(pool, subject):
    first, *others = references(pool, subject)
    assert others
    tolerances = [scale.tolerance("float32") for scale in first.scales]
    for other in others:
        for expected, actual in zip(first.outputs, other.outputs, strict=True):
            assert compare(expected, actual, tolerances).problem == ""


@pytest.mark.slow
def test_drawn_cases_build_and_reveal(pool):
    for subject in islice(draw_cases(5), 45):
        made = references(pool, subject)
        usable = [each for each in made if isinstance(each, Reference)]
        # TensorFlow's CPU kernels refuse some valid layouts and dilations, in some versions.
        assert all(
            "CPU" in each.message or "NHWC" in each.message for each in made if not isinstance(each, Reference)
        ), made
        for reference in usable:
            assert reference.weights
            assert len(reference.scales) == len(output_names(subject.layers))


def test_no_weight_keeps_its_initial_value():
    for role, initial in {"bias": 0, "beta": 0, "moving_mean": 0, "gamma": 1, "moving_variance": 1}.items():
        assert np.abs(seeded_weight(0, f"l00/{role}", (1000,)) - initial).min() > 0.09
    assert seeded_weight(0, "l00/moving_variance", (1000,)).min() > 0


def test_weights_differ_by_seed_layer_and_role():
    names = [(0, "l00/kernel"), (1, "l00/kernel"), (0, "l01/kernel"), (0, "l00/recurrent_kernel")]
    assert len({seeded_weight(seed, name, (3, 3)).tobytes() for seed, name in names}) == len(names)
