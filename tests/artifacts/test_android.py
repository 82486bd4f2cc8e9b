import json
import re
import shutil
import subprocess

import flatbuffers
import pytest
import tflite

from sixways.artifacts.android import android_answers, android_needs
from sixways.artifacts.android.header import ops_to_register
from sixways.artifacts.android.versions import first_runtimes, numbers, oldest_runtime
from sixways.artifacts.recognise import open_model
from sixways.errors import BadInput
from support.compiling import run_script
from support.keras_files import DENSE, write_h5
from support.running import need, sixways

# Writes graphs and TFLite files, and what TensorFlow's own tool says of each graph.
MAKE = """
import json, os, pathlib, random
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import numpy as np, tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2
from tensorflow.python.framework import op_def_registry
from tensorflow.python.tools import selective_registration_header_lib as tool
tf.get_logger().setLevel("ERROR")

@tf.function
def mixed(x, words):
    sums = [tf.reduce_sum(tf.cast(x, each) * 2) for each in ("float64", "float16", "int64", "uint8", "complex64")]
    looped = tf.while_loop(lambda y: y[0, 0] < 9, lambda y: [y @ y], [x])
    return sums, looped, tf.gather(words, tf.argmax(x)), tf.nn.depth_to_space(tf.reshape(x, [1, 1, 1, 4]), 2)
graphs = {"mixed": mixed.get_concrete_function(tf.ones([2, 2]), tf.constant(["a"])).graph.as_graph_def()}

graphs["every"], draw = tf.compat.v1.GraphDef(), random.Random(0)
for op in filter(None, map(op_def_registry.get, dir(tf.raw_ops))):
    for number in range(4):
        node = graphs["every"].node.add(name=f"{op.name}_{number}", op=op.name)
        for attr in op.attr:
            dtype = draw.choice(list(attr.allowed_values.list.type) or [1, 3, 7, 9])
            if attr.type == "type" and (number or not attr.HasField("default_value")):
                node.attr[attr.name].type = dtype
            elif attr.type == "list(type)":
                node.attr[attr.name].list.type.extend([dtype, dtype])

def read(kind, name):
    return kind.FromString(pathlib.Path(os.environ["REGRESSION"], name).read_bytes())
if "REGRESSION" in os.environ:
    graphs["frozen.pb"] = read(tf.compat.v1.GraphDef, "frozen.pb")
    graphs["checkpoint"] = read(meta_graph_pb2.MetaGraphDef, "checkpoint/model.meta").graph_def
    graphs["saved_model"] = read(saved_model_pb2.SavedModel, "saved_model/saved_model.pb").meta_graphs[0].graph_def

weights = np.random.default_rng(0).normal(size=[64, 64]).astype("float32")
def convert(name, function, **options):
    concrete = tf.function(function, autograph=False).get_concrete_function(tf.ones([1, 64]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete])
    for key, value in options.items():
        setattr(converter, key, value)
    pathlib.Path(f"{name}.tflite").write_bytes(converter.convert())
    return concrete.graph.as_graph_def()
dense, small = lambda x: x @ weights, [tf.lite.Optimize.DEFAULT]
convert("float32", dense)
convert("int8-weights", dense, optimizations=small)
convert("float16", dense, optimizations=small, target_spec=tf.lite.TargetSpec(supported_types=[tf.float16]))
convert("int8", dense, optimizations=small, representative_dataset=lambda: [[weights[:1]]])
select = tf.lite.TargetSpec({tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS})
graphs["flex"] = convert("flex", lambda x: tf.math.erf(tf.math.cumprod(x @ weights)), target_spec=select)

told = {}
for name, graph in graphs.items():
    pathlib.Path(name).write_bytes(graph.SerializeToString())
    pairs = tool.get_ops_and_kernels("rawproto", [name], "NoOp:NoOp,_Recv:RecvOp,_Send:SendOp")
    told[name] = {"pairs": pairs, "header": tool.get_header([name])}
pathlib.Path("told.json").write_text(json.dumps(told))
"""

# An interpreter resolves a file's operators before it looks at anything else.
RESOLVE = """
import glob, json
from tflite_runtime.interpreter import Interpreter
refused = []
for path in glob.glob("*.tflite"):
    try:
        Interpreter(path)
    except ValueError as error:
        if "Didn't find op" in str(error) or "out of range" in str(error):
            refused.append(path)
print(json.dumps(refused))
"""


