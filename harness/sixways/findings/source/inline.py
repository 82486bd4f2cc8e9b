"""Flatten a route or loader, with what it asks for and what it calls, into the statements that a user would write."""

import ast
import copy
from collections.abc import Mapping

from sixways.findings.source.plain import names_read, names_set, plain
from sixways.findings.source.worker import Versions, parameters, satisfied, worker

# What users write where the worker has a helper that serves every model and version.
_STAND_INS = """
def keras_runner(loaded):
    model = loaded
    return model.predict(inputs)
def session_runner(session, inputs, outputs):
    return session.run(outputs, dict(zip(inputs, arrays)))
def open_session(cleanup):
    v1.disable_eager_execution()
    return v1.Session()
def dense_parts(results):
    return results
def as_inputs(model, tensors):
    return tensors[0]
def one_or_list(tensors):
    return tensors[0]
def read_weights(model, architecture):
    return {name: keras.backend.get_value(variable) for name, variable in variables.items()}
def assign_weights(model, architecture, values):
    keras.backend.batch_set_value([(variable, values[name]) for name, variable in variables.items()])
"""
_KERAS_3_STAND_INS = """
def read_weights(model, architecture):
    return {name: variable.numpy() for name, variable in variables.items()}
def assign_weights(model, architecture, values):
    for name, variable in variables.items():
        variable.assign(values[name])
"""
_GIVEN = ("model", "specs", "graph")  # the user has these already
_RECORDS = ("graph", "frozen")  # their fields become variables
_PLUMBING = ("cleanup", "architecture", "eager_mode")


class _Substitute(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self._values.get(node.id, node)) if isinstance(node.ctx, ast.Load) else node


def _assign(name: str, value: ast.expr) -> list[ast.stmt]:
    return [ast.Assign([ast.Name(name, ast.Store())], value)]


def _is_aside(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.If(body=[ast.Raise()], orelse=[]):
            return True
    return False


class Inliner(ast.NodeTransformer):
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        stand_ins = _STAND_INS + (_KERAS_3_STAND_INS if satisfied("keras>=3", versions) else "")
        self._functions = {
            each.name: each
            for each in (*worker().definitions.values(), *ast.parse(stand_ins).body)
            if isinstance(each, ast.FunctionDef)
        }
        signatures = not satisfied("tensorflow<2.5", versions)
        self._assumed = {
            "tf.executing_eagerly()": satisfied("tensorflow>=2", versions),
            "hasattr(interpreter, 'get_signature_list')": signatures,
            "signatures": signatures,
            "signature in signatures": True,
            "outputs": False,
            "saver": True,
            "shapes != [array.shape for array in arrays]": False,
            "len(specs) > 1": False,
        }
        self._provided: set[str] = set()
        self._before: list[ast.stmt] = []

    def statements(self, function: str, result: str | None) -> list[ast.stmt]:
        """`result` names what the function returns."""
        made = self._entry(function, result)
        made = _without_unused(_without_plumbing(made), result)
        return sorted(made, key=lambda each: not isinstance(each, ast.Import | ast.ImportFrom))

    def _entry(self, function: str, result: str | None) -> list[ast.stmt]:
        made = []
        for name in parameters(self._functions[function]):
            provider = worker().provider(name, self._versions)
            if provider and name not in {*_GIVEN, *self._provided}:
                self._provided.add(name)
                made += self._entry(provider, name)
        return made + self._flatten(self._body(function, {}), result)

    def _body(self, function: str, values: Mapping[str, ast.expr]) -> list[ast.stmt]:
        body = plain(self._functions[function], self._versions, self._assumed).body
        return [_Substitute(values).visit(each) for each in body if not _is_aside(each)]

    def _flatten(self, body: list[ast.stmt], result: str | None) -> list[ast.stmt]:
        made: list[ast.stmt] = []
        local = {each.name: each.body for each in body if isinstance(each, ast.FunctionDef)}
        for statement in body:
            match statement:
                case ast.Return(ast.Call(ast.Name("Runner"), [_, _, ast.Name(call)])) if call in local:
                    made += self._flatten(local[call], result)
                case ast.Return(ast.Call(ast.Name("Runner"), [_, _, ast.Lambda(body=value) | ast.Attribute(value)])):
                    made += self._flatten([ast.Return(value)], result)
                case ast.Return(ast.Call(ast.Name(name), values)) if result in _RECORDS:
                    record = worker().definitions[name]
                    assert isinstance(record, ast.ClassDef)
                    fields = [ast.unparse(each.target) for each in record.body if isinstance(each, ast.AnnAssign)]
                    for field, value in zip(fields, values, strict=True):
                        made += self._flatten(_assign(field, value), None)
                case ast.Return(ast.expr() as value):
                    made += self._flatten(_assign(result or "_", value), None)
                case ast.Expr(ast.Call(ast.Name(name)) as call) if name in self._functions:
                    made += self._flatten(self._called(name, call), None)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                    for target, value in zip(targets, values, strict=True):
                        made += self._flatten([ast.Assign([target], value)], None)
                case ast.FunctionDef():
                    pass
                case _:
                    outer, self._before = self._before, []
                    changed = self.visit(statement)
                    made += [*self._before, changed]
                    self._before = outer
        return [each for each in made if not _is_idle(each)]

    def _called(self, function: str, call: ast.Call) -> list[ast.stmt]:
        names, given = parameters(self._functions[function]), call.args
        if given and isinstance(rest := given[-1], ast.Starred):
            given = [*given[:-1], *(ast.Subscript(rest.value, ast.Constant(at)) for at in range(len(names)))]
        return self._body(function, dict(zip(names, given, strict=False)))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in _RECORDS and not node.attr.startswith("as_"):
            return ast.Name(node.attr, ast.Load())
        return self.generic_visit(node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        return node  # a statement that was moved out of it would lose its variables

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.func, ast.Name) or node.func.id not in self._functions:
            return node
        if "architecture" in names_read([node]) and f"def {node.func.id}(" not in _STAND_INS:
            return node  # it is dropped with its statement
        *first, last = self._called(node.func.id, node)
        if not isinstance(last, ast.Return) or not last.value:
            return node
        if isinstance(last.value, ast.Call) and ast.unparse(last.value.func) == "Runner":
            self._before += self._flatten([*first, last], "results")
            return ast.Name("results", ast.Load())
        self._before += self._flatten(first, None)
        value: ast.AST = self.visit(last.value)
        return value


def _is_idle(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)], ast.Name(value)):
            return target == value
    return False


def _without_plumbing(body: list[ast.stmt]) -> list[ast.stmt]:
    missing, kept = set(_PLUMBING), []
    for statement in body:
        imported = [each.name for each in statement.names] if isinstance(statement, ast.ImportFrom) else []
        if not missing.intersection([*names_read([statement]), *imported]):
            kept.append(statement)
        elif isinstance(statement, ast.Assign):
            missing |= names_set(statement.targets[0])
    return kept


def _without_unused(body: list[ast.stmt], result: str | None) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in reversed(body):
        match statement:
            case ast.Assign([ast.Name() | ast.Tuple() as target], value):
                if names_set(target) & {result, *names_read(kept)}:
                    kept.insert(0, statement)
                elif "path" in names_read([value]):  # it reads or writes the file
                    saves = value.values if isinstance(value, ast.Dict) else [value]
                    kept[:0] = map(ast.Expr, saves)
            case _:
                kept.insert(0, statement)
    return kept
