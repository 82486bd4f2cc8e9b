"""`sixways runtimes`."""

from typing import Annotated

import typer

app = typer.Typer(help="Manage the runtimes.", rich_markup_mode=None)


@app.command()
def lock(ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Resolve these runtimes anew, and write their locks."""
    from sixways.runtimes.catalogue import load_catalogue, select
    from sixways.runtimes.locks import write_lock
    from sixways.runtimes.recipe import make_recipe, shipped_lock

    catalogue = load_catalogue()
    for id in select(ids, catalogue, "runtime"):
        make_recipe(catalogue[id], catalogue, "linux-64", lambda name, each: write_lock(shipped_lock(name, each), each))
