import os
import subprocess
import sys
from itertools import islice

import hypothesis
import msgspec
from hypothesis import strategies as st

from sixways.cases.drawing import SETTINGS, draw_cases
from sixways.cases.files import read_cases, write_cases
from sixways.cases.inputs import calls_for
from sixways.cases.model import Case
from sixways.cases.strategies import cases


def ids(seed, count=12):
    return [case.id for case in islice(draw_cases(seed), count)]


@hypothesis.seed(0)
@hypothesis.settings(SETTINGS, max_examples=300)
@hypothesis.given(st.sampled_from(["dense", "conv", "rnn"]).flatmap(cases))
def test_a_drawn_case_is_a_valid_case_file(tmp_path_factory, case):
    path = tmp_path_factory.getbasetemp() / "drawn.json"
    write_cases(path, [case])
    assert [each.id for each in read_cases(path)] == [case.id]
    first, second, *rest = calls_for(case)
    assert (first[0] != second[0]).any()
    assert [len(call[0]) for call in rest] == ([] if case.batch else [3])


def test_seeds_give_different_cases_of_every_family():
    assert not set(ids(1)) & set(ids(2))
    assert {id.partition("-")[0] for id in ids(1, 3)} == {"dense", "conv", "rnn"}


def test_a_seed_gives_the_same_cases_in_ci_and_beside_other_modules(tmp_path):
    (tmp_path / "unrelated.py").write_text("NUMBERS = [2, 3, 5, 101, 4096, 0.25]\n")
    program = (
        "import unrelated, itertools; from sixways.cases.drawing import draw_cases;"
        "print(*(case.id for case in itertools.islice(draw_cases(1), 12)))"
    )
    variables = {**os.environ, "CI": "true", "PYTHONHASHSEED": "7"}
    assert subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=variables, text=True
    ).split() == ids(1)
    assert [path.name for path in tmp_path.iterdir() if path.name != "__pycache__"] == ["unrelated.py"]


def test_an_id_depends_on_content_alone():
    def id_of(config, more=""):
        text = '{"family":"dense","inputs":[{"shape":[2]}],"layers":[{"class_name":"Dense","config":%s}]%s}'
        return msgspec.json.decode(text % (config, more), type=Case).id

    plain = id_of('{"units":2,"use_bias":false}')
    assert plain == id_of('{"use_bias":false,"units":2}', ',"seed":0')
    assert plain != id_of('{"units":2,"use_bias":false}', ',"seed":1')
