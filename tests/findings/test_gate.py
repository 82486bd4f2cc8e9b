import pytest

from sixways.cases.files import read_cases
from sixways.errors import BadInput
from sixways.findings.expectations import accept, load_expectations
from sixways.folders import CASES
from sixways.settings import load_settings
from support.results import cell, run
from support.running import case_file, sixways, stored

NO_OP = "'tf.A' op is neither a custom op nor a flex op"
KNOWN = cell("py-tf2.22", "py-tf2.8", "load-error", NO_OP), cell("py-tf2.8", "py-tf1.15", "load-error", NO_OP)


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sixways-expected.toml").write_text("# ours\n")
    accept(run(*KNOWN), load_settings())
    return load_settings()


def judged(settings, *cells):
    return run(*cells, expectations=load_expectations(settings))


def test_what_was_accepted_is_expected(settings):
    assert not judged(settings, *KNOWN).unexpected


@pytest.mark.parametrize(
    "other",
    [
        cell("py-tf2.22", "py-tf2.8", "load-error", NO_OP.replace("A", "B")),
        cell("py-tf2.22", "py-tf2.8", "crash", "SIGSEGV"),
        cell("py-tf2.8", "py-tf2.8", "load-error", NO_OP),
        cell("py-tf2.22", "py-tf2.8", "load-error", NO_OP, "graphdef/freeze/import_graph_def"),
    ],
)
def test_an_expectation_swallows_no_other_failure(settings, other):
    assert judged(settings, other).unexpected


def test_an_expectation_whose_own_cell_passes_fails_the_run_until_that_is_accepted(settings):
    fixed = judged(settings, cell("py-tf2.22", "py-tf2.8"))
    assert (fixed.stale, fixed.unexpected) == (["no-builtin-op.A"], True)
    assert not judged(settings, cell("py-tf2.15", "py-tf2.8")).unexpected
    assert accept(fixed, settings)["Removed"] == ["no-builtin-op.A"]
    assert load_expectations(settings) == {}


def test_accepting_keeps_reasons_comments_and_what_the_run_did_not_cover(settings):
    settings.expected.write_text(settings.expected.read_text().replace("TFLite has no built-in op", "Ticket 7"))
    wider = cell("py-tf2.15", "py-tf1.15", "load-error", NO_OP)
    accept(run(wider), settings)
    results = judged(settings, *KNOWN, wider)
    assert not results.unexpected
    assert results.findings["no-builtin-op.A"].reason.startswith("Ticket 7")
    assert settings.expected.read_text().startswith("# ours\n")


def test_a_bad_expectation_is_named(settings):
    settings.expected.write_text('[x]\nreason = "r"\nways = []\nscopes = {}\n')
    with pytest.raises(BadInput, match=r"'x'.*scopes"):
        load_expectations(settings)


@pytest.mark.slow
def test_the_quick_profile_is_all_expected_and_has_the_reported_failures(tmp_path):
    done = sixways("matrix", "--no-shrink", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    results = stored(tmp_path / "reports")
    for each in results["cells"]:
        assert (each["finding"] in results["findings"]) == (each["verdict"] not in ("match", "no-reference"))
    assert {"unknown-argument.batch_shape", "unknown-argument.time_major", "newer-graph"} <= {*results["findings"]}
    assert {case["family"] for case in results["cases"].values()} == {"dense", "conv", "rnn"}
    green = [each for each in results["cells"] if each["verdict"] == "match"]
    assert {results["runtimes"][each["reader"]]["language"] for each in green} == {"python", "c", "go"}
    assert {"checkpoint", "graphdef", "savedmodel", "keras-zip", "keras-weights", "tflite"} <= {
        each["format"] for each in green
    }


def test_a_new_finding_exits_1_has_a_working_rerun_command_and_can_be_accepted(pool, tmp_path):
    (tmp_path / "sixways-expected.toml").touch()
    words = ["matrix", "--case", case_file(tmp_path, *read_cases(CASES / "known/dense.json"))]
    words += ["--writer=py-tf2.8", "--format=metagraph", "--reader=py-tf1.2"]
    assert sixways(*words, cwd=tmp_path).returncode == 1
    id, finding = next(iter(stored(tmp_path / "reports")["findings"].items()))
    assert (tmp_path / "reports" / finding["reproduce"]).is_file()
    assert sixways(*finding["rerun"].split()[1:], cwd=tmp_path).returncode == 1
    assert id in stored(tmp_path / "reports/rerun")["findings"]
    assert id in sixways("accept", cwd=tmp_path).stdout
    assert sixways(*words, cwd=tmp_path).returncode == 0
