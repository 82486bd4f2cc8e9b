import io
import json
import pickle
import shutil
import tarfile
import zipfile

import pytest

from sixways.artifacts import archives
from sixways.artifacts.model import Choice
from sixways.artifacts.recognise import open_model
from sixways.errors import BadInput
from support.keras_files import DENSE, write_h5, write_zip


def refusal(path):
    with pytest.raises(BadInput) as caught, open_model(path):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_the_highest_version_in_an_archive_with_litter(tmp_path, kind):
    for name in ("wrap/9", "wrap/10", "__MACOSX/wrap"):
        (tmp_path / "in" / name).mkdir(parents=True)
        write_h5(tmp_path / "in" / name / "m.h5", DENSE)
    (tmp_path / "in/wrap/10/._m.h5").write_text("litter")
    path = tmp_path / shutil.make_archive(str(tmp_path / "m"), kind, tmp_path / "in")
    with open_model(path) as model:
        assert (model.shown, model.description.path) == ("wrap/10/m.h5", str(path))
        assert model.files["m.h5"].exists()
    assert not model.files["m.h5"].exists()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in refusal(path)


def test_several_models_are_listed(tmp_path):
    write_h5(tmp_path / "a.h5", DENSE)
    write_h5(tmp_path / "b.h5", DENSE)
    assert "a.h5, b.h5" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [("../out", tarfile.REGTYPE, "outside"), ("a", tarfile.SYMTYPE, "link"), ("a", tarfile.FIFOTYPE, "device")],
)
def test_a_tar_holds_plain_files_only(tmp_path, name, kind, cause):
    with tarfile.open(tmp_path / "m.tar", "w") as archive:
        member = tarfile.TarInfo(name)
        member.type = kind
        archive.addfile(member)
    assert cause in refusal(tmp_path / "m.tar")


def test_archives_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    zeros = bytes(2 << 20)
    with tarfile.open(tmp_path / "m.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("a")
        member.size = len(zeros)
        archive.addfile(member, io.BytesIO(zeros))
    assert "limit" in refusal(tmp_path / "m.tgz")
    for members in ({"a": zeros}, {"config.json": json.dumps(DENSE), "model.weights.h5": zeros}):
        assert "limit" in refusal(write_zip(tmp_path / "m.zip", members, zipfile.ZIP_DEFLATED))
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    assert "members" in refusal(write_zip(tmp_path / "m.zip", {"a": "", "b": ""}))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (pickle.dumps({}), "pickle"),
        (b'{"a": 1}', "not a Keras architecture"),
        (b'{"class_name": "Model", "config": {"input_layers": [["x", 0, 0]]}}', "malformed"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_files(tmp_path, data, cause):
    (tmp_path / "m.h5").write_bytes(data)
    assert cause in refusal(tmp_path / "m.h5")
    assert cause in refusal(tmp_path)


def test_missing_files_and_zips_of_other_things(tmp_path):
    assert "does not exist" in refusal(tmp_path / "m")
    assert "PyTorch" in refusal(write_zip(tmp_path / "m", {"m/data.pkl": "", "m/version": ""}))
    assert "npz" in refusal(write_zip(tmp_path / "m", {"a.npy": ""}))


def test_real_models_have_their_recorded_signatures(models):
    for row in json.loads((models / "models.json").read_bytes()):
        if not row["format"].startswith(("keras", "tflite", "onnx")) or not row["signature"]:
            continue
        with open_model(models / row["path"]) as model:
            assert not (model.description.hazards or model.description.custom_layers or model.unrunnable)
            chosen = model.choose(Choice())
        sides = ("inputs",) if row["format"].startswith("keras") else ("inputs", "outputs")
        assert len(chosen.outputs) == len(row["signature"]["outputs"])
        for side in sides:
            for port, known in zip(getattr(chosen, side), row["signature"][side], strict=True):
                assert (port.tensor or port.name) == known["name"]
                assert port.dtype == known["dtype"].replace("tensor(float)", "float32")
                assert port.shape == tuple(n if isinstance(n, int) and n >= 0 else None for n in known["shape"])
                assert list(port.quantization or (0, 0)) == known.get("quantization", [0, 0])


@pytest.mark.parametrize(
    "name",
    [
        "hello-world/hello_world_int8.tflite",
        "hand-keypoint/keypoint_classifier.tflite",
        "hand-keypoint/keypoint_classifier.hdf5",
        "idaes-keras-v3/PT_data_2_10_10_2_sigmoid.keras",
        "tract-tf2onnx/example.onnx",
    ],
)
def test_truncated_real_models(models, tmp_path, name):
    data = (models / name).read_bytes()
    for size in (20, len(data) // 2, len(data) - 9):
        (tmp_path / "m").write_bytes(data[:size])
        assert "truncated" in refusal(tmp_path / "m")
