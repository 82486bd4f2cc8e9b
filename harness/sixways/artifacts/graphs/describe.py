"""What all the graph formats have in common: MetaGraphs in, a Model out."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from sixways.artifacts.description import Description, Signature
from sixways.artifacts.graphs import ends, ops
from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs.risks import READS, SAVES
from sixways.artifacts.graphs.screen import hazards
from sixways.artifacts.graphs.tensors import VARIABLES, all_ports, dtype_name, listed, strings
from sixways.artifacts.graphs.walk import Graph, attribute, join
from sixways.artifacts.model import Choice, Model
from sixways.errors import BadInput

_RANDOM = re.compile(
    r"Random(?!Index|GammaGrad).*|(Parameterized)?TruncatedNormal|Multinomial|Stateful(?!PartitionedCall).*"
    r"|Rng(ReadAnd)?Skip|SampleDistortedBoundingBox(V2)?|.*(Uniform|Unigram)CandidateSampler"
)
_QUANTIZED = re.compile(r"(Uniform)?(Quantized.*|Quantize(V2)?|Dequantize|Requantize)")
_SAMPLE = 32


class Part(NamedTuple):
    """One MetaGraph."""

    graph: Graph
    meta: Any
    signatures: list[Signature]

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.meta.meta_info_def.tags)


def read_part(path: Path, graph_def: Any, meta: Any, notes: list[str]) -> Part:
    graph = Graph(graph_def)
    if damage := graph.damage():
        raise BadInput(f"{path} is truncated or damaged: {damage}.")
    return Part(graph, meta, metas.signatures(graph, meta, notes))


def describe(
    parts: Sequence[Part],
    description: Description,
    files: Mapping[str, Path],
    *,
    entry: str,
    shown: str,
    no_weights: str,
    words: Sequence[bytes] = (),
) -> Model:
    """Fill the description in. `no_weights` is the reason to give if it has variables; empty if they are there."""
    for part in parts:
        _add(part, description)
    names = {op for part in parts for op in part.graph.ops}
    description.ops = sorted(names)
    description.custom_ops = sorted(op for op in names if not ops.since(op))
    description.size = sum(path.stat().st_size for path in files.values())
    description.precision = "int8" if any(map(_QUANTIZED.fullmatch, names)) else _float_precision(parts)
    description.written_by |= _written_by(parts[0], description.notes)
    lacking = bool(no_weights) and any(map(_needs_weights, parts))
    if lacking:
        description.weights = "missing"
    elif no_weights and not any(map(_has_constants, parts)):
        description.weights = "none"
    description.notes = list(dict.fromkeys(description.notes))
    description.hazards = list(dict.fromkeys(description.hazards))
    served = next((part for part in parts if "serve" in part.tags), parts[0])
    return Model(
        description=description,
        files=files,
        entry=entry,
        shown=shown,
        choose=lambda choice: _choose(parts, choice),
        nodes=lambda: all_ports(served.graph),
        unrunnable=no_weights if lacking else "",
        words=list(dict.fromkeys([*words, *_table_keys(served.graph)]))[: 4 * _SAMPLE],
    )


def _add(part: Part, description: Description) -> None:
    graph, meta, signatures = part
    saved = description.format == "savedmodel"
    if not signatures:
        if saved:
            description.notes.append("It has no signature. To give it one, export it again with `signatures=`.")
        try:
            signatures = [replace(ends.guess(graph, (), ()), tags=part.tags)]
        except BadInput as error:
            description.notes.append(str(error))
    description.signatures += signatures
    outputs = [port.tensor for each in signatures for port in each.outputs]
    leaves = ends.leaves(graph) if graph.ops & {*READS, *SAVES} else []
    description.hazards += hazards(graph, meta, [*outputs, *map(join, leaves)], assets=saved)
    if any(map(_RANDOM.fullmatch, graph.ops)):
        description.random |= any(
            _RANDOM.fullmatch(node.op) for node in graph.with_callees(graph.main.upstream(outputs))
        )
    if graph.main.ops & {"HashTable", "HashTableV2"} and not (saved and metas.init_ops(meta)):
        description.notes.append(
            "It has lookup tables and no init op that a loader runs. In a Session, and so in C and Go, a lookup fails "
            'with "Table not initialized" until you run the tables\' initializers yourself.'
        )


def _needs_weights(part: Part) -> bool:
    """Whether it has variables that its init op does not fill, as it does those that hold an asset's path."""
    main = part.graph.main
    starting = main.upstream(metas.init_ops(part.meta))
    filled = {name for node in starting if node.op.startswith("Assign") for name, _ in main.inputs(node)[:1]}
    return any(node.op in VARIABLES and node.name not in filled for node in main.all)


