"""Small TensorFlow graphs, written without TensorFlow."""

from google.protobuf import text_format

from sixways.artifacts.graphs import open_graph_file, open_graph_folder
from sixways.artifacts.graphs.protos import message_class


def node(name, op, *inputs, field="node", **attrs):
    takes = "".join(f'input: "{each}" ' for each in inputs)
    values = "".join(f'attr {{ key: "{key}" value {{ {value} }} }} ' for key, value in attrs.items())
    return f'{field} {{ name: "{name}" op: "{op}" {takes}{values}}}\n'


def placeholder(name, dtype="FLOAT"):
    return node(name, "Placeholder", dtype=f"type: DT_{dtype}")


def text(name, *values, field="node"):
    given = " ".join(f'string_val: "{each}"' for each in values)
    return node(name, "Const", field=field, dtype="type: DT_STRING", value=f"tensor {{ dtype: DT_STRING {given} }}")


def function(name, arguments, body):
    takes = "".join(f'input_arg {{ name: "{each}" }} ' for each in arguments)
    return f'function {{ signature {{ name: "{name}" {takes}}} {body} }}\n'


def call(name, callee, *inputs, field="node"):
    return node(
        name, "PartitionedCall", *inputs, field=field, f=f'func {{ name: "{callee}" }}', Tout="list { type: DT_FLOAT }"
    )


def signature(name="serving_default", output="y:0"):
    ports = 'inputs { key: "in" value { name: "x:0" dtype: DT_FLOAT } }'
    ports += f' outputs {{ key: "out" value {{ name: "{output}" }} }}'
    return f'signature_def {{ key: "{name}" value {{ {ports} }} }}\n'


def meta(graph, more="", tag="serve"):
    return f'meta_graphs {{ meta_info_def {{ tags: "{tag}" }} graph_def {{ {graph} }} {more} }}\n'


def binary(source, kind="GraphDef"):
    return text_format.Parse(source, message_class(kind)()).SerializeToString()


def open_graph(folder, source):
    (folder / "graph.pb").write_bytes(binary(source))
    return open_graph_file(folder / "graph.pb")


def open_saved(folder, source):
    (folder / "saved_model.pb").write_bytes(binary(source, "SavedModel"))
    return open_graph_folder(folder)


RELU = placeholder("x") + node("y", "Relu", "x", T="type: DT_FLOAT")
