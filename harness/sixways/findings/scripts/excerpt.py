"""The worker's definitions that a script's steps need, and no others."""

import ast
from collections.abc import Iterable, Mapping

from sixways.findings.source.plain import as_text, names_read, names_set, plain
from sixways.findings.source.worker import Versions, parameters, worker

_ARCHITECTURE = "architecture"


class _WithoutArchitecture(ast.NodeTransformer):
    """A script has one model, written out, so nothing passes its description around."""

    def visit_arguments(self, node: ast.arguments) -> ast.arguments:
        node.args = [each for each in node.args if each.arg != _ARCHITECTURE]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        node.args = [each for each in node.args if ast.unparse(each).partition("[")[0] != _ARCHITECTURE]
        return self.generic_visit(node)


def plan_call(function: str, versions: Versions, given: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """What must be made first, by name, and then the call itself. `given` has code for the request's fields."""
    made: dict[str, str] = {}

    def call(name: str) -> str:
        definition = worker().definitions[name]
        assert isinstance(definition, ast.FunctionDef)
        wanted = [each for each in parameters(definition) if each != _ARCHITECTURE]
        for each in wanted:
            if each not in made and (provider := worker().provider(each, versions)):
                made[each] = call(provider)
        match plain(definition, versions, {}).body:
            case [ast.Return(ast.Call(args=passed) as only)] if all(isinstance(each, ast.Name) for each in passed):
                assert isinstance(only, ast.Call)
                only = _WithoutArchitecture().visit(only)
                only.args = [ast.Name(given.get(text, text)) for text in map(ast.unparse, only.args)]
                return as_text([only])  # a function that only hands on is not worth its lines
        return f"{name}({', '.join(given.get(each, each) for each in wanted)})"

    return made, call(function)


class Excerpt:
    def __init__(self, replaced: Mapping[str, str], assumed: Mapping[str, bool]) -> None:
        self._replaced = replaced
        self._assumed = assumed
        self._taken: dict[str, str] = {}
        self.imports: set[str] = set()

    @property
    def definitions(self) -> list[str]:
        """The case's own come first, since they are what a reader of the script looks for."""
        return [self._taken[name] for name in sorted(self._taken, key=lambda name: name not in self._replaced)]

    def take(self, code: str, versions: Versions) -> None:
        """Add whatever this code refers to."""
        for name in _free_names(ast.parse(code)):
            if name in self._taken:
                continue
            if name in self._replaced or name in worker().definitions:
                self._taken[name] = self._replaced.get(name) or self._definition(name, versions)
                self.take(self._taken[name], versions)
            elif name in worker().imports:
                self.imports.add(worker().imports[name])

    def _definition(self, name: str, versions: Versions) -> str:
        node = plain(worker().definitions[name], versions, self._assumed)
        if not isinstance(node, ast.ClassDef):
            return as_text([_WithoutArchitecture().visit(node)])
        if fields := [each for each in node.body if isinstance(each, ast.AnnAssign)]:
            self.imports.add("from collections import namedtuple")
            names = " ".join(ast.unparse(each.target) for each in fields)
            defaults = ", ".join(ast.unparse(each.value) for each in fields if each.value)
            made = f'{name} = namedtuple("{name}", "{names}")'
            return f"{made}\n{name}.__new__.__defaults__ = ({defaults},)" if defaults else made  # for Python 3.6
        node.body = [ast.Pass()]
        return as_text([node])


def _free_names(module: ast.Module) -> Iterable[str]:
    for node in module.body:
        inside = list(ast.walk(node))
        bound = names_set(node) | {each.arg for each in inside if isinstance(each, ast.arg)}
        bound |= {each.asname or each.name for each in inside if isinstance(each, ast.alias)}
        bound |= {each.name for each in inside if isinstance(each, ast.FunctionDef)}
        yield from (name for name in names_read([node]) if name not in bound)
