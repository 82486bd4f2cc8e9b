import msgspec

from sixways.findings.diff import diff
from support.results import cell, run
from support.running import DENSE, case, layer, sixways

PAIR = "py-tf2.15", "py-tf2.22"
RESEEDED = msgspec.structs.replace(DENSE, seed=9)
GRU = case((3, 2), layer("GRU", units=2), family="rnn")


def failing(subject, message="it <b>broke</b>"):
    return run(cell(*PAIR, "load-error", message, case=subject), cases=[subject])


def counts(old, new):
    changes = diff(old, new)
    return [len(each) for each in (changes.regressions, changes.fixes, changes.discoveries, changes.unchecked)]


def test_regressions_and_fixes_show_across_seeds():
    assert counts(run(cell(*PAIR)), failing(RESEEDED)) == [1, 0, 0, 0]
    assert counts(failing(RESEEDED), run(cell(*PAIR))) == [0, 1, 0, 0]
    assert counts(failing(DENSE), failing(RESEEDED)) == [0, 0, 0, 0]


def test_what_the_other_run_did_not_try_is_neither():
    assert counts(run(cell(*PAIR)), failing(GRU)) == [0, 0, 1, 0]
    assert counts(failing(GRU), run(cell(*PAIR))) == [0, 0, 0, 1]


def test_a_known_finding_that_spreads_is_a_regression():
    elsewhere = cell("py-tf2.22", "py-tf2.8", "load-error", "no")
    assert counts(run(elsewhere, cell(*PAIR)), run(elsewhere, cell(*PAIR, "load-error", "no"))) == [1, 0, 0, 0]


def test_the_command_prints_text_or_markdown_and_fails_on_a_regression(tmp_path):
    old, new = run(cell(*PAIR)), failing(DENSE, "it <b>broke")
    new.runtimes["py-tf2.22"].versions["keras"] = "3.17.0"
    for name, results in {"old": old, "new": new}.items():
        (tmp_path / name).write_bytes(msgspec.json.encode(results))
    done = sixways("diff", "old", "new", cwd=tmp_path)
    assert done.returncode == 1
    assert "Regressions\n  it <b>broke" in done.stdout
    assert "py-tf2.22: keras 3.16.0 → 3.17.0" in done.stdout
    done = sixways("diff", "new", "old", "--markdown", cwd=tmp_path)
    assert (done.returncode, "### Fixes\n\n- it \\<b\\>broke" in done.stdout) == (0, True)
