"""The inputs and outputs of a graph that does not name them."""

import difflib
import re
from collections.abc import Sequence

from sixways.artifacts.description import Signature
from sixways.artifacts.graphs import ops
from sixways.artifacts.graphs.risks import READS, SAVES
from sixways.artifacts.graphs.tensors import VARIABLES, listed, output_dtypes, port
from sixways.artifacts.graphs.uses import explain
from sixways.artifacts.graphs.walk import PLACEHOLDERS, Graph, Tensor, join, split
from sixways.errors import BadInput

_UPDATE = re.compile(r"(Resource)?(Sparse)?Apply[A-Z].*")
_GRADIENT = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
_CHORE = re.compile(
    r".*Summary(V2)?|Assert|NoOp|(Ref)?(Assign|Scatter(Add|Sub|Update)).*|(Var)?Is(Variable)?Initialized(Op)?"
    r"|Initialize.*|LookupTable(Import|Export|Size).*|Queue(Size|Close|Enqueue).*|IteratorToStringHandle"
)
_NO_RESULT = {"Const", "PlaceholderWithDefault", "Switch", "ReadVariableOp", *PLACEHOLDERS, *VARIABLES}
_COPIES = {"Identity", "Const", "PlaceholderWithDefault", "ReadVariableOp", *VARIABLES}
_SAVER = re.compile(r"saver_filename|(.*/)?save(_\d+)?/(Const|filename|control_dependency|Identity(_\d+)?)")
_SOURCES = re.compile(r"Placeholder(V2|WithDefault)?|IteratorGetNext.*|QueueDequeue.*")


def leaves(graph: Graph) -> list[Tensor]:
    """The results that nothing else computes from, leaving out what only saves, initialises, logs or trains."""
    main = graph.main
    chore_ops, source_ops = (set(filter(pattern.fullmatch, main.ops)) for pattern in (_CHORE, _SOURCES))
    chores = {node.name for node in main.all if node.op in chore_ops}
    training = main.downstream(_training(graph))
    taken = {
        name
        for (name, index), takers in main.consumers.items()
        if index >= 0 and any(not node.op.endswith(("Summary", "SummaryV2")) for node, _ in takers)
    }
    aside = chores | training | main.downstream(node.name for node in main.all if "Initialized" in node.op)
    ends = [
        node for node in main.all if node.name not in taken and node.name not in aside and node.op not in _NO_RESULT
    ]
    inputs = [node.name for node in main.all if node.op in source_ops and not _is_saver(node.name)]
    computed = main.downstream(inputs or (node.name for node in main.all if node.op not in _COPIES))
    if not inputs:
        computed -= main.downstream(filter(_is_saver, main.nodes))
    found = []
    for node in ends:
        if node.name in computed and not _is_saver(node.name, node.op) and (node.name, -1) not in main.consumers:
            dtypes = enumerate(output_dtypes(graph, node))
            found += [(node.name, index) for index, dtype in dtypes if dtype not in ("resource", "variant")]
    return found


def _is_saver(name: str, op: str = "Identity") -> bool:
    return op == "Identity" and bool(_SAVER.fullmatch(name))


def _training(graph: Graph) -> list[str]:
    updates = set(filter(_UPDATE.fullmatch, graph.main.ops))
    return [name for name, node in graph.main.nodes.items() if node.op in updates or _GRADIENT.search(name)]


def _predictions(graph: Graph) -> list[Tensor]:
    """In a training graph, the last tensors that use the weights and need no labels."""
    main = graph.main
    training = main.downstream(_training(graph))
    weighted = main.downstream(node.name for node in main.all if node.op in VARIABLES) - training
    names = [node.name for node in main.all if node.op in PLACEHOLDERS and not _is_saver(node.name)]
    if not 1 < len(names) <= 16:
        return []
    reach = [main.downstream([name]) & weighted for name in names]
    # A label joins late: all that it reaches, some input reaches too.
    labelled = set().union(*(each for each in reach if any(each < other for other in reach)))
    free = set().union(*reach) - labelled
    last = [node for node in main.all if node.name in free and not _CHORE.fullmatch(node.op) and labelled]
    inner = {name for node in last if node.op != "Shape" for name, _ in main.inputs(node)}
    return [(node.name, 0) for node in last if node.name not in inner and node.op != "Shape"]


