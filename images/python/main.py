"""The Python worker. It runs on Python 3.6 and later, and imports nothing from the controller."""

import os

if __name__ == "__main__":
    # Before any import that may print.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    from worker.server import serve

    serve(replies)
