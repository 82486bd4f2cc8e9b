import json

from support.keras_files import DENSE, layer, sequential, write_h5
from support.running import sixways


def test_json_has_defaults_and_nodes(tmp_path):
    found = json.loads(sixways("inspect", write_h5(tmp_path / "m.h5", DENSE), "--json", "--nodes").stdout)
    assert (found["format"], found["hazards"], found["nodes"][0]["op"]) == ("keras-h5", [], "Dense")
    assert found["signatures"][0]["inputs"][0]["below"] is None


def test_text_from_the_file_stays_text(tmp_path):
    done = sixways("inspect", write_h5(tmp_path / "m.h5", sequential(layer("[red]A\x1b[2J\nB"))), "--nodes")
    assert "[red]A\\x1b[2J\\nB" in done.stdout
    assert "\x1b" not in done.stdout


def test_bytecode_is_described_without_tensorflow(models):
    done = sixways("inspect", models / "gpd-lambda-json/model_pol.json", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    assert done.stdout.count("Python bytecode") == 3
    assert " tensorflow" not in done.stderr


def test_a_bad_file_gets_one_line(tmp_path):
    done = sixways("inspect", tmp_path / "m.h5")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
