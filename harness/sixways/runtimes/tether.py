"""Tie a process to its standard input, so that nothing we start outlives the controller."""

from collections.abc import Sequence

# `cat` relays the input. When that closes, for whatever reason, the whole process group is killed, even if the
# command is stuck in native code. The command must be started as the leader of its own group.
_SCRIPT = 'exec "$@" < <(exec 2>/dev/null; cat; kill -KILL 0)'


def tethered(command: Sequence[str]) -> list[str]:
    return ["bash", "-c", _SCRIPT, "sixways-tether", *command]
