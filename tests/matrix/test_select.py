from collections import Counter
from itertools import islice

import msgspec
import pytest

from sixways.cases.drawing import draw_cases
from sixways.cases.features import features
from sixways.matrix.cells import blank
from sixways.matrix.priorities import Weights, share
from sixways.matrix.select import Selector
from support.running import plan


def cells(jobs):
    return [
        (job.case.id, job.writer, way, read) for job in jobs for way, reads in job.exports.items() for read in reads
    ]


def play(jobs, turns, verdict=lambda *_: "match", seconds=lambda *_: 0.1):
    """The cells of a run's first turns, where each has this verdict and takes this long."""
    selector, played = Selector(jobs), []
    for job in islice(selector, turns):
        [(route, reads)] = job.exports.items()
        selector.worked(job, "reference", 0.1)
        selector.worked(job, "export", 0.1)
        for read in reads:
            cell = blank(job.case.id, job.writer, route, *read)
            cell.verdict = verdict(job.case, cell)
            cell.seconds = seconds(cell, len(played))
            selector.learn(cell, job.part(route, [read]))
            selector.worked(job, read, cell.seconds)
            played.append(cell)
    return played


@pytest.fixture(scope="module")
def cases():
    return list(islice(draw_cases(0), 150))


@pytest.fixture(scope="module")
def jobs(pool, cases):
    return plan(pool, cases, ["py-tf2.15", "py-tf2.22"], ["py-tf2.15", "c-tf2.22"], ["keras-h5", "graphdef"])


@pytest.fixture(scope="module")
def h5_jobs(pool, cases):
    return plan(pool, cases, ["py-tf2.15", "py-tf2.22"], ["py-tf2.15", "py-tf2.22"], ["keras-h5"])


def test_every_cell_comes_once_and_every_lane_comes_early(jobs):
    chosen = list(Selector(jobs))
    assert Counter(cells(chosen)) == Counter(cells(jobs))
    lanes = {cell[1:3] for cell in cells(jobs)}
    assert {cell[1:3] for cell in cells(chosen[: len(lanes)])} == lanes


def test_turns_go_to_where_some_models_work_and_some_do_not(h5_jobs):
    played = play(
        h5_jobs, 100, lambda case, cell: "load-error" if cell.writer == "py-tf2.15" and case.seed % 2 else "match"
    )
    turns = Counter(writer for _, writer in {(cell.case, cell.writer) for cell in played})
    assert turns["py-tf2.15"] > 1.5 * turns["py-tf2.22"]


def test_formats_keep_to_their_share_of_the_time_whatever_they_cost(jobs):
    played = play(jobs, 150, seconds=lambda cell, _: 1.0 if cell.format == "graphdef" else 3.0)
    spent = {
        format: sum(cell.seconds for cell in played if cell.format == format) for format in ("keras-h5", "graphdef")
    }
    assert spent["keras-h5"] / spent["graphdef"] == pytest.approx(share("keras-h5") / share("graphdef"), rel=0.25)


def test_one_slow_step_does_not_starve_its_reader(h5_jobs):
    usual = play(h5_jobs, 60)
    slowed = play(h5_jobs, 60, seconds=lambda cell, number: 0.1 if number else 15.0)
    counts = [sum(cell.key[4:] == usual[0].key[4:] for cell in played) for played in (usual, slowed)]
    assert counts[1] >= 0.8 * counts[0] > 10


def test_cases_like_one_that_hung_wait(h5_jobs, cases):
    nested = {case.id for case in cases if "nested Sequential" in features(case)}

    def tries(verdict):
        def judge(case, cell):
            return verdict if case.id in nested and cell.reader == "py-tf2.22" else "match"

        played = play(h5_jobs, 150, judge)
        return Counter(cell.loader for cell in played if cell.verdict == verdict)

    assert set(tries("timeout").values()) == {1}
    assert max(tries("load-error").values()) > 3


def test_a_heavier_writer_gets_more_turns(jobs):
    for heavy in ("py-tf2.15", "py-tf2.22"):
        selector = Selector(jobs, lambda writer, *_, heavy=heavy: 1 if writer == heavy else 0.25)
        assert Counter(job.writer for job in islice(selector, 100))[heavy] > 60


def test_an_overlay_counts_only_where_its_keras_does(pool, cases):
    hello = pool.greet("py-tf2.22")
    older = msgspec.structs.replace(hello, versions={**hello.versions, "keras": "3.4.1"})
    hellos = {"py-tf2.22": hello, "py-tf2.22-keras3.4": older}
    weigh = Weights(hellos, hellos)
    [job] = plan(pool, cases[:1], ["py-tf2.22"], ["py-tf2.22"], ["keras-zip", "tflite"])
    for route, [read, *_] in job.exports.items():
        assert weigh("py-tf2.22", route, read) == 1
        others = weigh("py-tf2.22-keras3.4", route, read), weigh("py-tf2.22", route, read._replace(reader=[*hellos][1]))
        assert others == (1, 1) if route.format == "keras-zip" else max(others) < 0.1
