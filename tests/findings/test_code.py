import ast
import builtins

import pytest

from sixways.findings.code import loader_code, route_code
from sixways.findings.source.plain import names_read, names_set
from sixways.findings.source.worker import satisfied, worker
from sixways.results import RuntimeInfo
from support.rendering import RUNTIMES

USERS_OWN = {
    "tf", "keras", "np", "Path", "path", "model", "specs", "samples", "tensors", "variables", "session", "inputs",
    "outputs", "arrays", "tags", "signature",
}  # fmt: skip


@pytest.mark.parametrize("id", [id for id, info in RUNTIMES.items() if info.language == "python"])
def test_every_route_and_loader_has_code_without_plumbing(id):
    for table, code_of in zip(worker().of_matrix(), (route_code, loader_code), strict=True):
        for key in (key for key, entry in table.items() if satisfied(entry.declared["needs"], RUNTIMES[id].versions)):
            module = ast.parse(code_of(*key, RUNTIMES[id]))
            own = {each.arg for each in ast.walk(module) if isinstance(each, ast.arg)} | names_set(module)
            own |= {each.name for each in ast.walk(module) if isinstance(each, ast.alias)}
            assert "path" in names_read([module]), key
            assert set(names_read([module])) - own - set(dir(builtins)) <= USERS_OWN, key


def test_code_fits_the_runtime():
    assert route_code("tflite", "dynamic range", RUNTIMES["py-tf2.15"]).splitlines() == [
        'path = "model.tflite"',
        "converter = tf.lite.TFLiteConverter.from_keras_model(model)",
        "converter.optimizations = [tf.lite.Optimize.DEFAULT]",
        "Path(path).write_bytes(converter.convert())",
    ]
    assert "from_session(session, inputs, outputs)" in route_code("tflite", "dynamic range", RUNTIMES["py-tf1.15"])
    assert "from ai_edge_litert.interpreter import" in loader_code("tflite", "by name", RUNTIMES["litert"])
    assert "compat" not in loader_code("graphdef", "import_graph_def", RUNTIMES["py-tf1.2"])


def test_c_and_go_get_the_calls_of_the_c_api():
    go = RuntimeInfo(language="go", backend="local")
    assert "= TF_LoadSessionFromSavedModel(" in loader_code("savedmodel", "", RUNTIMES["c-tf2.15"])
    assert "session := C.TF_LoadSessionFromSavedModel(" in loader_code("savedmodel", "", go)


def test_what_is_unknown_has_no_code():
    assert route_code("savedmodel", "other", RUNTIMES["py-tf2.15"]) == ""
    assert loader_code("savedmodel", "other", RUNTIMES["py-tf2.15"]) == ""
    assert loader_code("tflite", "other", RUNTIMES["c-tf2.15"]) == ""
    assert loader_code("savedmodel", "Session", RuntimeInfo(language="swift", backend="local")) == ""
