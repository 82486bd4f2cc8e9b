"""The snippets are built and run, and must print the known answers."""

import re

import msgspec
import pytest

from sixways.artifacts.description import Description, Port, Signature
from sixways.artifacts.model import Choice, Model
from sixways.artifacts.recognise import open_model
from sixways.checking.snippets import snippet
from sixways.checking.snippets.feeds import stand_ins
from sixways.checking.snippets.literals import DTYPES
from support.compiling import printed_values, run_compiled, run_python
from support.echo import write_echo

NATIVE = {"savedmodel": "TF_LoadSessionFromSavedModel", "graphdef": "TF_GraphImportGraphDef", "metagraph": "SaverDef"}
HOSTILE = "a\"b'c\\d\n*/ /* %s %d ??/ {{ x }} é😀\x017\\"
HALF, TFX = "half-plus-two-tf1/saved_model", "tfx-transform-vocab/saved_model"
FROZEN, META = "tf2onnx-regression/frozen.pb", "tf2onnx-regression/checkpoint"
ENDS = {"feeds": ["X:0"], "fetches": ["pred:0"]}
PRED = {"pred:0": 1.263487}
SINE = pytest.approx(0.8415, abs=0.05)


def tf(runtime):
    return {"tensorflow": runtime.partition("tf")[2]}


def written(path, language, loader, versions, **choice):
    with open_model(path) as model:
        signature = model.choose(Choice(**choice))
        return snippet(model, signature, {}, language, loader or NATIVE[model.description.format], versions)


def firsts(printed, names):
    values = printed_values(printed)
    return {name: float(values[name][0]) for name in names}


def bare(format, path, **fields):
    description = Description(path=str(path), format=format)
    return Model(description=description, files={}, entry="model", shown=str(path), choose=None, **fields)


# Most use old wheels, which link several times faster.
@pytest.mark.parametrize(
    ("runtime", "path", "choice", "answers"),
    [
        ("c-tf2.8", HALF, {"signature": "regress_x_to_y"}, {"outputs": 2.5}),
        ("c-tf2.8", "mlnet-dtypes/saved_model", {}, {"o_f64": 1, "o_u8": 1, "o_u64": 1}),
        ("c-tf2.8", "counter/saved_model", {"signature": "incr_counter"}, {"output": 1}),
        ("c-tf2.8", "rust-addition/model.pb", {}, {"z:0": 2}),
        ("c-tf1.15", META, ENDS, PRED),
        ("go-tf2.22", HALF, {"signature": "regress_x_to_y"}, {"outputs": 2.5}),
        ("go-tf2.8", FROZEN, {}, PRED),
        ("go-tf2.8", META, ENDS, PRED),
    ],
)
def test_c_and_go_print_the_known_answers(catalogue, models, runtime, path, choice, answers):
    program = written(models / path, catalogue[runtime].worker, None, tf(runtime), **choice)
    assert firsts(run_compiled(catalogue, runtime, program), answers) == pytest.approx(answers, abs=1e-5)


@pytest.mark.parametrize("runtime", ["c-tf2.8", "c-tf1.15", "go-tf2.8"])
def test_every_dtype_and_hostile_names_come_back(catalogue, tmp_path, runtime):
    signature = write_echo(tmp_path / HOSTILE.replace("/", ""), DTYPES, [HOSTILE, "serve"], HOSTILE, HOSTILE)
    model = bare("savedmodel", tmp_path / HOSTILE.replace("/", ""), words=[HOSTILE.encode()])
    shapes = {port.name: (2, 1) for port in signature.inputs}
    program = snippet(model, signature, shapes, catalogue[runtime].worker, NATIVE["savedmodel"], tf(runtime))
    printed = run_compiled(catalogue, runtime, program).translate(dict.fromkeys(b"[]()"))
    ones = {"bool": "true", "complex64": "1+0i", "complex128": "1+0i", "string": HOSTILE}
    assert printed == "".join(f"{HOSTILE}{name}: {ones.get(name, 1)} {ones.get(name, 1)}\n" for name in DTYPES)


def test_a_failure_ends_the_program_with_its_reason(catalogue, tmp_path):
    signature = write_echo(tmp_path / "model", ["float32"])
    signature = msgspec.structs.replace(signature, outputs=(Port(name="y", tensor=f"{HOSTILE}:1"),))
    program = snippet(bare("savedmodel", tmp_path / "model"), signature, {}, "c", NATIVE["savedmodel"], tf("tf1.15"))
    with pytest.raises(AssertionError, match=re.escape('No such operation: a"b')):
        run_compiled(catalogue, "c-tf1.15", program)


