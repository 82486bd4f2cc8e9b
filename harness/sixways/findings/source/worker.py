"""An index of the Python worker's source. It is parsed and never imported, since it needs TensorFlow."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sixways.folders import IMAGES
from sixways.runtimes.protocol import release

Versions = Mapping[str, str]


class Entry(NamedTuple):
    """A route, loader or provider: its function, and the arguments of its decorator."""

    function: str
    declared: dict[str, Any]


@dataclass
class Index:
    definitions: dict[str, ast.stmt] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)
    routes: dict[tuple[str, str], Entry] = field(default_factory=dict)
    loaders: dict[tuple[str, str], Entry] = field(default_factory=dict)
    providers: list[Entry] = field(default_factory=list)

    def add(self, module: ast.Module) -> None:
        for node in module.body:
            match node:
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                    self.definitions[name] = node
                case ast.Import(names):
                    self.imports |= {each.asname or each.name: f"import {ast.unparse(each)}" for each in names}
                case ast.ImportFrom(str(origin), names) if origin.partition(".")[0] != "worker":
                    self.imports |= {each.name: f"from {origin} import {each.name}" for each in names}

    def of_matrix(self) -> tuple[dict[tuple[str, str], Entry], dict[tuple[str, str], Entry]]:
        """The routes and loaders that cases reach. The others serve users' files."""
        routes = {key: each for key, each in self.routes.items() if "case" in each.declared["takes"]}
        return routes, {
            key: each
            for key, each in self.loaders.items()
            if not each.declared["fallback"]
            and any(format == key[0] and name in (each.declared["routes"] or [name]) for format, name in routes)
        }

    def provider(self, name: str, versions: Versions) -> str | None:
        own = (each for each in self.providers if "case" in each.declared["of"])
        fitting = (each for each in own if satisfied(each.declared["needs"], versions))
        return next((each.function for each in fitting if each.declared["name"] == name), None)

    def register(self, function: ast.FunctionDef) -> None:
        for decorator in function.decorator_list:
            match decorator:
                case ast.Call(ast.Name("provides")):
                    self.providers.append(Entry(function.name, self._arguments("provides", decorator)))
                case ast.Call(ast.Name("route" | "loader" as kind)):
                    declared = self._arguments(kind, decorator)
                    table = self.routes if kind == "route" else self.loaders
                    table[declared["format"], declared["name"]] = Entry(function.name, declared)

    def _arguments(self, decorator: str, call: ast.Call) -> dict[str, Any]:
        definition = self.definitions[decorator]
        assert isinstance(definition, ast.FunctionDef)
        names = parameters(definition)
        given = dict(zip(reversed(names), reversed(definition.args.defaults), strict=False))
        given |= dict(zip(names, call.args, strict=False)) | {str(each.arg): each.value for each in call.keywords}
        return {name: self._constant(value) for name, value in given.items()}

    def _constant(self, value: ast.expr) -> Any:
        named = self.definitions[value.id] if isinstance(value, ast.Name) else None
        return ast.literal_eval(named.value if isinstance(named, ast.Assign) else value)


@cache
def worker() -> Index:
    index = Index()
    for path in sorted((IMAGES / "python" / "worker").rglob("*.py")):
        index.add(ast.parse(path.read_text(encoding="utf-8")))
    for node in index.definitions.values():
        if isinstance(node, ast.FunctionDef):
            index.register(node)
    return index


def parameters(function: ast.FunctionDef) -> list[str]:
    return [each.arg for each in function.args.args]


def satisfied(needs: str, versions: Versions) -> bool:
    """The worker's test of `needs`, for another runtime than the one that is running."""

    def holds(need: str) -> bool:
        name, operator, bound = [*re.split("(>=|<)", need), "", ""][:3]
        if name not in versions:
            return name == "python"
        return not operator or (release(versions[name]) >= release(bound)) == (operator == ">=")

    return any(all(map(holds, choice.split())) for choice in needs.split("|"))
