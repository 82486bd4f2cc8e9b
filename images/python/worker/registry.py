"""The tables of routes and loaders. An entry whose `needs` do not hold in this runtime is left out:
spaces join needs that must all hold, and `|` joins choices.

A route or loader asks for what it wants by the names of its parameters; `jobs.py` provides them.
"""

from typing import Any, Callable, Dict, List, NamedTuple, Sequence, Tuple, TypeVar

from worker.libraries import satisfied

Function = TypeVar("Function", bound=Callable[..., Any])


class Entry(NamedTuple):
    function: Callable[..., Any]
    declared: Dict[str, Any]


class Runner(NamedTuple):
    """A loaded model. `call` takes arrays in the order of `inputs`, and gives them in the order of `outputs`."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    call: Callable[[List[Any]], Sequence[Any]]
    model: Any = None  # of a Keras loader
    held: Any = None  # a Session, or a loaded object and its function


ANY = "case keras graph"

Table = Dict[Tuple[str, str], Entry]
ROUTES: Table = {}
LOADERS: Table = {}


def _register(table: Table, needs: str, **declared: Any) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        if any(all(map(satisfied, choice.split())) for choice in needs.split("|")):
            table[declared["format"], declared["name"]] = Entry(function, declared)
        return function

    return add


def route(
    format: str,
    name: str,
    file: str,
    needs: str = "keras",
    precision: str = "float32",
    process: str = "",
    takes: str = "case keras",
) -> Callable[[Function], Function]:
    """A way to write `file`. It may return what a reader must be told: the path, tags and tensor names.

    `takes` lists what it can start from: a `case`, a user's `keras` file, or a user's `graph`.
    """
    traits = {"precision": precision, "process": process, "takes": takes}
    return _register(ROUTES, needs, format=format, name=name, file=file, **traits)


def loader(
    format: str,
    name: str,
    needs: str = "keras",
    binds: str = "name",
    rebuilds: bool = False,
    routes: Sequence[str] = (),
    process: str = "",
    signatures_only: bool = False,
    fallback: bool = False,
) -> Callable[[Function], Function]:
    """A way to read a format, or only the files of `routes`. It returns a `Runner`."""
    traits = {"binds": binds, "rebuilds": rebuilds, "routes": routes, "signatures_only": signatures_only}
    return _register(LOADERS, needs, format=format, name=name, process=process, fallback=fallback, **traits)
