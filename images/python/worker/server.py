"""Answer requests, a line each, and say whose fault a failure is."""

import gc
import importlib
import json
import os
import re
import sys
import time
import traceback
from pathlib import Path
from typing import IO, Any, Dict

from worker.forking import fork_and_wait
from worker.refusal import MissingCode, Refusal

Message = Dict[str, Any]

_OURS = str(Path(__file__).parent)
_UNDER_TEST = re.compile(
    r"/(tensorflow\w*|keras|tf_keras|tf2onnx|ai_edge_litert|tflite_runtime|onnxruntime|google/protobuf|overlay"
    r"|site-packages/torch)/"
)


def _describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, Refusal) else "%s: %s" % (type(error).__name__, error)
    return text.encode("utf-8", "replace").decode("utf-8")


def _failure(error: Exception) -> Message:
    """The runtime is at fault only if the error came from inside it: NumPy and the standard library work for us."""
    if isinstance(error, MissingCode):
        return {"ok": False, "fault": "code", "message": _describe(error)}
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    native = type(error).__module__.startswith("google.protobuf")  # its C parser leaves no frame
    ours = not native and (files[-1].startswith(_OURS) or not any(map(_UNDER_TEST.search, files)))
    if isinstance(error, Refusal) or not (ours or isinstance(error, (MemoryError, ModuleNotFoundError))):
        return {"ok": False, "fault": "runtime", "message": _describe(error)}
    return {"ok": False, "fault": "worker", "message": traceback.format_exc()}


def _import_jobs(module: str) -> Any:
    gc.disable()  # an import makes no garbage, and looking for some takes a quarter of TensorFlow's
    try:
        return importlib.import_module(module).Jobs()
    finally:
        if hasattr(gc, "freeze"):
            gc.freeze()  # Keras collects garbage in clear_session, and would walk all of TensorFlow each time
        gc.enable()


def serve(replies: IO[str], module: str = "worker.jobs") -> None:
    """`module` has the class `Jobs`, with a method for each command."""

    def send(reply: Message) -> None:
        replies.write(json.dumps(reply) + "\n")
        replies.flush()

    jobs = None
    for line in sys.stdin.buffer:
        request = json.loads(line.decode("utf-8"))
        reply = {"id": request["id"], "ok": True}
        if request["command"] == "fork":
            if fork_and_wait():
                send(reply)
            continue
        if request["command"] == "leave":
            send(reply)
            os._exit(0)  # back to the parent, which reads the next request
        started = time.process_time()
        try:
            if not jobs:
                jobs = _import_jobs(module)  # here, so that a library that cannot be imported gets a reply
            reply.update(getattr(jobs, request["command"])(request))
        except Exception as error:
            reply.update(_failure(error))
        send({"seconds": time.process_time() - started, **reply})
