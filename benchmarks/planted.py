"""Plant faults in exported models, and count the cells that catch them. Usage: `planted.py [MODELS]`."""

import copy
import dataclasses
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from sixways.cases.drawing import draw_cases
from sixways.cases.features import features
from sixways.cases.model import Case
from sixways.matrix.cells import Bench
from sixways.matrix.plan import Job, Read, Space
from sixways.matrix.steps import Artifact, Reference
from sixways.results import FORMATS
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher, LocalProcess
from sixways.runtimes.prepare import prepared
from sixways.runtimes.protocol import Route
from sixways.runtimes.recipe import Recipe

FAULTS = (
    "transposed_kernel",
    "swapped_gates",
    "dropped_bias",
    "unrestored_weights",
    "training_mode",
    "swapped_outputs",
)
TRACED = ("metagraph", "graphdef", "graphdef-text", "tflite", "onnx")

Tally = Counter[tuple[str, str, bool]]  # fault, precision, caught


class PlantingLauncher(LocalLauncher):
    def start(self, recipe: Recipe, shared: Path, scratch: Path) -> LocalProcess:
        *python, main = command = recipe.command(self.root)
        if recipe.runtime.writes:
            command = [*python, str(Path(__file__).with_name("planted_worker.py")), str(Path(main).parent)]
        return LocalProcess(command, recipe.variables(self.root, scratch), scratch)


def _with_fault(case: Case, fault: str) -> Case:
    planted = copy.copy(case)
    planted.__dict__.update(id=f"{case.id}-{fault}", architecture={**case.architecture, "fault": fault})
    return planted


def _changing(bench: Bench, job: Job, reference: Reference) -> Iterator[tuple[str, Case]]:
    """The faults that change the model's outputs in memory at all."""
    heads = [layer.inputs for layer in job.case.layers[-2:] if layer.class_name == "Dense" and layer.inputs]
    for fault in FAULTS:
        if fault == "swapped_outputs" and not (len(heads) == 2 and "several outputs" in features(job.case)):
            continue
        planted = _with_fault(job.case, fault)
        other = bench.reference(planted, job.writer)
        if not isinstance(other, Reference) or not all(
            np.allclose(one, two, rtol=0, atol=1e-6 * scale.size)
            for calls in zip(reference.outputs, other.outputs, strict=True)
            for one, two, scale in zip(*calls, reference.scales, strict=True)
        ):
            yield fault, planted


def _matching(
    bench: Bench, job: Job, reference: Reference, case: Case, route: Route, reads: Iterable[Read]
) -> list[Read] | None:
    artifact = bench.export(dataclasses.replace(reference, case=case), job.writer, route)
    if not isinstance(artifact, Artifact):
        return None
    matching = [read for read in reads if bench.read(reference, job.writer, artifact, read).verdict == "match"]
    artifact.remove()
    return matching


def plant(cases: Iterable[Case], writer: str, readers: Sequence[str], routes: Sequence[str] = ("*",)) -> Tally:
    """Only cells that match without the fault count."""
    tally = Tally()
    with prepared(PlantingLauncher(), load_catalogue(), [writer, *readers], 2, print) as (pool, _):
        bench = Bench(pool)
        formats = [each for each in FORMATS if each != "tensorproto"]
        for job in Space({writer: pool.hellos[writer]}, pool.hellos, formats, routes).jobs(cases):
            if not isinstance(reference := bench.reference(job.case, writer), Reference):
                continue
            faults = list(_changing(bench, job, reference))
            for route, reads in job.exports.items():
                if not (green := _matching(bench, job, reference, job.case, route, reads)):
                    continue
                for fault, planted in faults:
                    if fault == "training_mode" and route.format not in TRACED:
                        continue
                    if (missed := _matching(bench, job, reference, planted, route, green)) is not None:
                        tally[fault, route.precision, True] += len(green) - len(missed)
                        tally[fault, route.precision, False] += len(missed)
    return +tally


def main(models: int) -> None:
    drawn = list(islice(draw_cases(0), 300))
    rare = [
        case for name in ("BatchNormalization", "branches") for case in [c for c in drawn if name in features(c)][:4]
    ]
    routes = ("freeze", "model.export", "save_weights*", "from_keras_model", "float16", "dynamic range", "int8")
    tally = plant([*drawn[:models], *rare], "py-tf2.22", ["litert", "c-tf2.22", "onnxruntime"], routes)
    for fault, precision in sorted({key[:2] for key in tally}):
        caught, missed = tally[fault, precision, True], tally[fault, precision, False]
        print(f"{fault:20} {precision:13} caught {caught} of {caught + missed}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 24)
