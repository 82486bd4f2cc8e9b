"""Write `cases/ops.json` from the catalogue's runtimes, which must be built.

Run `python -m sixways.artifacts.graphs.make_ops` after adding a version, and screen the new ops in `risks.py`.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.op_def_pb2 import OpList

from sixways.folders import CASES, cache
from sixways.runtimes.known import load_catalogue

DUMP = """
import sys, tensorflow as tf
try:
    from tensorflow.python.client import pywrap_tf_session as api
except ImportError:
    from tensorflow.python import pywrap_tensorflow as api
try:
    ops = api.TF_GetBuffer(api.TF_GetAllOpList())
except AttributeError:
    from tensorflow.core.framework.op_def_pb2 import OpList
    from tensorflow.python.framework.op_def_registry import get_registered_ops
    ops = OpList(op=get_registered_ops().values()).SerializeToString()
open(sys.argv[1], "wb").write(ops)
print(tf.Graph().graph_def_versions.producer)
"""


def outputs(op: Any) -> list[str]:
    """Each as NAME:DTYPE, NAME:ATTR or NAME:ATTR=DEFAULT, and then *ATTR where an attribute repeats it."""
    defaults = {attr.name: f"={attr.default_value.type}" for attr in op.attr if attr.default_value.type}
    return [
        f"{arg.name}:{arg.type or arg.type_attr or arg.type_list_attr}{defaults.get(arg.type_attr, '')}"
        + (f"*{arg.number_attr}" if arg.number_attr else "")
        for arg in op.output_arg
    ]


def main() -> None:
    versions = [id.removeprefix("py-tf") for id in load_catalogue() if re.fullmatch(r"py-tf\d+\.\d+", id)]
    producers: dict[str, int] = {}
    since: dict[str, str] = {}
    ops = {}
    for version in sorted(versions, key=lambda each: [int(part) for part in each.split(".")]):
        python = max(cache().glob(f"environments/py-tf{version}-{'[0-9a-f]' * 12}/bin/python"))
        with tempfile.NamedTemporaryFile() as file:
            done = subprocess.run([python, "-c", DUMP, file.name], check=True, capture_output=True)
            producers[version] = int(done.stdout.split()[-1])
            for op in OpList.FromString(Path(file.name).read_bytes()).op:
                ops[op.name] = " ".join([since.setdefault(op.name, version), *outputs(op)])
    table = {"producers": producers, "ops": dict(sorted(ops.items()))}
    (CASES / "ops.json").write_text(json.dumps(table, indent=0) + "\n")


if __name__ == "__main__":
    main()