def _has_constants(part: Part) -> bool:
    constants = (node for body in part.graph.bodies for node in body.all if node.op == "Const")
    return any(dtype_name(attribute(node, "dtype").type).startswith(("float", "bfloat", "q")) for node in constants)


def _float_precision(parts: Sequence[Part]) -> str:
    nodes = (node for part in parts for body in part.graph.bodies for node in body.all)
    types = {node.attr["T"].type for node in nodes if "T" in node.attr and node.op != "Identity"}
    return "float16" if {"float16", "bfloat16"} & set(map(dtype_name, types)) else "float32"


def _written_by(part: Part, notes: list[str]) -> dict[str, str]:
    if version := re.match(r"\d{1,4}\.\d{1,4}[\w.+-]{0,40}", part.meta.meta_info_def.tensorflow_version):
        return {"tensorflow": version[0]}
    if (producer := part.graph.proto.versions.producer) <= 0:
        return {}
    nearest = ops.nearest_version(producer)
    notes.append(
        f"The file does not name its writer. TensorFlow {nearest} is an estimate, from GraphDef version {producer}."
    )
    return {"tensorflow": nearest}


def _table_keys(graph: Graph) -> Iterator[bytes]:
    """Constant keys go to a table's initializer directly, or through a call."""
    if not any(op.startswith(("LookupTableImport", "InitializeTable")) for op in graph.ops):
        return
    fillers = ("LookupTableImportV2", "LookupTableImport", "InitializeTableV2", "InitializeTable")
    for body in graph.bodies:
        for node in body.all:
            if node.op in fillers or any(each.ops.intersection(fillers) for each in graph.callees(node)):
                with contextlib.suppress(IndexError):
                    yield from strings(body.nodes.get(body.inputs(node)[1][0]))[:_SAMPLE]


def _choose(parts: Sequence[Part], choice: Choice) -> Signature:
    part = _tagged(parts, choice)
    named = {each.name: each for each in part.signatures}
    if choice.signature is not None and choice.signature not in named:
        instead = f"It has {listed(named)}." if named else "It has none: use --feed TENSOR and --fetch TENSOR."
        raise BadInput(f"--signature {listed([choice.signature])}: the model has no such signature. {instead}")
    name = choice.signature or ("serving_default" if len(named) != 1 else next(iter(named)))
    if choice.feeds or choice.fetches or not named:
        outputs = [port.tensor for port in named[name].outputs] if name in named else []
        return replace(ends.guess(part.graph, choice.feeds, choice.fetches or outputs, part.signatures), tags=part.tags)
    if name not in named:
        raise BadInput(
            f"The model has several signatures and no default: {listed(named)}. Choose with --signature NAME."
        )
    return named[name]


def _tagged(parts: Sequence[Part], choice: Choice) -> Part:
    wanted = {tag for each in choice.tags for tag in each.split(",")}
    fitting = [part for part in parts if wanted <= set(part.tags)]
    fitting = [part for part in fitting if any(each.name == choice.signature for each in part.signatures)] or fitting
    exact = [part for part in fitting if set(part.tags) == (wanted or {"serve"})]
    serving = [part for part in fitting if "serve" in part.tags]
    if exact or len(serving or fitting) == 1:
        return (exact or serving or fitting)[0]
    sets = listed("{" + ", ".join(part.tags) + "}" for part in parts)
    problem = "several MetaGraphs" if fitting else f"no MetaGraph tagged {listed(sorted(wanted))}"
    raise BadInput(f"The model has {problem}. Its tags are {sets}. Choose with --tag TAG, once for each tag.")
