"""A reader of ONNX, after docs/protocol.md. It uses nothing of sixways."""

import json
import os
import sys
from pathlib import Path

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import numpy as np  # noqa: E402
import onnx  # noqa: E402
from onnx.reference import ReferenceEvaluator  # noqa: E402


class RuntimeRefused(Exception):
    pass


def inside_runtime(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        raise RuntimeRefused(f"{type(error).__name__}: {error}") from error


def answer(request, state):
    if request["command"] == "hello":
        loaders = [{"format": "onnx", "name": "evaluator", "binds": "name"}]
        return {"protocol": 1, "versions": {"onnx": onnx.__version__}, "loaders": loaders}
    if request["command"] == "load" and request["loader"] == "evaluator":
        state.clear()
        model = state["model"] = inside_runtime(ReferenceEvaluator, request["path"])
        return {"inputs": model.input_names, "outputs": model.output_names}
    if request["command"] != "run":
        raise ValueError("unknown command or loader")
    model, outputs = state["model"], []
    feeds = {
        each["name"]: np.fromfile(each["file"], each["dtype"]).reshape(each["shape"]) for each in request["inputs"]
    }
    for index, array in enumerate(inside_runtime(model.run, None, feeds)):
        file = Path(f"output-{index}").resolve()
        file.write_bytes(array.tobytes())
        outputs.append(
            {"name": model.output_names[index], "dtype": array.dtype.name, "shape": array.shape, "file": str(file)}
        )
    return {"outputs": outputs}


state = {}
for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"ok": True, **answer(request, state)}
    except Exception as error:
        reply = {
            "ok": False,
            "fault": "runtime" if isinstance(error, RuntimeRefused) else "worker",
            "message": str(error),
        }
    print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)
