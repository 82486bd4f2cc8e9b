"""Making a new graph load in an old runtime."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.op_def_pb2 import OpList

from sixways.artifacts.description import Signature
from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs import ops
from sixways.artifacts.graphs.protos import decode
from sixways.artifacts.graphs.tensors import listed
from sixways.artifacts.graphs.walk import Graph, split
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Blocked, Rewritten
from sixways.artifacts.rewrites.graphs import edit, prune
from sixways.artifacts.rewrites.graphs.attributes import Unfit, fit
from sixways.artifacts.rewrites.graphs.edit import Editor, Registry, counted
from sixways.artifacts.rewrites.graphs.equivalents import replace_op
from sixways.artifacts.rewrites.graphs.files import Draft
from sixways.artifacts.rewrites.graphs.hints import drop_hints
from sixways.artifacts.rewrites.graphs.kernels import FORMS
from sixways.artifacts.rewrites.graphs.mend import add_init_op, join_handles
from sixways.artifacts.rewrites.graphs.objects import too_new

Reasons = dict[str, str]  # what the target lacks, by the node or function that needs it


def backport(
    model: Model, signature: Signature, own_ops: bytes, target_ops: bytes, target_version: str, folder: Path
) -> Rewritten:
    """The ops are serialised OpLists, of a runtime that reads the file and of the target."""
    draft = Draft(model, signature.tags)
    own, target = ({op.name: op for op in OpList.FromString(each).op} for each in (own_ops, target_ops))
    job = _Backport(draft, own, target, target_version)
    if draft.format == "savedmodel":
        draft.changes += join_handles(draft) + add_init_op(draft.meta)
    with edit.numbered(draft.graph, own, target):
        job.translate(signature)
    job.prune(signature)
    job.tell()
    if draft.meta.meta_info_def.stripped_op_list.op:
        used = Graph(draft.graph).ops & target.keys()
        draft.meta.meta_info_def.stripped_op_list.CopyFrom(OpList(op=[target[name] for name in sorted(used)]))
    draft.changes += drop_hints(draft, job.version, ops.producer(job.version))
    return draft.write(folder)


class _Backport:
    def __init__(self, draft: Draft, own: Registry, target: Registry, version: str) -> None:
        self.draft, self.own, self.target = draft, own, target
        self.name = f"TensorFlow {version}"
        self.version = tuple(map(int, re.findall(r"\d+", version)[:2]))
        self.newest_dtype = 99 if self.version >= (2, 12) else 23 if self.version >= (1, 5) else 21
        self.unfit: dict[str, Reasons] = defaultdict(dict)  # by function; the main graph has no name
        self.done: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def translate(self, signature: Signature) -> None:
        graph = Graph(self.draft.graph)
        for body in graph.bodies:
            editor = Editor(graph, body, self.own)
            for node in body.all:  # which grows, so that new nodes are fitted too
                editor.node = node
                try:
                    self._node(editor)
                except Unfit as lack:
                    self.unfit[body.name][node.name] = str(lack)
            if not editor.moved:
                continue
            edit.rewire(body, editor.follow)
            if not body.function:
                for call in self.draft.meta.signature_def.values():
                    edit.rename_in_signature(call, editor.follow)
                lost = [port.tensor for port in signature.outputs if port.tensor in editor.moved]
                if lost and not signature.name:
                    raise Blocked(f"The op that gives {listed(lost)} cannot keep that output in {self.name}.")

    def _node(self, editor: Editor) -> None:
        node, done = editor.node, self.done[editor.body.name]
        for form in FORMS:
            if self.version < form.since and form.replace(editor):
                done[form.what, form.how] += 1
        first = node.op
        while node.op not in self.target and node.op not in editor.graph.functions:
            replace_op(editor)
        if node.op != first:
            done["Replaced", first] += 1
        if node.op in self.target:
            target = self.target[node.op]
            done.update(fit(node, self.own.get(node.op, target), target, self.newest_dtype, self.version < (2,)))

    def _spread(self, graph: Graph) -> tuple[Reasons, Reasons]:
        """The functions and the main graph's nodes that hold or call something unfit."""
        functions = {name: next(iter(nodes.values())) for name, nodes in self.unfit.items() if name and nodes}
        callers = defaultdict(list)
        for body in graph.functions.values():
            for name in {callee.name for node in body.all for callee in graph.callees(node)}:
                callers[name].append(body.name)
        waiting = list(functions)
        while waiting:
            name = waiting.pop()
            waiting += (new := [each for each in callers[name] if each not in functions])
            functions |= dict.fromkeys(new, functions[name])
        calls = ((node, callee) for node in graph.main.all for callee in graph.callees(node))
        nodes = {node.name: functions[callee.name] for node, callee in calls if callee.name in functions}
        return functions, nodes | self.unfit[""]

    def prune(self, signature: Signature) -> None:
        draft, meta, graph = self.draft, self.draft.meta, Graph(self.draft.graph)
        functions, nodes = self._spread(graph)
        fed = {split(port.tensor): port for port in signature.inputs}
        outputs = [port.tensor for port in signature.outputs]
        if signature.name in meta.signature_def:
            outputs = list(metas.tensor_names(meta.signature_def[signature.name].outputs))
        for purpose, names in (
            ("the outputs need", outputs),
            ("restoring the variables needs", [meta.saver_def.restore_op_name]),
            ("the init op needs", metas.init_ops(meta)),
        ):
            if lacks := sorted({nodes[node.name] for node in graph.main.upstream(names, fed) if node.name in nodes}):
                raise Blocked(f"{self.name} lacks {listed(lacks, 4)}, which {purpose}.")
        gone = graph.main.downstream(nodes)
        if stranded := [port for (name, _), port in fed.items() if name in gone]:
            for port in stranded:
                if split(port.tensor)[1]:
                    raise Blocked(f"{self.name} lacks {listed(set(nodes.values()), 4)}, upstream of {port.tensor}.")
                edit.become_placeholder(graph.main.nodes[split(port.tensor)[0]], port)
                nodes.pop(split(port.tensor)[0], None)
            draft.changes.append(f"Made {listed(port.tensor for port in stranded)} a placeholder.")
        gone = self._spare_variables(Graph(draft.graph).main.downstream(nodes), graph)
        if gone:
            self._drop_nodes(gone, graph, listed(sorted(set(nodes.values())), 4))
        objects = meta.object_graph_def
        if lacks := sorted({functions[name] for name in objects.concrete_functions if name in functions}):
            draft.drop_objects(f"whose functions need {listed(lacks, 4)}")
        elif what := too_new(objects, self.version):
            draft.drop_objects(f"which holds {what} that {self.name} cannot read")
        if count := prune.keep_functions(draft.graph, meta.object_graph_def.concrete_functions, functions):
            draft.changes.append(f"Dropped {counted(count, 'function')} that nothing left calls.")

    def _spare_variables(self, gone: set[str], graph: Graph) -> set[str]:
        """A variable is restored, so it can do without its initial value. Loaders still look its initializer up."""
        spared = set()
        for key, collection in self.draft.meta.collection_def.items():
            for index, packed in enumerate(collection.bytes_list.value if key.endswith("variables") else ()):
                variable: Any = decode("VariableDef", packed)
                if variable is not None and (name := split(variable.initializer_name)[0]) in gone:
                    edit.become(graph.main.nodes[name], "NoOp", [])
                    variable.ClearField("initial_value_name")
                    collection.bytes_list.value[index] = variable.SerializeToString()
                    spared.add(name)
        if spared:
            self.draft.changes.append(f"Emptied the initializer of {counted(len(spared), 'restored variable')}.")
        return gone - spared

    def _drop_nodes(self, gone: set[str], graph: Graph, lacks: str) -> None:
        meta, changes = self.draft.meta, self.draft.changes
        changes.append(f"Dropped {counted(len(gone), 'unneeded node')}, for which {self.name} lacks {lacks}.")
        broken = [
            name
            for name, call in sorted(meta.signature_def.items())
            if any(split(each)[0] in gone for side in (call.inputs, call.outputs) for each in metas.tensor_names(side))
        ]
        for name in broken:
            del meta.signature_def[name]
        if broken:
            changes.append(f"Dropped the signatures that used them: {listed(broken)}.")
        if split(meta.saver_def.save_tensor_name)[0] in gone:
            changes.append("Its saver restores, and no longer saves.")
        prune.forget(meta, gone)
        prune.keep_nodes(self.draft.graph, graph.main.nodes.keys() - gone)

    def tell(self) -> None:
        left = ["", *(each.signature.name for each in self.draft.graph.library.function)]
        done = sum((self.done[name] for name in left), Counter[tuple[str, str]]())
        for verb, what in (
            ("Dropped", f"attributes that {self.name} lacks and that change no result"),
            ("Added", f"attributes that {self.name} needs"),
            ("Replaced", f"ops that {self.name} lacks by their equivalents"),
        ):
            if names := [f"{name} ({count})" for (each, name), count in sorted(done.items()) if each == verb]:
                self.draft.changes.append(f"{verb} {what}: {listed(names, 20)}.")
        for what, how in dict.fromkeys(form[:2] for form in FORMS):
            if done[what, how]:
                self.draft.changes.append(
                    f"Rewrote {counted(done[what, how], what)} {how}, which every CPU build runs."
                )
