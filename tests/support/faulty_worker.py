"""A reader that passes the smoke test, and then misbehaves as its loader's name says."""

import array
import json
import os
import signal
import sys
import time
from pathlib import Path

loads = 0
for line in sys.stdin:
    request = json.loads(line)
    reply = {"id": request["id"], "ok": True}
    if request["command"] == "hello":
        reply |= {"protocol": 1, "versions": {}, "loaders": [{"format": "graphdef", "name": "well"}]}
    elif request["command"] == "load":
        fault = request["loader"]
        loads += 1
        reply |= {"inputs": ["x"], "outputs": ["y"]}
        if fault == "abort" or (fault == "abort-when-used" and loads > 2):
            print("Check failed: planted", file=sys.stderr, flush=True)
            os.abort()
        if fault == "out-of-memory":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep({"hang": 600, "slow": 0.6}.get(fault, 0))
        while fault == "flood":
            print("x" * 100_000, end="")
        if fault == "chatter":
            print("x" * 5_000_000, file=sys.stderr)
        if fault == "nonsense":
            print("hello there", flush=True)
        reply |= {
            "refuse": {"ok": False, "fault": "runtime", "message": "\x1b[1mno such op\x00"},
            "own-fault": {"ok": False, "fault": "worker", "message": "KeyError"},
            "full-disk": {"ok": False, "fault": "runtime", "message": "write failed: No space left on device"},
            "stale": {"id": 0},
        }.get(fault, {})
    else:
        [given] = request["inputs"]
        values = [2 * x + 1 for x in array.array("f", Path(given["file"]).read_bytes())]
        if fault != "no-file":
            Path("y").write_bytes(array.array("f", values[:1] if fault == "short-file" else values).tobytes())
        file = sys.argv[0] if fault == "foreign-file" else str(Path("y").resolve())
        reply["outputs"] = [] if fault == "no-outputs" else [{**given, "name": "y", "file": file}]
    print(json.dumps(reply), flush=True)
