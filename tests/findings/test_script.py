import ast
import builtins
import symtable

import msgspec
import numpy as np
import pytest

from scripts import run_script, shortfall
from sixways.cases.inputs import calls_for, tensors_for
from sixways.cases.model import Case, Input, LooseTensor
from sixways.findings.script import render_script
from sixways.findings.scripts.data_code import calls_function, tensors_function
from sixways.findings.source.worker import satisfied, worker
from sixways.matrix.cells import blank
from sixways.results import Finding, Results, RuntimeInfo
from sixways.runtimes.protocol import Loader, Route, encode
from support.rendering import RUNTIMES
from support.running import DENSE, case, layer, plan, run_jobs

TANGLED = Case(
    "rnn",
    (Input((3,), "int32"), Input((3, 2))),
    (
        layer("Embedding", input_dim=7, output_dim=2, mask_zero=True),
        layer("Bidirectional", layer("GRU", units=2, return_state=True)),
        layer("Functional", layer("Dense", units=2), layer("Add", inputs=["x0", "l00"]), inputs=["x1"]),
        layer(
            "Sequential", layer("TimeDistributed", layer("Dense", units=3)), layer("LayerNormalization", axis=[1, 2])
        ),
    ),
    seed=5,
    tensors=(
        LooseTensor("string", (2, 4)),
        LooseTensor("float16", (7,)),
        LooseTensor("complex64"),
        LooseTensor("uint64", (0, 2)),
    ),
)


def script_for(model, cell, runtimes=RUNTIMES, title="A title"):
    finding = Finding(
        title=title, why="", advice="", known=False, rank="not-promised", promised=False, promise="", cells=1,
        new_cells=1, smallest_case=model.id, example=cell,
    )  # fmt: skip
    return render_script(Results(seed=0, profile="", started="", runtimes=runtimes, cases={model.id: model}), finding)


def undefined(script):
    top = symtable.symtable(script, "script.py", "exec")
    defined = {each.get_name() for each in top.get_symbols() if each.is_assigned() or each.is_imported()}
    tables, used = [top], set()
    for table in tables:
        tables += table.get_children()
        used |= {each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()}
    return used - defined - set(dir(builtins))


def cells_of_every_route_and_loader():
    def offering(entry):
        python = (id for id, info in RUNTIMES.items() if info.language == "python")
        return [id for id in python if satisfied(entry.declared["needs"], RUNTIMES[id].versions)]

    routes, loaders = worker().of_matrix()
    for key, route in routes.items():
        for writer in offering(route):
            yield blank(TANGLED.id, writer, Route(*key))
    for key, loader in loaders.items():
        route = next(each for each in routes if each[0] == key[0])
        writer = offering(worker().routes[route])[-1]
        through_c = ["c-tf1.15", "c-tf2.15"] * (key[0] in ("savedmodel", "graphdef", "metagraph", "tensorproto"))
        for reader in offering(loader) + through_c:
            yield blank(TANGLED.id, writer, Route(*route), reader, Loader(*key))


@pytest.mark.parametrize("verdict", ["mismatch", "timeout"])
def test_every_route_and_loader_renders_to_a_whole_script(verdict):
    for cell in cells_of_every_route_and_loader():
        script = script_for(TANGLED, msgspec.structs.replace(cell, verdict=verdict, tolerance=0.1))
        ast.parse(script, feature_version=(3, 6))
        assert "def write(" in script and "architecture" not in script, cell.key
        assert undefined(script) == set(), cell.key


def test_the_index_has_what_the_workers_declare(pool):
    hello = pool.greet("py-tf2.22")
    for table, declared in ((worker().routes, hello.routes), (worker().loaders, hello.loaders)):
        offered = {key for key, entry in table.items() if satisfied(entry.declared["needs"], hello.versions)}
        assert offered == {(each.format, each.name) for each in declared}


@pytest.mark.parametrize("model", [TANGLED, DENSE, case((3, 2), layer("Masking", mask_value=0.1), batch=2)])
def test_a_script_has_the_same_calls_and_tensors(model):
    script = {"np": np, "SEED": model.seed}
    exec(f"{calls_function(model)}\n{tensors_function(model)}", script)

    def exactly(arrays):
        return [(each.dtype, each.shape, encode(each)) for each in arrays]

    assert list(map(exactly, script["make_calls"]())) == list(map(exactly, calls_for(model)))
    assert exactly(script["make_tensors"]().values()) == exactly(tensors_for(model).values())


def test_text_stays_text():
    awkward = "coding: utf-7 \"\"\" ''' \\\nimport this\rimport this\x0c\x00\u2028 {{ 1 }} \\"
    cell = msgspec.structs.replace(
        blank(DENSE.id, "py-tf2.15", Route("keras-h5", "model.save")), verdict="export-error"
    )
    script = script_for(DENSE, msgspec.structs.replace(cell, message=awkward, diagnosis=awkward), title=awkward)
    assert ast.dump(ast.parse(script.encode())) == ast.dump(ast.parse(script_for(DENSE, cell)))


def test_the_header_installs_the_whole_lock():
    lock = [f"some-package-{number}==1.{number}" for number in range(30)]
    writer = msgspec.structs.replace(RUNTIMES["py-tf2.15"], python="3.11.9", requirements=lock)
    script = script_for(DENSE, blank(DENSE.id, "mine", Route("keras-h5", "model.save")), {"mine": writer})
    commands = [line.split() for line in script.replace("\\\n#", "").splitlines() if line.startswith("#   uv")]
    assert commands[0][1:6] == ["uv", "venv", "--python", "3.11", "writer"]
    assert commands[1][1:] == ["uv", "pip", "install", "--python", "writer", "--no-deps", *lock]


@pytest.mark.parametrize(
    ("model", "writer", "format", "route", "reader", "loader", "verdict"),
    [
        (
            case((3, 2), layer("LSTM", units=2, stateful=True), batch=1),
            "py-tf2.8",
            "graphdef",
            "freeze",
            "py-tf2.8",
            None,
            "export-error",
        ),
        (DENSE, "py-tf2.22", "keras-h5", "model.save", "py-tf1.15", "load_model", "load-error"),
        (DENSE, "py-tf2.8", "checkpoint", "tf.train.Checkpoint", "py-tf2.22", "tf.train.Checkpoint", "mismatch"),
        (DENSE, "py-tf2.8", "metagraph", "Saver", "c-tf2.8", "SaverDef", "match"),
        (TANGLED, "py-tf2.8", "keras-h5", "model.save", "py-tf2.8", "load_model", "match"),
    ],
)
def test_a_script_does_what_its_cell_did(pool, catalogue, model, writer, format, route, reader, loader, verdict):
    cells = run_jobs(pool, plan(pool, [model], [writer], [reader], [format], [route]))
    [cell] = [each for each in cells if each.loader == loader]
    assert cell.verdict == verdict, cell.message
    runtimes = {
        id: RuntimeInfo(language=catalogue[id].worker, backend="local", versions=pool.greet(id).versions)
        for id in (writer, reader)
    }
    outcome = run_script(script_for(model, cell, runtimes), cell, catalogue)
    if verdict == "match":
        assert not outcome.failed and "The outputs match." in outcome.output, outcome.output
    else:
        assert shortfall(cell, outcome) == "", outcome.output
