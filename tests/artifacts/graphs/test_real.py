import json
import shutil

import pytest

from sixways.artifacts.graphs import open_graph_file, open_graph_folder
from sixways.artifacts.model import Choice
from sixways.errors import BadInput

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"


def test_signatures_are_those_that_tensorflow_reports(models):
    rows = [row for row in json.loads((models / "models.json").read_text()) if row["format"].startswith("savedmodel")]
    assert rows
    for row in rows:
        model = open_graph_folder(models / row["path"])
        found = model.description
        assert (found.hazards, found.custom_ops, model.unrunnable) == ([], [], ""), row["name"]
        assert f"TF {found.written_by['tensorflow']}" == row["written_by"]
        assert {each.name for each in found.signatures} == set(row["signature"]["signatures"])
        for each in found.signatures:
            for side in ("inputs", "outputs"):
                ports = {port.name: port for port in getattr(each, side)}
                for key, said in row["signature"]["signatures"][each.name][side].items():
                    if said["tensor"] == "coo_sparse":
                        assert (ports[f"{key}_values"].sparse, ports[f"{key}_values"].dtype) == (key, said["dtype"])
                    else:
                        assert ports[key].tensor == said["tensor"]
                        assert ports[key].dtype == said["dtype"].removesuffix("_ref")


@pytest.mark.parametrize("name", ["model", "model.meta", "model.index", "model.data-00000-of-00001", "checkpoint"])
def test_any_file_of_a_training_checkpoint_gives_its_prediction(models, name):
    model = open_graph_file(models / "tf2onnx-regression/checkpoint" / name)
    call = model.choose(Choice())
    assert (model.description.format, model.entry, len(model.files)) == ("metagraph", "model", 3)
    assert [port.name for port in call.inputs + call.outputs] == ["X:0", "pred:0"]
    assert model.description.hazards == []


def test_examples_and_a_compressed_index(models):
    model = open_graph_file(models / "half-plus-two-tf1/saved_model/assets/foo.txt")
    (port,) = model.choose(Choice("regress_x_to_y")).inputs
    assert (port.content, [each.name for each in port.features]) == ("example", ["x", "x2"])
    assert "saved_model/assets/foo.txt" in model.files


def test_oddities_are_explained(models):
    assert "several keys" in str(open_graph_folder(models / "mlnet-dtypes/saved_model").description.notes)
    vocabulary = open_graph_folder(models / "tfx-transform-vocab/saved_model")
    assert "Table not initialized" in str(vocabulary.description.notes)
    assert b"Credit Card" in vocabulary.words
    with pytest.raises(BadInput, match=r"get_counter.*--signature NAME"):
        open_graph_folder(models / "counter/saved_model").choose(Choice())


def test_other_formats_are_left_alone(models):
    others = [path for kind in ("onnx", "tflite", "h5", "keras", "json", "bmp") for path in models.glob(f"*/*.{kind}")]
    assert others
    assert not any(map(open_graph_file, others))


@pytest.mark.parametrize(
    "name", ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"]
)
@pytest.mark.parametrize(("left", "cause"), [(None, "truncated"), (b"", "empty"), (POINTER, "Git LFS")])
def test_a_damaged_part_is_named(models, tmp_path, name, left, cause):
    folder = shutil.copytree(models / "tfjs-int64/saved_model", tmp_path / "m", copy_function=shutil.copyfile)
    (folder / name).write_bytes((folder / name).read_bytes()[:100] if left is None else left)
    with pytest.raises(BadInput, match=f"{name} .*{cause}"):
        open_graph_folder(folder)


def test_linked_checkpoints_without_a_graph(models, tmp_path):
    def link(prefix):
        for suffix in ("index", "data-00000-of-00001"):
            (tmp_path / f"{prefix}.{suffix}").symlink_to(models / f"tf2onnx-regression/checkpoint/model.{suffix}")

    link("a")
    model = open_graph_folder(tmp_path)
    assert (model.description.format, len(list(model.nodes()))) == ("checkpoint", 2)
    assert "no graph" in model.unrunnable
    link("b")
    with pytest.raises(BadInput, match=r"several checkpoints.*a, b"):
        open_graph_folder(tmp_path)
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "/moved/away/b"\n')
    assert open_graph_folder(tmp_path).entry == "b"
    (tmp_path / "b.data-00000-of-00001").unlink()
    with pytest.raises(BadInput, match="missing"):
        open_graph_folder(tmp_path)
