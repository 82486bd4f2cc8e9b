"""Giving a graph the signature and the names that a caller expects."""

import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sixways.artifacts.description import Port, Signature
from sixways.artifacts.graphs.protos import decode, message_class
from sixways.artifacts.graphs.tensors import listed
from sixways.artifacts.graphs.walk import PLACEHOLDERS, Graph, join, split
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Blocked, Rewritten
from sixways.artifacts.rewrites.graphs import edit
from sixways.artifacts.rewrites.graphs.files import FROZEN, Draft, frozen, write_graph
from sixways.artifacts.rewrites.graphs.mend import add_init_op, join_handles
from sixways.artifacts.rewrites.graphs.prune import proto_kind

_PREDICT = "tensorflow/serving/predict"


def _declare(infos: Any, key: str, port: Port, tensor: str) -> None:
    infos[key].name, infos[key].dtype = join(split(tensor)), edit.dtype_number(port)
    edit.set_shape(infos[key].tensor_shape, port)


def _declare_all(infos: Any, ports: Sequence[Port]) -> str:
    for port in ports:
        key = re.sub(r"\W", "_", port.name.removesuffix(":0"), flags=re.ASCII)
        key = key if key.isidentifier() else f"t_{key}"
        _declare(infos, edit.unused(key + "_" * keyword.iskeyword(key), infos), port, port.tensor)
    return listed(f"{key} ({infos[key].name})" for key in sorted(infos)) or "nothing"


def wrap(model: Model, signature: Signature, folder: Path) -> Rewritten:
    """A frozen graph as a SavedModel."""
    graph_def = frozen(model).graph
    if model.description.weights == "missing":
        raise Blocked(model.unrunnable)
    saved = message_class("SavedModel")(saved_model_schema_version=1)
    meta = saved.meta_graphs.add(graph_def=graph_def)
    meta.meta_info_def.tags.append("serve")
    call = meta.signature_def["serving_default"]
    call.method_name = _PREDICT
    inputs, outputs = _declare_all(call.inputs, signature.inputs), _declare_all(call.outputs, signature.outputs)
    changes = [f"Wrapped the graph as a SavedModel tagged serve. serving_default takes {inputs} and gives {outputs}."]
    changes += add_init_op(meta)
    (folder / "model" / "variables").mkdir(parents=True)
    return Rewritten(write_graph(saved, folder / "model" / "saved_model.pb", text=False).parent, changes)


def _rename_nodes(draft: Draft, names: Mapping[str, str]) -> Callable[[str], str]:
    def rename(name: str) -> str:
        node = split(name)[0]
        return name.replace(node, names[node], 1) if node in names else name

    def repacked(kind: str, packed: bytes) -> bytes:
        if (proto := decode(kind, packed)) is None:
            return packed
        rename_fields(proto.tensor_info if kind == "AssetFileDef" else proto)
        return bytes(proto.SerializeToString())

    def rename_fields(proto: Any) -> None:
        for field, value in proto.ListFields():
            if isinstance(value, str):
                setattr(proto, field.name, rename(value))

    meta = draft.meta
    for node in draft.graph.node:
        node.name, node.input[:] = rename(node.name), [rename(each) for each in node.input]
        if "_class" in node.attr:
            places = node.attr["_class"].list.s
            places[:] = [b"loc:@" + rename(each[5:].decode(errors="replace")).encode() for each in places]
    for call in meta.signature_def.values():
        edit.rename_in_signature(call, rename)
    for proto in (meta.saver_def, *(each.tensor_info for each in meta.asset_file_def)):
        rename_fields(proto)
    for key in list(meta.collection_def):
        collection = meta.collection_def[key]
        if collection.HasField("node_list"):
            collection.node_list.value[:] = [rename(each) for each in collection.node_list.value]
        elif kind := proto_kind(key):
            collection.bytes_list.value[:] = [repacked(kind, each) for each in collection.bytes_list.value]
        elif key == "saved_model_assets":
            for each in collection.any_list.value:
                each.value = repacked("AssetFileDef", each.value)
        elif key in ("cond_context", "while_context"):
            del meta.collection_def[key]  # they serve only to build more graph
    return rename


def _paired(side: str, new: Sequence[Port], old: Sequence[Port], pairs: Mapping[str, str]) -> list[tuple[Port, Port]]:
    known = {port.name: port for port in old}
    found = [(port, known.get(pairs.get(f"{side}:{port.name}", ""))) for port in new]
    if side == "input" and (extra := [port.name for port, other in found if not other]):
        raise Blocked(f"The old model has no input for {listed(extra)}.")
    if lacking := known.keys() - {other.name for _, other in found if other}:
        raise Blocked(f"The new model has no {side} for {listed(sorted(lacking))}.")
    return [(port, other) for port, other in found if other]


