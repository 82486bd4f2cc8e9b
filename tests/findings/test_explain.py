import re

import pytest

from sixways.findings.causes import known_causes
from support.results import cell, run

NO_OP = "'tf.{}' op is neither a custom op nor a flex op on {}."


def test_every_known_cause_can_word_its_title():
    for cause in known_causes().values():
        words = {name.rstrip("0123456789"): "x" for name in re.compile(cause.pattern).groupindex}
        assert "{" not in cause.title.format_map(words)


def test_cells_group_by_cause_across_readers_and_machines():
    results = run(
        cell("py-tf2.22", "py-tf2.8", "load-error", "NotFoundError: " + NO_OP.format("A", "one")),
        cell("py-tf2.15", "py-tf1.15", "load-error", NO_OP.format("A", "another")),
        cell("py-tf2.22", "py-tf1.15", "load-error", NO_OP.format("B", "one")),
    )
    assert {id: each.cells for id, each in results.findings.items()} == {"no-builtin-op.A": 2, "no-builtin-op.B": 1}


def test_an_unknown_failure_groups_without_its_paths_names_and_numbers():
    def finding(message):
        return cell("py-tf2.15", "py-tf2.22", "run-error", message).finding

    one = finding("ValueError: Node 3 of model/l00/kernel has shape (1, 5) in <folder>/a, not {'a': 1e-3}")
    assert one == finding("Node 17 of model/l02l01/bias has shape (None, 2, 3) in <folder>/b, not {'b': 2}")
    assert one != finding("Node 3 of model/l00/kernel has no kernel")
    assert finding("Conv2D failed") != finding("Conv3D failed")


def test_a_cause_of_wrong_numbers_is_named_only_where_it_can_be_the_cause():
    def finding(writer, reader, way):
        said = "The first layer that diverges is l00: Dense(units=3, activation='hard_sigmoid')."
        return cell(writer, reader, "mismatch", "Output 0 differs.", way, diagnosis=said).finding

    assert finding("py-tf2.15", "py-tf2.22", "keras-h5/model.save/load_model") == "hard-sigmoid"
    assert finding("py-tf2.15", "py-tf2.22", "keras-h5/model.save/tf_keras") != "hard-sigmoid"
    assert finding("py-tf2.8", "py-tf2.15", "keras-h5/model.save/load_model") != "hard-sigmoid"
    assert finding("py-tf2.15", "py-tf2.22", "tflite/from_keras_model/by name") != "hard-sigmoid"


@pytest.mark.parametrize(
    ("writer", "reader", "way", "promised"),
    [
        ("py-tf1.15", "py-tf2.22", "savedmodel/model.save/Session", True),
        ("py-tf2.22", "py-tf2.15", "savedmodel/model.export/Session", False),
        ("py-tf2.15", "py-tf2.22", "savedmodel/model.save/load_model", False),
        ("py-tf2.15", "py-tf2.22", "keras-h5/model.save/load_model", False),
        ("py-tf2.8", "py-tf2.15", "checkpoint/tf.train.Checkpoint/tf.train.Checkpoint", False),
        ("py-tf2.22", "litert", "tflite/from_keras_model/by name", True),
        ("py-tf2.22", "py-tf2.8", "tflite/from_keras_model/by name", False),
    ],
)
def test_a_finding_is_judged_by_what_tensorflow_promises(writer, reader, way, promised):
    [finding] = run(cell(writer, reader, "load-error", "no", way)).findings.values()
    assert finding.promised == promised


def test_wrong_numbers_rank_first_and_broken_promises_next():
    results = run(
        *[cell("py-tf2.22", "py-tf2.8", "load-error", "common")] * 3,
        *[cell("py-tf2.8", "py-tf2.22", "load-error", "promised")] * 2,
        cell("py-tf2.22", "py-tf2.15", "mismatch", "Output 0 differs."),
    )
    assert [each.rank for each in results.findings.values()] == ["wrong-numbers", "broken-promise", "not-promised"]


def test_a_finding_says_where_it_starts():
    message = NO_OP.format("A", "one")
    results = run(
        cell("py-tf2.8", "py-tf2.8"),
        *(cell("py-tf2.15", reader, "load-error", message) for reader in ("py-tf2.8", "py-tf1.15")),
        *(cell("py-tf2.15", reader) for reader in ("py-tf2.22", "py-tf2.15")),
        cell("py-tf2.8", "py-tf1.15"),
    )
    assert results.findings["no-builtin-op.A"].boundaries == [
        "Written by py-tf2.15, reading fails in py-tf2.8 and works from py-tf2.15.",
        "Read by py-tf1.15, writing last works in py-tf2.8 and first fails in py-tf2.15.",
    ]


def test_coverage_counts_only_cases_that_gave_a_verdict():
    assert run(cell("py-tf2.8", "py-tf2.8")).coverage["activations"]["activation=tanh"] == 1
    assert run(cell("py-tf2.8", None, "no-reference")).coverage["activations"]["activation=tanh"] == 0
