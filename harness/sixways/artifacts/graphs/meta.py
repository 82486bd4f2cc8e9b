"""What a MetaGraph says beside its graph: signatures, assets and init ops."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from sixways.artifacts.description import Port, Signature
from sixways.artifacts.graphs.protos import decode
from sixways.artifacts.graphs.tensors import dtype_name, listed, port, shape_of
from sixways.artifacts.graphs.uses import explain
from sixways.artifacts.graphs.walk import PLACEHOLDERS, Graph, join, split

_INIT = "__saved_model_init_op"
_NOT_CALLS = (_INIT, "__saved_model_train_op")


def _collection(meta: Any, name: str) -> Any:
    return meta.collection_def[name] if name in meta.collection_def else meta.collection_def.GetEntryClass()().value


def assets(meta: Any) -> list[Any]:
    older = (decode("AssetFileDef", each.value) for each in _collection(meta, "saved_model_assets").any_list.value)
    return list(meta.asset_file_def) or [each for each in older if each is not None]


def init_ops(meta: Any) -> list[str]:
    """What every SavedModel loader runs."""
    names = list(tensor_names(meta.signature_def[_INIT].outputs)) if _INIT in meta.signature_def else []
    older = ("saved_model_main_op", "legacy_init_op")
    return names + [name for key in older for name in _collection(meta, key).node_list.value]


def initializers(meta: Any) -> list[str]:
    """What some loaders run where there is no init op."""
    names = [
        name for key in meta.collection_def if "initializer" in key for name in _collection(meta, key).node_list.value
    ]
    local = _collection(meta, "local_variables")
    variables = (decode("VariableDef", each) for each in local.bytes_list.value)
    return names + [each.initializer_name for each in variables if each is not None]


def calls(meta: Any) -> dict[str, Any]:
    return {name: meta.signature_def[name] for name in sorted(meta.signature_def) if name not in _NOT_CALLS}


def tensor_names(infos: Any) -> Iterator[str]:
    return (each.tensor for key in infos for each in _declared(key, infos[key]))


def _declared(key: str, info: Any) -> Iterator[Port]:
    dtype, shape = dtype_name(info.dtype), shape_of(info.tensor_shape) if info.HasField("tensor_shape") else None
    if info.HasField("coo_sparse"):
        names, rank = info.coo_sparse, len(shape) if shape else None
        for part, tensor, kind, sizes in (
            ("indices", names.indices_tensor_name, "int64", (None, rank)),
            ("values", names.values_tensor_name, dtype, (None,)),
            ("dense_shape", names.dense_shape_tensor_name, "int64", (rank,)),
        ):
            yield Port(name=f"{key}_{part}", tensor=tensor, dtype=kind, shape=sizes, sparse=key)
    elif info.HasField("composite_tensor"):
        for index, component in enumerate(info.composite_tensor.components):
            yield from (replace(each, sparse=key) for each in _declared(f"{key}_{index}", component))
    else:
        yield Port(name=key, tensor=info.name, dtype=dtype, shape=shape)


def signatures(graph: Graph, meta: Any, notes: list[str]) -> list[Signature]:
    found = []
    for name, proto in calls(meta).items():
        inputs, outputs = (
            sorted((each for key in infos for each in _declared(key, infos[key])), key=lambda each: each.name)
            for infos in (proto.inputs, proto.outputs)
        )
        real_inputs = [_real(graph, each, fed=True) for each in inputs]
        real_outputs = [_real(graph, each, fed=False) for each in outputs]
        notes += (f"Signature {listed([name])} {each}" for each in _oddities(graph, inputs, real_inputs, outputs))
        explained = tuple(explain(graph, each) for each in real_inputs)
        tags = tuple(meta.meta_info_def.tags)
        found.append(Signature(name=name, tags=tags, inputs=explained, outputs=tuple(real_outputs)))
    return found


def _real(graph: Graph, declared: Port, *, fed: bool) -> Port:
    """Where the graph knows better than the signature, the graph decides."""
    tensor = split(declared.tensor)
    if tensor[0] not in graph.main.nodes or tensor[1] < 0:
        return declared
    real, shape = port(graph, tensor), declared.shape
    if real.shape is not None and (shape is None or (fed and graph.main.nodes[tensor[0]].op in PLACEHOLDERS)):
        same_rank = shape is not None and len(shape) == len(real.shape)
        pairs = zip(real.shape, shape if shape and same_rank else real.shape, strict=True)
        shape = tuple(said if size is None else size for size, said in pairs)
    return replace(declared, tensor=join(tensor), dtype=real.dtype or declared.dtype, shape=shape)


def _oddities(graph: Graph, declared: list[Port], real: list[Port], outputs: list[Port]) -> Iterator[str]:
    if lost := [each.tensor for each in declared + outputs if split(each.tensor)[0] not in graph.main.nodes]:
        yield f"names tensors that are not in the graph: {listed(lost)}."
    pairs = zip(declared, real, strict=True)
    if wrong := [a.name for a, b in pairs if a.dtype != b.dtype or (a.shape != b.shape and not a.sparse)]:
        yield f"and its placeholders differ in the dtype or shape of {listed(wrong)}. Feed them as shown here."
    keys = defaultdict(list)
    for each in real:
        keys[each.tensor].append(each.name)
    if aliases := [" and ".join(names) for names in keys.values() if len(names) > 1]:
        yield (
            f"gives one tensor several keys ({listed(aliases)}). They cannot take different values, "
            "and tf.saved_model.load refuses such a model."
        )
