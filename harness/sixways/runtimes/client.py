"""The controller's side of one worker: send a request, wait for its reply, and tell how it failed."""

import queue
import re
import shutil
import signal
import threading
from pathlib import Path
from typing import Any, Literal

import msgspec

from sixways.errors import BrokenRuntime
from sixways.runtimes.launcher import Process
from sixways.runtimes.protocol import Array, Reply, Tensor, read_tensor

_MAX_REPLY_BYTES = 32_000_000
_LOG_BYTES = 3000
_OUR_TROUBLE = re.compile("No space left on device|Disk quota exceeded|Too many open files")


class NoReference(Exception):
    """The step gives no evidence either way."""


class StepFailed(Exception):
    """The runtime under test failed at a step."""

    def __init__(self, how: Literal["error", "crash", "timeout"], command: str, message: str) -> None:
        super().__init__(message)
        self.how = how
        self.command = command
        self.call: int | None = None


class Worker:
    def __init__(self, process: Process, scratch: Path, deadline: float) -> None:
        self.scratch = scratch
        self.alive = True
        self.uses = 0
        self.runtime_seconds = 0.0
        self.deadline = deadline
        self._process = process
        self._asked = 0
        self._partial = bytearray()
        self._log = b""
        self._events: queue.SimpleQueue[bytes | int | Exception] = queue.SimpleQueue()
        self._pump = threading.Thread(target=self._listen, daemon=True)
        self._pump.start()

    def ask[Body](self, command: str, body: type[Body], deadline: float | None = None, **fields: Any) -> Body:
        """Raises `StepFailed` for the runtime's failure, and `BrokenRuntime` for ours."""
        self._asked += 1
        self._log = b""
        self._process.send(msgspec.json.encode({"id": self._asked, "command": command, **fields}) + b"\n")
        line = self._next_line(command, deadline or self.deadline)
        try:
            reply = msgspec.json.decode(line, type=Reply)
            if reply.id != self._asked:
                raise ValueError(f"it is the reply to request {reply.id}, not {self._asked}")
            self.runtime_seconds += reply.seconds
            if reply.ok:
                return msgspec.json.decode(line, type=body)
        except (ValueError, msgspec.DecodeError) as error:
            self.stop()
            raise BrokenRuntime(f"The worker answered `{command}` with {line[:200]!r}: {error}") from error
        if reply.fault == "code":
            raise NoReference(f"Missing code. {reply.message}")
        if reply.fault == "worker" or _OUR_TROUBLE.search(reply.message):
            raise BrokenRuntime(f"The worker failed in `{command}`: {reply.message}")
        raise StepFailed("error", command, reply.message)

    def ask_kindly(self, command: str) -> None:
        """For a command that involves no model, whose failure is therefore ours."""
        try:
            self.ask(command, Reply)
        except StepFailed as failure:
            raise BrokenRuntime(str(failure)) from failure

    def collect(self, tensor: Tensor) -> Array:
        """Read a tensor that the worker wrote, and remove it, so that no later reply can stand on it."""
        try:
            path = self.own(tensor.file)
            array = read_tensor(tensor)
            path.unlink()
        except (OSError, TypeError, ValueError) as error:
            raise BrokenRuntime(f"Cannot read the worker's output {tensor.name!r}: {error}") from error
        return array

    def own(self, name: str) -> Path:
        path = Path(name).resolve()
        if not path.is_relative_to(self.scratch):
            raise BrokenRuntime(f"The worker named {name}, which is outside its folder.")
        return path

    def kill(self) -> None:
        self.alive = False
        self._process.kill()

    def stop(self) -> None:
        self.kill()
        self._pump.join(timeout=30)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _next_line(self, command: str, deadline: float) -> bytes:
        try:
            event = self._events.get(timeout=deadline)
        except queue.Empty:
            self.stop()
            raise StepFailed("timeout", command, f"No answer to `{command}` in {deadline:g} seconds.") from None
        if isinstance(event, bytes):
            return event
        self.stop()
        log = self._log.decode(errors="replace").strip()
        if isinstance(event, Exception) or event == -signal.SIGTERM or _OUR_TROUBLE.search(log):
            raise BrokenRuntime(f"The worker was lost in `{command}`: {event}\n{log}".strip())
        raise StepFailed("crash", command, f"The process {_ending(event)} in `{command}`.\n{log}".strip())

    def _listen(self) -> None:
        try:
            self._events.put(self._process.pump(self._take_replies, self._take_log))
        except Exception as error:
            self._process.kill()
            self._events.put(error)

    def _take_replies(self, chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._events.put(bytes(self._partial + end))
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > _MAX_REPLY_BYTES or self._events.qsize() > 100:
            raise BrokenRuntime("it flooded its output")

    def _take_log(self, chunk: bytes) -> None:
        self._log = (self._log + chunk)[-_LOG_BYTES:]


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    names = {each.value: each.name for each in signal.Signals}
    hint = ", as when memory runs out" if -status == signal.SIGKILL else ""
    return f"was ended by {names.get(-status, -status)}{hint}"
