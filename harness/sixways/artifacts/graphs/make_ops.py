"""Write `cases/ops.json` from the catalogue's runtimes.

Run `python -m sixways.artifacts.graphs.make_ops` after adding a version, and screen the new ops in `risks.py`.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.op_def_pb2 import OpList

from sixways.folders import CASES, cache
from sixways.matrix import steps
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.pool import Place, Pool
from sixways.runtimes.prepare import prepared
from sixways.runtimes.protocol import Route, release

PRODUCER = "import tensorflow as tf; print(tf.Graph().graph_def_versions.producer)"


def outputs(op: Any) -> list[str]:
    """Each as NAME:DTYPE, NAME:ATTR or NAME:ATTR=DEFAULT, and then *ATTR where an attribute repeats it."""
    defaults = {attr.name: f"={attr.default_value.type}" for attr in op.attr if attr.default_value.type}
    return [
        f"{arg.name}:{arg.type or arg.type_attr or arg.type_list_attr}{defaults.get(arg.type_attr, '')}"
        + (f"*{arg.number_attr}" if arg.number_attr else "")
        for arg in op.output_arg
    ]


def registry(pool: Pool, runtime: str) -> Any:
    route = Route("ops", "registry")
    made = pool.run(Place(runtime), lambda worker: steps.write(worker, route, pool.shared, {}, calls=[]))
    return OpList.FromString(Path(made.told.path).read_bytes())


def main() -> None:
    catalogue = load_catalogue()
    versions = [id.removeprefix("py-tf") for id in catalogue if re.fullmatch(r"py-tf\d+\.\d+", id)]
    producers: dict[str, int] = {}
    since: dict[str, str] = {}
    ops = {}
    for version in sorted(versions, key=release):
        runtime = f"py-tf{version}"
        with prepared(LocalLauncher(), catalogue, [runtime], 1, print) as (pool, _):
            for op in registry(pool, runtime).op:
                ops[op.name] = " ".join([since.setdefault(op.name, version), *outputs(op)])
        python = max(cache().glob(f"environments/{runtime}-{'[0-9a-f]' * 12}/bin/python"))
        done = subprocess.run([python, "-c", PRODUCER], check=True, capture_output=True)
        producers[version] = int(done.stdout.split()[-1])
    table = {"producers": producers, "ops": dict(sorted(ops.items()))}
    (CASES / "ops.json").write_text(json.dumps(table, indent=0) + "\n")


if __name__ == "__main__":
    main()
