"""Results made by hand, for tests that need no runtime."""

import msgspec

from sixways.findings.causes import Causes
from sixways.findings.explain import explain
from sixways.results import Cell, Results, RuntimeInfo
from support.running import DENSE

VERSIONS = {
    "py-tf1.15": {"tensorflow": "1.15.5", "keras": "2.2.4-tf"},
    "py-tf2.8": {"tensorflow": "2.8.4", "keras": "2.8.0"},
    "py-tf2.15": {"tensorflow": "2.15.1", "keras": "2.15.0"},
    "py-tf2.22": {"tensorflow": "2.22.1", "keras": "3.16.0", "tf_keras": "2.22.0"},
    "litert": {"ai_edge_litert": "2.5.1"},
}
SAVED = "savedmodel/model.export/Session"


def cell(writer, reader, verdict="match", message="", way=SAVED, case=DENSE, **more):
    format, route, loader = way.split("/")
    made = Cell(
        case=case.id,
        writer=writer,
        format=format,
        route=route,
        reader=reader,
        loader=loader if reader else None,
        verdict=verdict,
        message=message,
        max_abs_error=None,
        seconds=0.0,
        finding=None,
        **more,
    )
    return msgspec.structs.replace(made, finding=Causes(VERSIONS.get).finding_id(made))


def run(*cells, cases=(DENSE,), expectations=None):
    results = Results(seed=0, profile="quick", started="2027-01-01T00:00:00+00:00", cells=list(cells))
    results.cases = {case.id: case for case in cases}
    results.runtimes = {
        id: RuntimeInfo(language="python", backend="local", versions=dict(each)) for id, each in VERSIONS.items()
    }
    explain(results, expectations or {})
    return results
