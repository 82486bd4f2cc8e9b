from collections import Counter
from itertools import islice

import pytest

from sixways.cases.drawing import draw_cases
from sixways.matrix.cells import blank
from sixways.matrix.select import Selector
from support.running import plan


def cells(jobs):
    return [
        (job.case.id, job.writer, way, read) for job in jobs for way, reads in job.exports.items() for read in reads
    ]


@pytest.fixture(scope="module")
def jobs(pool):
    cases = list(islice(draw_cases(0), 90))
    return plan(pool, cases, ["py-tf2.15", "py-tf2.22"], ["py-tf2.15", "c-tf2.22"], ["keras-h5", "graphdef"])


def test_every_cell_comes_once_and_every_lane_comes_early(jobs):
    chosen = list(Selector(jobs))
    assert Counter(cells(chosen)) == Counter(cells(jobs))
    lanes = {cell[1:3] for cell in cells(jobs)}
    assert {cell[1:3] for cell in cells(chosen[: len(lanes)])} == lanes


def test_turns_go_to_where_some_models_work_and_some_do_not(jobs):
    selector, turns = Selector(jobs), Counter()
    for job in islice(selector, 120):
        [(route, reads)] = job.exports.items()
        turns[job.writer, route.name] += 1
        mixed = (job.writer, route.name) == ("py-tf2.15", "model.save")
        for read in reads:
            cell = blank(job.case.id, job.writer, route, *read)
            cell.verdict, cell.seconds = "load-error" if mixed and job.case.seed % 2 else "match", 0.1
            selector.learn(cell, job.part(route, [read]))
    assert turns["py-tf2.15", "model.save"] > 1.5 * turns["py-tf2.22", "model.save"]


def test_favoured_runtimes_get_more_turns(jobs):
    for writer in ("py-tf2.15", "py-tf2.22"):
        turns = Counter(job.writer for job in islice(Selector(jobs, favoured=[writer]), 100))
        assert turns[writer] > 60
