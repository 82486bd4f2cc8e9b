"""How many of the matrix's load errors does `convert` mend? Usage: `conversion.py CASES [SEED] [graphs|keras]`.

In each group, a generated case is exported by one writer and route, in turn, and read by every loader. For each
load error, the file is converted for that reader and loader. The result is then read as a cell of the matrix, against
the writer's in-memory output, which `convert` never saw.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sixways.artifacts.model import Choice
from sixways.artifacts.recognise import open_model
from sixways.artifacts.rewrites import Blocked
from sixways.cases.drawing import draw_cases
from sixways.checking.request import Request
from sixways.converting.goal import Goal
from sixways.converting.run import convert_model
from sixways.converting.workshop import Workshop
from sixways.errors import BadInput, NoWay
from sixways.matrix.cells import Bench
from sixways.matrix.plan import Job, Read, Space
from sixways.matrix.steps import Artifact, Reference
from sixways.results import Cell
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.pool import cores
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import Exported, Route
from sixways.text import shortened

GRAPHS, KERAS = ("savedmodel", "graphdef"), ("keras-h5", "keras-zip", "keras-weights")
# The group, its writers, readers and formats.
LANES = [
    ("graphs", ["py-tf2.22", "py-tf2.15"], ["py-tf2.8", "py-tf1.15"], GRAPHS),
    ("keras 2 to 3", ["py-tf2.15"], ["py-tf2.22"], KERAS),
    ("keras 3 to 2", ["py-tf2.22"], ["py-tf2.15"], KERAS),
]

Row = tuple[str, str, str]  # the group, the outcome, and why


def mend(
    fleet: Fleet, reference: Reference, writer: str, artifact: Artifact, reads: list[Read]
) -> Iterator[tuple[str, str]]:
    """One conversion serves all the loaders of one reader. Where none can, each loader gets its own."""
    told, format = artifact.told, artifact.route.format
    choice = Choice(feeds=told.inputs, fetches=told.outputs)
    request = Request(
        model=Path(told.path), choice=choice, readers=[reads[0].reader], loaders=[each.loader.name for each in reads]
    )
    with ExitStack() as stack:
        try:
            model = stack.enter_context(open_model(request.model))
            if any(port.shape is None for port in model.choose(choice).inputs):  # a user would have to say
                names = [port.name for port in model.choose(choice).inputs]
                request = replace(request, inputs=dict(zip(names, reference.inputs[0], strict=True)))
            made = convert_model(Workshop(fleet, stack), model, Goal(request=request, out=Path(Path(told.path).name)))
        except (NoWay, Blocked, BadInput) as error:
            if len(reads) == 1:
                yield "not converted", shortened(str(error).splitlines()[-1].strip(), 230)
            else:
                yield from (each for read in reads for each in mend(fleet, reference, writer, artifact, [read]))
            return
        signature = made.signature
        bare = [
            tuple(port.tensor for port in ports if signature.guessed) for ports in (signature.inputs, signature.outputs)
        ]
        path = str(next(iter(made.files.values())))
        result = Artifact(Route(format, "convert"), Path(), Exported(path, signature.tags, signature.name, *bare))
        for read in reads:
            cell = Bench(fleet.pool).read(reference, writer, result, read)
            yield (
                ("match", "")
                if cell.verdict == "match"
                else (f"written, and {cell.verdict}", shortened(cell.message, 200))
            )


def try_job(fleet: Fleet, group: str, job: Job, turn: int) -> list[Row]:
    bench, rows = Bench(fleet.pool), []
    if isinstance(reference := bench.reference(job.case, job.writer), Cell):
        return []
    # Weights alone have no architecture to convert.
    routes = [route for route, reads in job.exports.items() if not any(each.loader.rebuilds for each in reads)]
    route = routes[turn % len(routes)]
    if isinstance(artifact := bench.export(reference, job.writer, route), Cell):
        return []
    failing = [
        read for read in job.exports[route] if bench.read(reference, job.writer, artifact, read).verdict == "load-error"
    ]
    for reader in dict.fromkeys(read.reader for read in failing):
        reads = [read for read in failing if read.reader == reader and read.loader.name != "tf_keras"]
        place = f"{job.case.id} {job.writer} {route.format}/{route.name} to {reader}: "
        rows += [
            (group, outcome, why and place + why)
            for outcome, why in (mend(fleet, reference, job.writer, artifact, reads) if reads else ())
        ]
    artifact.remove()
    return rows


def measure(fleet: Fleet, count: int, seed: int, only: str = "") -> list[Row]:
    cases, tasks = list(islice(draw_cases(seed), count)), []
    for group, writers, readers, formats in (each for each in LANES if each[0].startswith(only)):
        writing, reading = ({id: hello for id in ids if (hello := fleet.ready(id))} for ids in (writers, readers))
        number = {case.id: index for index, case in enumerate(cases)}
        tasks += [
            (group, job, number[job.case.id] // len(writers))
            for job in Space(writing, reading, formats).jobs(cases)
            if job.writer == writers[number[job.case.id] % len(writers)]
        ]
    with fleet.threads() as threads:
        return [row for rows in threads.map(lambda task: try_job(fleet, *task), tasks) for row in rows]


def main(count: str, seed: str = "1", only: str = "") -> None:
    with Fleet(LocalLauncher(), load_catalogue(), cores(), print) as fleet:
        rows = measure(fleet, int(count), int(seed), only)
    print(*dict.fromkeys(f"{outcome}: {why}" for _, outcome, why in rows if why), sep="\n")
    for group in dict.fromkeys(row[0] for row in rows):
        outcomes = Counter(outcome for each, outcome, _ in rows if each == group)
        print(f"{group}: {outcomes['match'] / outcomes.total():.1%} of {outcomes.total()} load errors", dict(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