PYTHON = {
    "py-tf2.15": [
        (HALF, "Session", {"signature": "regress_x_to_y"}, {"outputs": 2.5}),
        (HALF, "tf.saved_model.load", {}, {"y": 2.5}),
        (TFX, "tf.saved_model.load", {}, {"payment_type_xf": None}),
        (FROZEN, "import_graph_def", {}, PRED),
        (META, "import_meta_graph", ENDS, PRED),
        ("hls4ml-json-weights/KERAS_3layer.json", "model_from_json", {}, {"output_softmax": None}),
        ("hello-world/hello_world_float.tflite", "by name", {}, {"dense_2": SINE}),
    ],
    "py-tf2.22": [
        ("idaes-keras-v3/PT_data_2_10_10_2_sigmoid.keras", "safe_mode=False", {}, {}),
        ("hand-keypoint/keypoint_classifier.hdf5", "tf_keras", {}, {"dense_2": None}),
    ],
    "py-tf1.15": [
        (HALF, "tf.saved_model.load", {}, {"y": 2.5}),
    ],
    "py-tf1.2": [(FROZEN, "import_graph_def", {}, PRED), ("rust-train-serve-tags/saved_model", "Session", {}, {})],
    "litert": [
        ("hello-world/hello_world_float.tflite", "by position", {}, {"StatefulPartitionedCall:0": SINE}),
        ("hand-keypoint/keypoint_classifier.tflite", "by name", {}, {"Identity": None}),
    ],
    "onnxruntime": [("tract-tf2onnx/example.onnx", "InferenceSession", {}, {"dense_1": None})],
}


@pytest.mark.parametrize("runtime", PYTHON)
def test_python_prints_the_known_answers(catalogue, models, runtime):
    versions = {"litert": {"ai_edge_litert": "2.5.1"}, "onnxruntime": {}}.get(runtime, tf(runtime))
    rows = PYTHON[runtime]
    programs = [written(models / path, "python", loader, versions, **choice) for path, loader, choice, _ in rows]
    for (*_, answers), printed in zip(rows, run_python(catalogue, runtime, programs), strict=True):
        found = firsts(printed, answers)
        assert printed
        assert all(answer is None or round(found[name], 6) == answer for name, answer in answers.items()), printed


def test_python_keeps_hostile_names_as_text(catalogue, tmp_path):
    folder, text = tmp_path / HOSTILE.replace("/", ""), tmp_path / "graph.pbtxt"
    signature = write_echo(folder, ["string"], [HOSTILE], HOSTILE, HOSTILE)
    text.write_text(
        'node { name: "in_string" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }'
        'node { name: "out_string" op: "Identity" input: "in_string" attr { key: "T" value { type: DT_STRING } } }'
    )
    programs = [
        snippet(bare(format, path, words=[HOSTILE.encode()]), signature, {}, "python", loader, tf("tf1.2"))
        for format, path, loader in [("savedmodel", folder, "Session"), ("graphdef-text", text, "import_graph_def")]
    ]
    assert run_python(catalogue, "py-tf1.2", programs) == [f"{HOSTILE}string: {HOSTILE.encode()}\n"] * 2


def test_sparse_and_ragged_parts_agree_with_each_other():
    shapes = {"s_indices": (2, 2), "s_values": (2,), "s_dense_shape": (2,), "r_0": (4,), "r_1": (2,), "r_2": (3,)}
    ports = tuple(Port(name=name, dtype="int64", sparse=name[0]) for name in shapes)
    values = [feed.values for feed in stand_ins(Signature(inputs=ports), shapes, [])]
    assert values == [[0, 0, 1, 0], [1], [2, 1], [1], [0, 2], [0, 2, 4]]


def test_readers_that_need_the_same_code_get_the_same_text():
    model = bare("savedmodel", "model")
    inputs, outputs = (Port(name="x", tensor="x:0", dtype="float32"),), (Port(name="y", tensor="f:1", dtype="int8"),)
    signature = Signature(name="f", tags=("serve",), inputs=inputs, outputs=outputs)

    def texts(language, loader, *versions):
        return {snippet(model, signature, {}, language, loader, {"tensorflow": each}) for each in versions}

    assert len(texts("c", NATIVE["savedmodel"], "1.15.5", "2.22.1")) == 1
    assert len(texts("python", "Session", "1.2.1", "1.9.0", "1.15.5", "2.22.1")) == 2
    assert texts("python", "unheard of", "2.22.1") == texts("rust", "Session", "2.22.1") == {None}
    [go] = texts("go", NATIVE["savedmodel"], "2.4.4", "2.22.1")
    assert 'tags: []string{"serve"}' in go.code
    assert 'output "y": operation "f", index 1' in go.code
