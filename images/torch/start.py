"""The PyTorch worker: the Python worker's server, with one loader of its own."""

import os

if __name__ == "__main__":
    # Before any import that may print.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    from worker.server import serve

    serve(replies, "rebuild.jobs")
