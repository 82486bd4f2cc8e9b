import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest

from support.running import DENSE, SIXWAYS, case_file, sixways, stored

SMALL = ["--writer=py-tf2.15", "--format=metagraph", "--reader=*-tf2.15"]


def test_a_run_writes_its_three_files_and_ends_with_a_table(pool, tmp_path):
    done = sixways("matrix", "--case", case_file(tmp_path, DENSE), *SMALL, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    results = stored(tmp_path / "reports")
    assert {cell["reader"]: cell["verdict"] for cell in results["cells"]} == dict.fromkeys(results["runtimes"], "match")
    assert all(0 <= cell["max_abs_error"] <= cell["tolerance"] for cell in results["cells"])
    assert results["cases"][DENSE.id]["layers"][0]["class_name"] == "Dense"
    assert results["runtimes"]["go-tf2.15"]["versions"]["tensorflow"] == "2.15.1"
    assert len(ElementTree.parse(tmp_path / "reports/junit.xml").findall("*[@name='metagraph']/testcase")) == 3
    assert "metagraph" in done.stdout
    assert done.stdout.endswith(f"Report: {tmp_path}/reports/index.html\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--reader=cobol"], "cobol"),
        (["--writer=go-tf2.15"], "go-tf2.15"),
        (["--format=h5"], "keras-h5"),
        (["--profile=slow"], "quick"),
        (["--models=0"], "--models"),
        (["--jobs=many"], "--jobs"),
        (["--colour"], "--colour"),
        (["--shard=4/3"], "I/N"),
        (["--backend=cloud"], "--backend"),
        (["--reader=py-tf2.99"], "no Linux wheel"),
        (["--case=missing.json"], "missing.json"),
        (["--case=."], "directory"),
        (["--out=/dev/null/reports"], "Cannot write"),
        (["--writer=py-tf1.15", "--format=keras-h5", "--reader=go-tf2.15"], "no cell"),
    ],
)
def test_bad_usage_gets_one_line_and_status_2(pool, tmp_path, words, said):
    done = sixways("matrix", *words, cwd=tmp_path)
    assert done.returncode == 2
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("Profile")]
    assert said in line


def test_someone_elses_file_in_the_folder_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    assert sixways("matrix", "--out", tmp_path).returncode == 2
    assert (tmp_path / "index.html").read_text() == "my site"


def test_a_runtime_that_cannot_be_built_is_status_3_and_no_incompatibility(tmp_path):
    (tmp_path / "channel").mkdir()
    variables = {"SIXWAYS_CACHE": str(tmp_path / "cache"), "SIXWAYS_CONDA_CHANNEL": (tmp_path / "channel").as_uri()}
    done = sixways("matrix", "--writer=py-tf2.15", "--reader=litert", cwd=tmp_path, **variables)
    results = stored(tmp_path / "reports")
    assert (done.returncode, results["cells"]) == (3, [])
    assert {runtime["status"] for runtime in results["runtimes"].values()} == {"broken"}
    assert "To download" in done.stderr


def test_an_interrupt_leaves_a_partial_report_with_no_false_crash(pool, tmp_path):
    run = subprocess.Popen(
        [*SIXWAYS, "matrix", "--models=200", *SMALL], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    )
    assert any("cells" in line for line in run.stderr)
    time.sleep(3)
    run.send_signal(signal.SIGTERM)
    run.communicate()
    results = stored(tmp_path / "reports")
    assert (run.returncode, results["partial"]) == (130, True)
    assert "match" in {cell["verdict"] for cell in results["cells"]}
    assert not {"crash", "broken-runtime"} & {cell["verdict"] for cell in results["cells"]}
