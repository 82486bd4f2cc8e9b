from itertools import islice

from sixways.cases.drawing import draw_cases
from sixways.cases.features import features
from sixways.matrix.select import Selector
from support.running import plan


def cells(jobs):
    return [
        (job.case.id, job.writer, route, read) for job in jobs for route, reads in job.exports.items() for read in reads
    ]


def test_a_selector_gives_every_cell_once_and_variety_first(pool):
    cases = list(islice(draw_cases(0), 60))
    jobs = plan(pool, cases, ["py-tf2.15", "py-tf2.22"], ["py-tf2.22", "c-tf2.22"], ["keras-h5", "graphdef"])
    chosen = list(Selector(jobs))
    assert len(cells(chosen)) == len(set(cells(chosen)))
    assert set(cells(chosen)) == set(cells(jobs))

    def covered(order):
        by_id = {case.id: features(case) for case in cases}
        return len({(writer, route, name) for id, writer, route, _ in cells(order)[:100] for name in by_id[id]})

    assert covered(chosen) > 1.2 * covered(jobs)