def guess(graph: Graph, feeds: Sequence[str], fetches: Sequence[str], named: Sequence[Signature] = ()) -> Signature:
    """The call that the options describe, with what they leave out filled in. `named` help to explain a wrong name."""
    main = graph.main
    fed = list(dict.fromkeys(_find(graph, name, "--feed", named) for name in feeds))
    outputs = list(dict.fromkeys(_find(graph, name, "--fetch", named) for name in fetches)) or _outputs(graph, fed)
    needed = main.upstream(map(join, outputs), set(fed))
    used = {tensor for node in needed for tensor in main.inputs(node)} | set(outputs)
    if idle := [join(each) for each in fed if each not in used]:
        raise BadInput(f"{listed(map(join, outputs))} does not depend on {listed(idle)}. Change --feed or --fetch.")
    if fetches and graph.ops & {*SAVES, *READS}:
        # The screen has passed only what signatures and leaves run.
        screened = [join(each) for each in leaves(graph)] + [each.tensor for one in named for each in one.outputs]
        passed = {node.name for node in main.upstream(screened)}
        for node in graph.with_callees(node for node in needed if node.name not in passed):
            if node.op in SAVES or node.op in READS:
                raise BadInput(
                    f"{listed(fetches)} would run {node.op}, which uses files. Choose another --fetch TENSOR."
                )
    cut = {name for name, _ in fed}
    inputs = fed + sorted((node.name, 0) for node in needed if node.op in PLACEHOLDERS and node.name not in cut)
    return Signature(
        inputs=tuple(explain(graph, port(graph, each)) for each in inputs),
        outputs=tuple(port(graph, each) for each in outputs),
        guessed=True,
    )


def _outputs(graph: Graph, fed: list[Tensor]) -> list[Tensor]:
    found = leaves(graph)
    if _training(graph):
        # Its leaves are as likely to be losses and metrics, and its prediction is rarely a leaf.
        likely = _predictions(graph)
        after = graph.main.downstream(name for name, _ in likely)
        runs = graph.with_callees(graph.main.upstream(map(join, likely)))
        plain = not any(node.op in SAVES or node.op in READS for node in runs)
        if len(likely) == 1 and plain and all(name in after for name, _ in found):
            return likely
        candidates = listed(map(join, dict.fromkeys(likely + found))) or "see `sixways inspect --nodes`"
        raise BadInput(
            f"The graph also trains, so its output is not clear ({candidates}). Name it with --fetch TENSOR."
        )
    if fed:
        after = graph.main.downstream(name for name, _ in fed)
        found = [each for each in found if each[0] in after]
    if not found:
        raise BadInput(
            "The graph has no clear output. Name one with --fetch TENSOR; `sixways inspect --nodes` lists them."
        )
    if len(found) > 16:
        raise BadInput(f"The graph has many ends ({listed(map(join, found))}). Choose with --fetch TENSOR.")
    return sorted(found)


def _find(graph: Graph, name: str, option: str, named: Sequence[Signature]) -> Tensor:
    op, index = split(name)
    if (node := graph.main.nodes.get(op)) is not None:
        count = len(output_dtypes(graph, node))
        if 0 <= index < count or (index >= 0 and not ops.since(node.op)):
            return op, index
        raise BadInput(f"{option} {listed([name])}: that {node.op} op has {count} outputs, numbered from 0.")
    wrong = f"{option} {listed([name])}: "
    ports = [each for one in named for each in (one.inputs if option == "--feed" else one.outputs)]
    if real := sorted({each.tensor for each in ports if each.name == op}):
        raise BadInput(f"{wrong}that is a signature key or Keras layer name, not an op. Its tensor is {listed(real)}.")
    scope = f"/{op}/"
    if inside := [each.name for each in graph.main.all if scope in f"/{each.name}" and each.op not in _NO_RESULT]:
        real = [each.tensor for each in ports] or [f"{inside[-1]}:0"]
        raise BadInput(f"{wrong}that is a Keras layer name or a scope, not an op. Try {listed(dict.fromkeys(real))}.")
    if ports and any(scope in f"/{each.name}" for body in graph.bodies for each in body.all):
        real = sorted({each.tensor for each in ports})
        raise BadInput(f"{wrong}that is a Keras layer name, not an op. The model's own tensors are {listed(real)}.")
    close = difflib.get_close_matches(op[:200], list(graph.main.nodes)[:5000])
    hint = f"Did you mean {listed(close)}?" if close else "`sixways inspect --nodes` lists them."
    raise BadInput(f"{wrong}the graph has no such tensor. {hint}")
