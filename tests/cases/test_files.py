import json

import pytest

from sixways.cases.files import read_cases
from sixways.errors import BadInput

DENSE = {"class_name": "Dense", "config": {"units": 2}}
GOOD = {"family": "dense", "inputs": [{"shape": [3]}], "layers": [DENSE]}


def changed(**fields):
    return json.dumps({**GOOD, **fields})


def nested(depth):
    return DENSE if not depth else {"class_name": "Sequential", "layers": [nested(depth - 1)]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "clean.json").write_text(json.dumps([GOOD]))
    (tmp_path / "saved.json").write_text(json.dumps(GOOD, indent=2), encoding=encoding, newline="\r\n")
    assert read_cases(tmp_path / "saved.json") == read_cases(tmp_path / "clean.json")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not JSON"),
        ("[]", "no case"),
        ("[" * 100_000, "nested too deeply"),
        ('{"family": "dense", "family": "rnn"}', "twice"),
        (changed(family="tree"), "family"),
        (changed(layer=[]), "unknown field `layer`"),
        (changed(inputs=[{"shape": [0]}]), "shape"),
        (changed(inputs=[{"shape": [10**5, 10**5]}]), "elements"),
        (changed(inputs=[{"shape": [3]}, {"shape": [3]}]), "no layer takes the input x1"),
        (changed(layers=[{"class_name": "dense"}]), "did you mean Dense"),
        (changed(layers=[{"class_name": "Lambda"}]), "no such layer"),
        (changed(layers=[{"class_name": "Dense", "config": {"units": "2"}}]), "`units`"),
        (changed(layers=[{**DENSE, "inputs": ["l05"]}]), "'l05'"),
        (changed(layers=[{"class_name": "Bidirectional"}]), "one layer"),
        (changed(layers=[nested(20)]), "nested"),
        (changed(structure="sequential", layers=[DENSE, {**DENSE, "inputs": ["x0"]}]), "functional"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, said):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(BadInput, match=r"bad\.json") as error:
        read_cases(tmp_path / "bad.json")
    assert said in str(error.value)
