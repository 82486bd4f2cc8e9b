"""The `sixways` command. Each module here parses and prints for one command, and does nothing else."""

import signal
import sys

import typer

from sixways.cli import accept, check, convert, diff, inspect, matrix, merge, runtimes
from sixways.errors import BadInput, BrokenRuntime, SixwaysError
from sixways.text import printable

app = typer.Typer(
    help="Where does a TensorFlow model file load, and does it give the same numbers?",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(matrix.matrix)
app.command()(check.check)
app.command()(inspect.inspect)
app.command()(convert.convert)
app.command()(accept.accept)
app.command()(diff.diff)
app.command()(merge.merge)
app.add_typer(runtimes.app, name="runtimes")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl-C, which leaves a partial report
    try:
        sys.exit(app(prog_name="sixways", standalone_mode=False))
    except typer.TyperException as error:
        failure: SixwaysError = BadInput(error.format_message())
    except OSError as error:
        failure = BrokenRuntime(str(error))
    except SixwaysError as error:
        failure = error
    print(printable(f"sixways: {failure}"), file=sys.stderr)
    sys.exit(failure.exit_status)