def rename_like(
    model: Model, signature: Signature, old: Signature, pairs: Mapping[str, str], folder: Path
) -> Rewritten:
    """The signature under the tags, name, keys and tensor names of `old`."""
    draft = Draft(model, signature.tags)
    inputs = _paired("input", signature.inputs, old.inputs, pairs)
    outputs = _paired("output", signature.outputs, old.outputs, pairs)
    nodes = Graph(draft.graph).main.nodes
    if draft.format == "savedmodel":
        draft.changes += join_handles(draft) + add_init_op(draft.meta)
    draft.drop_objects("which holds the new names")

    names: dict[str, str] = {}
    for port, other in inputs:
        (node, index), (name, wanted) = split(port.tensor), split(other.tensor or port.tensor)
        movable = not (index or wanted) and nodes[node].op in (*PLACEHOLDERS, "PlaceholderWithDefault")
        if (node, index) != (name, wanted) and not movable:
            raise Blocked(f"{port.tensor} cannot be fed as {other.tensor}: only a placeholder can be renamed.")
        if names.setdefault(node, name) != name:
            raise Blocked(f"{port.tensor} cannot be fed under two names.")
    ends: dict[str, dict[int, Port]] = {}
    for port, other in outputs:
        name, index = split(other.tensor or port.tensor)
        if split(ends.setdefault(name, {}).setdefault(index, port).tensor) != split(port.tensor):
            raise Blocked(f"The old model gives {other.tensor} for two outputs that differ in the new one.")
    for name, ports in list(ends.items()):
        if all((names.get(n, n), i) == (name, index) for index, p in ports.items() for n, i in [split(p.tensor)]):
            names.setdefault(split(next(iter(ports.values())).tensor)[0], name)
            del ends[name]
    wanted_names = [*names.values(), *ends]
    if len(set(wanted_names)) != len(wanted_names):
        raise Blocked(f"The old model uses one op for several tensors that differ here: {listed(wanted_names)}.")
    for name in wanted_names:
        if name in nodes and name not in names:
            names[name] = edit.unused(f"{name}_inner", {*nodes, *wanted_names, *names.values()})
    rename = _rename_nodes(draft, {node: name for node, name in names.items() if node != name})
    for name, ports in ends.items():
        # An index that the old signature skips still needs a tensor.
        row = [ports.get(index, ports[max(ports)]) for index in range(max(ports) + 1)]
        end = draft.graph.node.add(name=name, op="IdentityN" if row[1:] else "Identity")
        end.input[:] = [rename(port.tensor) for port in row]
        if row[1:]:
            end.attr["T"].list.type[:] = map(edit.dtype_number, row)
        else:
            end.attr["T"].type = edit.dtype_number(row[0])
    if draft.format not in FROZEN:
        _sign_like(draft, signature, old, inputs, outputs)
    told = listed(f"{a.name} is {b.name} ({b.tensor or a.tensor})" for a, b in inputs + outputs)
    draft.changes.append(f"Renamed the inputs and outputs: {told}.")
    return draft.write(folder)


def _sign_like(draft: Draft, signature: Signature, old: Signature, *sides: Sequence[tuple[Port, Port]]) -> None:
    calls, name = draft.meta.signature_def, old.name or signature.name or "serving_default"
    method = calls[signature.name].method_name if signature.name in calls else _PREDICT
    if name != signature.name and name in calls:
        draft.changes.append(f"Dropped the model's own signature {name}.")
    for each in {name, signature.name} & set(calls):
        del calls[each]
    calls[name].method_name = method
    for infos, ports in zip((calls[name].inputs, calls[name].outputs), sides, strict=True):
        for port, other in ports:
            if not other.sparse:
                _declare(infos, other.name, port, other.tensor or port.tensor)
                continue
            info, part = infos[other.sparse], other.name.removeprefix(f"{other.sparse}_")
            if part not in ("indices", "values", "dense_shape"):
                raise Blocked(f"The composite tensor {other.sparse} cannot be renamed.")
            setattr(info.coo_sparse, f"{part}_tensor_name", other.tensor)
            info.tensor_shape.unknown_rank = True
            if part == "values":
                info.dtype = edit.dtype_number(port)
    if old.tags:
        draft.meta.meta_info_def.tags[:] = old.tags
    draft.changes.append(f"The signature is {name}, under the tags {listed(draft.meta.meta_info_def.tags)}.")