@pytest.fixture(scope="module")
def fresh(catalogue, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("android")
    try:
        given = (
            f"import os; os.environ['REGRESSION'] = {str(request.getfixturevalue('models') / 'tf2onnx-regression')!r}"
        )
    except pytest.skip.Exception:
        given = ""
    (folder / "make.py").write_text(given + MAKE)
    run_script(catalogue, "py-tf2.22", folder / "make.py", folder)
    return folder


def needs(path):
    with open_model(path) as model:
        return android_needs(model)


def answers(path):
    with open_model(path) as model:
        return " ".join(android_answers(model))


def header(path):
    with open_model(path) as model:
        return ops_to_register(model)[0]


def agrees_with_the_tool(path, fresh):
    told = json.loads((fresh / "told.json").read_text())[path.name]
    assert list(map(list, needs(path).kernels)) == told["pairs"]
    names = re.compile(r'"(.+)"|GRADIENT (\w+)')
    assert names.findall(header(path)) == names.findall(told["header"])


@pytest.mark.parametrize("name", ["frozen.pb", "checkpoint", "saved_model"])
def test_a_real_model_registers_what_tensorflows_tool_says(models, fresh, name):
    agrees_with_the_tool(models / "tf2onnx-regression" / name, fresh)


@pytest.mark.parametrize("name", ["mixed", "every"])
def test_functions_dtypes_and_every_op_register_what_the_tool_says(fresh, name):
    agrees_with_the_tool(fresh / name, fresh)


def test_the_header_compiles_and_selects(fresh):
    compiler = need(shutil.which("c++"), "a C++ compiler")
    checks = """
    static_assert(SHOULD_REGISTER_OP("Erf") && SHOULD_REGISTER_OP("_Send") && !SHOULD_REGISTER_OP("Erfc"), "");
    static_assert(SHOULD_REGISTER_OP_KERNEL("UnaryOp< CPUDevice,functor::erf<float> > "), "");
    static_assert(!SHOULD_REGISTER_OP_KERNEL("UnaryOp<CPUDevice, functor::erf<double>>"), "");
    """
    code = header(fresh / "flex.tflite") + checks
    subprocess.run([compiler, "-std=c++11", "-fsyntax-only", "-xc++", "-"], input=code.encode(), check=True)


def test_flex_ops_are_named_and_foreseen(fresh):
    converted, graph = needs(fresh / "flex.tflite"), needs(fresh / "flex")
    assert converted.select_ops == graph.select_ops == ["Cumprod", "Erf"]
    assert {each.op for each in converted.kernels} == {"Cumprod", "Erf", "NoOp", "_Recv", "_Send"}
    assert set(converted.kernels) < set(graph.kernels)
    assert "It needs the select-TF-ops library, for Cumprod, Erf." in answers(fresh / "flex.tflite")
    assert "estimate" in answers(fresh / "flex")


@pytest.mark.parametrize("precision", ["float32", "float16", "int8-weights", "int8"])
def test_precision_and_the_converters_own_oldest_runtime(fresh, precision):
    with open_model(fresh / f"{precision}.tflite") as model:
        assert model.description.precision == precision
        found = android_needs(model)
        with pytest.raises(BadInput, match="no Flex ops"):
            ops_to_register(model)
    assert found.builtins_only
    assert found.oldest_runtime.by_operators == found.oldest_runtime.by_metadata


def only_lists(op, version):
    builder, number = flatbuffers.Builder(), getattr(tflite.BuiltinOperator, op)
    tflite.OperatorCodeStart(builder)
    tflite.OperatorCodeAddDeprecatedBuiltinCode(builder, min(number, 127))
    tflite.OperatorCodeAddBuiltinCode(builder, number)
    tflite.OperatorCodeAddVersion(builder, version)
    code = builder.EndObject()
    builder.StartVector(4, 1, 4)
    builder.PrependUOffsetTRelative(code)
    codes = builder.EndVector()
    builder.StartVector(4, 0, 4)
    nothing = builder.EndVector()
    tflite.ModelStart(builder)
    tflite.ModelAddSubgraphs(builder, nothing)
    tflite.ModelAddBuffers(builder, nothing)
    tflite.ModelAddVersion(builder, 3)
    tflite.ModelAddOperatorCodes(builder, codes)
    builder.Finish(builder.EndObject(), b"TFL3")
    return builder.Output()


@pytest.mark.parametrize("version", ["2.7", "2.14"])
def test_interpreters_refuse_what_the_table_says(catalogue, fresh, tmp_path, version):
    oldest = {}
    for path in fresh.glob("*.tflite"):
        shutil.copy(path, tmp_path)
        oldest[path.name] = needs(path).oldest_runtime.version
    for (op, number), first in first_runtimes().items():
        if not hasattr(tflite.BuiltinOperator, op):
            continue
        (tmp_path / f"{op}-{number}.tflite").write_bytes(only_lists(op, number))
        oldest[f"{op}-{number}.tflite"] = first
    (tmp_path / "resolve.py").write_text(RESOLVE)
    refused = json.loads(run_script(catalogue, f"tflite-{version}", tmp_path / "resolve.py", tmp_path))
    too_new = {name for name, first in oldest.items() if numbers(first) > numbers(version)}
    assert set(refused) == too_new - {"RANDOM_STANDARD_NORMAL-1.tflite"}  # which 2.7 has, and the table puts at 2.8


def test_the_later_of_table_and_metadata_counts():
    assert oldest_runtime({"ADD": [1], "GELU": [1]}, "1.5.0").version == "2.9"
    assert oldest_runtime({"ADD": [1]}, "2.10.0").version == "2.10"
    found = oldest_runtime({"ADD": [1, 99]}, "\x1b")
    assert (found.version, found.decided_by, found.unknown) == ("1.5", [("ADD", 1)], [("ADD", 99)])


def test_a_file_without_metadata_that_interpreters_refuse(models):
    told = answers(models / "person-detect-int8/person_detect.tflite")
    assert told.startswith("Interpreters refuse it")
    assert "is 1.14, because of AVERAGE_POOL_2D v2" in told
    assert "Its metadata does not say." in told


def test_a_saver_forces_nothing(models):
    assert needs(models / "tf2onnx-regression/saved_model").builtins_only


def test_other_formats(models, tmp_path):
    assert "sixways convert" in answers(write_h5(tmp_path / "m.h5", DENSE))
    assert answers(models / "tract-tf2onnx/example.onnx") == ""
    with pytest.raises(BadInput, match="no TensorFlow graph"):
        header(tmp_path / "m.h5")


def test_the_command(fresh):
    assert sixways("inspect", fresh / "flex", "--ops-to-register").stdout == header(fresh / "flex") + "\n"
    found = json.loads(sixways("inspect", fresh / "flex.tflite", "--json").stdout)["android"]
    assert ["NoOp", "NoOp"] in found["kernels"]
    assert list(found["builtins"]) == ["FULLY_CONNECTED"]
