"""The worker's code as it runs in one runtime, without decorators, annotations and tests of versions."""

import ast
import copy
import re
from collections.abc import Iterable, Mapping

from sixways.findings.source.worker import Versions, satisfied

_STRING = re.compile(r'''"""(?s:.*?)"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'''')


class _Plain(ast.NodeTransformer):
    def __init__(self, versions: Versions, assumed: Mapping[str, bool]) -> None:
        self._versions = versions
        self._assumed = assumed

    def _decide(self, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                decided = self._decide(operand)
                return None if decided is None else not decided
            case ast.Compare(ast.Constant(str(need)), [ast.In()], [ast.Name("VERSIONS")]):
                return need in self._versions
            case ast.Call(ast.Name("satisfied"), [ast.Constant(str(need))]):
                return satisfied(need, self._versions)
        return self._assumed.get(ast.unparse(test))

    def visit_If(self, node: ast.If) -> ast.If | list[ast.stmt]:
        self.generic_visit(node)
        decided = self._decide(node.test)
        return node if decided is None else node.body if decided else node.orelse

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        decided = self._decide(node.test)
        return node if decided is None else node.body if decided else node.orelse

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        node.decorator_list, node.returns = [], None
        self.generic_visit(node)
        end = next((at for at, each in enumerate(node.body) if isinstance(each, ast.Return)), len(node.body))
        del node.body[end + 1 :]  # a decided branch may have returned
        return node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)


def plain[Node: ast.AST](node: Node, versions: Versions, assumed: Mapping[str, bool]) -> Node:
    """A copy. `assumed` decides further conditions, by their text."""
    made: Node = _Plain(versions, assumed).visit(copy.deepcopy(node))
    return made


def names_read(nodes: Iterable[ast.AST]) -> list[str]:
    found = (each for node in nodes for each in ast.walk(node))
    return [each.id for each in found if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)]


def names_set(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def as_text(nodes: Iterable[ast.AST]) -> str:
    return double_quoted("\n".join(ast.unparse(ast.fix_missing_locations(node)) for node in nodes))


def double_quoted(code: str) -> str:
    """For code without comments."""
    return _STRING.sub(lambda found: found[0] if '"' in found[0] else f'"{found[0][1:-1]}"', code)
