"""Way 2: a frozen graph."""

from pathlib import Path
from typing import Any, List

from worker.graphs import Frozen, Names, session_runner
from worker.libraries import tf, v1
from worker.registry import Runner, loader, route


@route("graphdef", "freeze", "frozen.pb")
def write_frozen(frozen: Frozen, path: str) -> Names:
    tf.io.write_graph(frozen.graph_def, str(Path(path).parent), Path(path).name, as_text=False)
    return frozen.names


@loader("graphdef", "import_graph_def", needs="tensorflow")
def import_frozen(session: Any, path: str, inputs: List[str], outputs: List[str]) -> Runner:
    v1.import_graph_def(v1.GraphDef.FromString(Path(path).read_bytes()), name="")
    return session_runner(session, inputs, outputs)
