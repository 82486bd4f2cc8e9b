"""The lines of code that a route or loader stands for."""

import ast
import re
from functools import cache

from sixways.findings.source.inline import Inliner
from sixways.findings.source.plain import as_text, names_read, names_set
from sixways.findings.source.worker import satisfied, worker
from sixways.results import RuntimeInfo

_NOTES = {
    "specs": "a tf.TensorSpec for each input",
    "samples": "a few batches of inputs",
    "tensors": "NumPy arrays by name",
    "variables": "the model's variables by LAYER/ROLE",
    "session": "the v1 Session that holds the model",
    "arrays": "your inputs, as NumPy arrays",
}
_USUAL = {"tags": '["serve"]  # unless it was saved with others', "signature": '"serving_default"'}

_C_IMPORT = "TF_GraphImportGraphDef(graph, graph_def, TF_NewImportGraphDefOptions(), status);\n"
_C_SESSION = "TF_Session *session = TF_NewSession(graph, TF_NewSessionOptions(), status);\n"
_C_RUN = "TF_SessionRun(session, NULL, inputs, feeds, n_inputs, outputs, results, n_outputs, NULL, 0, NULL, status);"
_C_CALLS = {
    "savedmodel": "TF_Session *session = TF_LoadSessionFromSavedModel(\n"
    "    TF_NewSessionOptions(), NULL, path, tags, n_tags, graph, meta_graph, status);\n"
    "// The signature in meta_graph names the inputs and outputs.\n",
    "graphdef": _C_IMPORT + _C_SESSION,
    "metagraph": "// The .meta file holds graph_def, and a SaverDef that names filename and restore.\n"
    + _C_IMPORT
    + _C_SESSION
    + "TF_SessionRun(session, NULL, &filename, &prefix, 1, NULL, NULL, 0, &restore, 1, NULL, status);\n",
    "tensorproto": 'TF_OperationDescription *constant = TF_NewOperation(graph, "Const", name);\n'
    'TF_SetAttrType(constant, "dtype", dtype);\n'
    "// value is an AttrValue that holds the TensorProto.\n"
    'TF_SetAttrValueProto(constant, "value", value, size, status);\n'
    "outputs[0].oper = TF_FinishOperation(constant, status);\n" + _C_SESSION,
}

_RUST_RUN = """let mut step = SessionRunArgs::new();
step.add_feed(&graph.operation_by_name_required(&input.name)?, input.index, &tensor);
let token = step.request_fetch(&graph.operation_by_name_required(&output.name)?, output.index);
session.run(&mut step)?;
let result = step.fetch::<f32>(token)?;"""
_RUST_CALLS = {
    "savedmodel": "let bundle = SavedModelBundle::load(&SessionOptions::new(), tags, &mut graph, path)?;\n"
    'let (session, signature) = (&bundle.session, bundle.meta_graph_def().get_signature("serving_default")?);\n'
    "let (input, output) = (signature.get_input(input_key)?.name(), signature.get_output(output_key)?.name());\n",
    "graphdef": "graph.import_graph_def(&std::fs::read(path)?, &ImportGraphDefOptions::new())?;\n"
    "let session = Session::new(&SessionOptions::new(), &graph)?;\n",
}


def route_code(format: str, route: str, writer: RuntimeInfo) -> str:
    """Empty for a route that is not known."""
    known = writer.language == "python" and (format, route) in worker().routes
    return _python(format, route, False, tuple(writer.versions.items())) if known else ""


def loader_code(format: str, loader: str, reader: RuntimeInfo) -> str:
    """Empty for a loader that is not known."""
    if reader.language in ("c", "go") and format in _C_CALLS:
        calls = _C_CALLS[format] + _C_RUN
        return calls if reader.language == "c" else _through_cgo(calls)
    if reader.language == "rust" and format in _RUST_CALLS:
        return _RUST_CALLS[format] + _RUST_RUN
    known = reader.language == "python" and (format, loader) in worker().loaders
    return _python(format, loader, True, tuple(reader.versions.items())) if known else ""


def _through_cgo(calls: str) -> str:
    calls = re.sub(r"TF_\w+ \*(\w+) =", r"\1 :=", calls)
    calls = re.sub(r'"\w+"', r"C.CString(\g<0>)", calls)
    return calls.replace("TF_", "C.TF_").replace("NULL", "nil").replace(";", "")


@cache
def _python(format: str, name: str, loads: bool, pairs: tuple[tuple[str, str], ...]) -> str:
    versions = dict(pairs)
    entry = (worker().loaders if loads else worker().routes)[format, name]
    body = Inliner(versions).statements(entry.function, "results" if loads else None)
    given = set(names_read(body)).difference(*map(names_set, body))
    lines = [f"# {name}: {note}" for name, note in _NOTES.items() if name in given]
    lines += [f"{name} = {value}" for name, value in _USUAL.items() if name in given]
    if entry.declared.get("rebuilds"):
        lines.insert(0, "# model: built again by the same code")
    if not loads:
        imports = sum(isinstance(each, ast.Import | ast.ImportFrom) for each in body)
        body[imports:imports] = ast.parse(f"path = {entry.declared['file']!r}").body
    code = "\n".join([*lines, as_text(body)])
    if not satisfied("tensorflow>=2", versions):
        code = code.replace("v1.disable_eager_execution()\n", "")
    return re.sub(r"(?<![\w.])v1\.", "tf.compat.v1." if satisfied("tensorflow>=1.15", versions) else "tf.", code)
