"""A finding as one Python file that needs no sixways: `write` saves the model, and `read` loads and calls it."""

import ast
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
import msgspec

from sixways.cases.model import Case, output_names
from sixways.findings.scripts.data_code import calls_function, tensors_function
from sixways.findings.scripts.excerpt import Excerpt, plan_call
from sixways.findings.scripts.header import header
from sixways.findings.scripts.keras_code import model_functions
from sixways.findings.source.plain import names_read
from sixways.findings.source.worker import Versions, satisfied, worker
from sixways.results import Cell, Finding, Results, RuntimeInfo
from sixways.runtimes.protocol import Exported

_C_FORMATS = ("savedmodel", "graphdef", "metagraph", "tensorproto")
_MODULES = ("ctypes", "faulthandler", "functools", "importlib.machinery", "io", "json", "os", "re", "struct", "sys",
            "tempfile")  # fmt: skip
_LEAST_PATIENCE = 60  # seconds


class Step(NamedTuple):
    made: dict[str, str]  # the code of what it asks for, by name
    call: str
    versions: Versions

    @property
    def cleans(self) -> bool:
        return "cleanup" in names_read(map(ast.parse, [*self.made.values(), self.call]))


def render_script(results: Results, finding: Finding) -> str:
    cell, case = finding.example, results.cases[finding.smallest_case]
    writer = results.runtimes[cell.writer]
    reader = results.runtimes[cell.reader] if cell.reader else None
    if missing := _missing(cell, reader):
        return f"{header(results, finding)}\n\nraise SystemExit({f'There is no Python code for {missing}.'!r})\n"
    return f"{header(results, finding)}\n\n{_program(cell, case, writer, reader)}\n"


def _missing(cell: Cell, reader: RuntimeInfo | None) -> str:
    """A worker of the user's own may declare anything."""
    if (cell.format, cell.route) not in worker().routes:
        return f"the route {cell.route}"
    if not reader:
        return ""
    if reader.language == "rust" and "tensorflow crate" in cell.message:
        return "a limit of Rust's tensorflow crate, which the C API does not have"
    known = (cell.format, cell.loader) in worker().loaders if reader.language == "python" else cell.format in _C_FORMATS
    return "" if known else f"the loader {cell.loader}"


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("scripts"))
    return jinja2.Environment(loader=loader, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)


def _program(cell: Cell, case: Case, writer: RuntimeInfo, reader: RuntimeInfo | None) -> str:
    route = worker().routes[cell.format or "", cell.route or ""]
    given = {"seed": "SEED", "samples": "list(make_calls())", "tensors": "make_tensors()"}
    write = Step(*plan_call(route.function, writer.versions, given), writer.versions)
    read, binds, c_api = None, "name", []
    if reader and reader.language == "python":
        loader = worker().loaders[cell.format or "", cell.loader or ""]
        given = {"seed": "DECOY_SEED"} | {name: f'saved["{name}"]' for name in Exported.__struct_fields__}
        read = Step(*plan_call(loader.function, reader.versions, given), reader.versions)
        binds = loader.declared["binds"]
    elif reader:
        read = Step({}, "load_with_c_api(saved)", {})
        tstrings = satisfied("tensorflow>=2.4", reader.versions)
        c_api = [_templates().get_template("c_api.py.jinja").render(format=cell.format, tstrings=tstrings).strip()]
    steps = _steps(cell, case, route.declared, write, read, binds)

    own = {
        "SEED": f"SEED = {case.seed}",
        "TOLERANCE": f"TOLERANCE = {cell.tolerance!r}",
        **model_functions(case),
        "make_calls": calls_function(case),
        "make_tensors": tensors_function(case),
    }
    excerpt = Excerpt(own, _assumed(write, read))
    for function in ast.parse(steps).body:
        in_write = isinstance(function, ast.FunctionDef) and function.name == "write"
        excerpt.take(ast.unparse(function), read.versions if read and not in_write else write.versions)
    if c_api:
        excerpt.take("Runner", {})
    constants = [each for each in excerpt.definitions if not each.startswith(("def ", "class "))]
    functions = [each for each in excerpt.definitions if each not in constants]
    code = "\n\n\n".join(["\n".join(constants), *functions, *c_api, steps, _main(cell, write, read)])
    return f"{_imports(code, excerpt.imports, write, read)}\n\n{code.lstrip()}"


