"""A new process without a new import: a fork of a worker that has run nothing."""

import os
import signal
import sys

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork


def fork_and_wait() -> bool:
    """True in the child at once, and False in the parent once the child has left. If it crashes, so does the parent."""
    child = os.fork()
    if not child:
        return True
    _, status = os.waitpid(child, 0)
    if os.WIFSIGNALED(status):
        if os.WTERMSIG(status) != signal.SIGKILL:
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    if status:
        os._exit(os.WEXITSTATUS(status))
    return False
