"""The protocol's page, its schema and its conformance suite, for our workers and for anyone's."""

import json
import re
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest

from sixways.runtimes.conformance import conform
from sixways.runtimes.protocol import schema
from support.running import DENSE, case_file, pinned_runtimes, sixways, stored

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def project(tmp_path):
    shutil.copyfile(Path(__file__).parents[1] / "support/own_reader.py", tmp_path / "reader.py")
    (tmp_path / "pyproject.toml").write_text(
        f"[tool.sixways.runtimes.mine]\ncommand = {json.dumps([sys.executable, 'reader.py'])}\n"
    )
    return tmp_path


@pytest.mark.parametrize("id", pinned_runtimes())
def test_our_workers_conform(pool, id):
    outcomes = list(conform(pool, id))
    assert len(outcomes) >= 5
    assert [each for each in outcomes if each.problem] == []


def test_a_reader_written_from_the_page_runs_in_the_matrix_and_in_check(project, models):
    assert sixways("runtimes", "conform", "mine", cwd=project).returncode == 0
    done = sixways("matrix", "--case", case_file(project, DENSE), "--writer=py-tf2.15", "--reader=mine", cwd=project)
    assert [(cell["reader"], cell["verdict"]) for cell in stored(project / "reports")["cells"]] == [
        ("mine", "match")
    ], done
    done = sixways("check", models / "tract-tf2onnx/example.onnx", cwd=project)
    assert "It runs and agrees in 2 of 2 readers." in done.stdout, done


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('"runtime" if', '"worker" if', "FAILED onnx by evaluator takes a damaged file"),
        ("state.clear()", "pass", "FAILED onnx by evaluator takes a damaged file"),
        ('else "worker"', 'else "runtime"', "FAILED an unknown command"),
        ("array.tobytes()", "array.byteswap().tobytes()", "FAILED it starts"),
    ],
)
def test_a_wrong_reader_is_told_what_is_wrong(project, right, wrong, said):
    (project / "reader.py").write_text((project / "reader.py").read_text().replace(right, wrong))
    done = sixways("runtimes", "conform", "mine", cwd=project)
    assert (done.returncode, said in done.stdout) == (1, True), done.stdout


def test_the_published_schema_is_current_and_fits_the_pages_examples():
    published = json.loads((DOCS / "protocol.schema.json").read_bytes())
    assert published == json.loads(json.dumps(schema())), "write it anew, as docs/protocol.md says"
    for command, kinds in {"hello": ("Request", "Hello"), "load": ("Load", "Loaded"), "run": ("Run", "Ran")}.items():
        block = re.search(rf"### `{command}`.*?```json\n(.*?)```", (DOCS / "protocol.md").read_text(), re.DOTALL)[1]
        for message, *names in zip(re.split(r"\n(?=\{)", block), kinds, ("Request", "Reply"), strict=True):
            jsonschema.validate(
                json.loads(message), {**published, "allOf": [{"$ref": f"#/$defs/{each}"} for each in names]}
            )