def _steps(cell: Cell, case: Case, route: Mapping[str, str], write: Step, read: Step | None, binds: str) -> str:
    tensors = route["precision"] == "exact"
    compares = bool(read) and cell.verdict in ("match", "mismatch")
    # What a reader is told unless the route says otherwise.
    defaults = {each.name: each.default for each in msgspec.structs.fields(Exported) if not each.required}
    told = {name: value for name, value in defaults.items() if value and cell.format == "savedmodel"}
    steps = _templates().get_template("steps.py.jinja")
    return steps.render(
        write=write,
        read=read,
        file=json.dumps(f"/{route['file']}"),
        told=json.dumps({"path": None, **told}).replace("null", "path", 1),
        tensors=tensors,
        compares=compares,
        inputs=len(case.inputs),
        names_inputs=not (read and "model" in read.made) and not str(cell.format).startswith("keras"),
        by_name=bool(read) and binds == "name" and not tensors and (compares or len(case.inputs) > 1),
        tolerance=cell.tolerance,
        # Each output has its own tolerance, and the cell has only that of the worst.
        judged=cell.sample.output if cell.sample and len(output_names(case.layers)) > 1 else None,
    ).strip()


def _assumed(write: Step, read: Step | None) -> dict[str, bool]:
    """A script that builds no model in a v1 graph needs no code for that."""
    builders = [write, read] if read and "tensorflow" in read.versions else [write]
    eager = all(satisfied("tensorflow>=2", step.versions) and "graph" not in step.made for step in builders)
    return {"tf.executing_eagerly()": True} if eager else {}


def _main(cell: Cell, write: Step, read: Step | None) -> str:
    def run(name: str, step: Step | None) -> str:
        if step and step.cleans:
            return f"    with ExitStack() as cleanup:\n        {name}(cleanup)"
        return f"    {name}()"

    lines = ['if sys.argv[1:] == ["write"]:', run("write", write), 'elif sys.argv[1:] == ["read"]:', run("read", read)]
    if cell.verdict == "timeout":
        lines.insert(0, f"faulthandler.dump_traceback_later({max(round(cell.seconds), _LEAST_PATIENCE)}, exit=True)")
    return "\n".join([*lines, "else:", '    sys.exit("Usage: python script.py write|read")'])


def _imports(code: str, borrowed: set[str], write: Step, read: Step | None) -> str:
    used = set(names_read([ast.parse(code)]))
    standard = borrowed - {"import numpy as np"} | {f"import {name}" for name in _MODULES if name.split(".")[0] in used}
    standard |= {worker().imports[name] for name in ("ExitStack", "Path") if name in used} | {"import os"}
    lines = [*sorted(standard, key=lambda line: (line.startswith("from"), line)), "", "import numpy as np", ""]
    lines.append('os.environ["CUDA_VISIBLE_DEVICES"] = "-1"')

    def tensorflow(versions: Versions) -> list[str]:
        if "tensorflow" not in versions:
            return []
        names = {"keras": "tf.keras", "v1": "tf.compat.v1"} if satisfied("tensorflow>=1.15", versions) else {"v1": "tf"}
        return ["import tensorflow as tf", *(f"{name} = {value}" for name, value in names.items() if name in used)]

    writing, reading = tensorflow(write.versions), tensorflow((read or write).versions)
    if writing == reading:
        return "\n".join(lines + writing)
    branches = [('if sys.argv[1:] == ["write"]:', writing), ("else:", reading)]
    return "\n".join(lines + ["\n    ".join([test, *body]) for test, body in branches if body])
