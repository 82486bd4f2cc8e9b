"""`sixways runtimes`."""

from typing import Annotated

import typer

from sixways.cli.shared import Backend, BackendOption, Jobs

app = typer.Typer(
    help="List, build, test, lock and remove runtimes. IDs take globs such as 'go-*'.", rich_markup_mode=None
)

Ids = Annotated[list[str], typer.Argument(metavar="ID...")]


@app.command("list")
def list_runtimes(backend: BackendOption = Backend.auto) -> None:
    """Show each runtime's state and disk use."""
    from sixways.report.terminal import print_inventory, say
    from sixways.runtimes.backends import choose_launcher
    from sixways.runtimes.inventory import inventory
    from sixways.runtimes.known import load_catalogue
    from sixways.settings import load_settings

    settings = load_settings()
    print_inventory(inventory(choose_launcher(backend, settings, say), load_catalogue(settings)))


@app.command()
def build(ids: Ids, backend: BackendOption = Backend.auto, jobs: Jobs = None) -> None:
    """Build these runtimes, and run their smoke tests."""
    from sixways.errors import BrokenRuntime
    from sixways.report.terminal import print_runtimes, say
    from sixways.runtimes.backends import choose_launcher
    from sixways.runtimes.known import find_runtimes, load_catalogue
    from sixways.runtimes.pool import cores
    from sixways.runtimes.prepare import prepared
    from sixways.settings import load_settings

    settings = load_settings()
    catalogue = load_catalogue(settings)
    chosen = find_runtimes(ids, catalogue)
    with prepared(choose_launcher(backend, settings, say), catalogue, chosen, jobs or cores(), say) as (_, infos):
        print_runtimes(infos)
    raise typer.Exit(BrokenRuntime.exit_status if any(each.status == "broken" for each in infos.values()) else 0)


@app.command()
def conform(ids: Ids, backend: BackendOption = Backend.auto) -> None:
    """Test whether these workers speak the protocol rightly. Exits 1 if one does not."""
    from sixways.report.terminal import print_sections, say
    from sixways.runtimes import conformance
    from sixways.runtimes.backends import choose_launcher
    from sixways.runtimes.known import find_runtimes, load_catalogue
    from sixways.runtimes.prepare import Fleet
    from sixways.settings import load_settings

    settings, failed = load_settings(), False
    with Fleet(choose_launcher(backend, settings, say), load_catalogue(settings), 1, say) as fleet:
        for id in find_runtimes(ids, fleet.catalogue):
            started = conformance.Outcome(
                "it starts, and passes its smoke test", "" if fleet.ready(id) else fleet.infos[id].problem
            )
            outcomes = [started, *(() if started.problem else conformance.conform(fleet.pool, id))]
            print_sections(
                {id: [f"FAILED {rule}: {problem}" if problem else f"ok     {rule}" for rule, problem in outcomes]}
            )
            failed |= any(each.problem for each in outcomes)
            fleet.pool.retire(id)
    raise typer.Exit(int(failed))


@app.command()
def lock(
    ids: Ids,
    upgrade: Annotated[bool, typer.Option("--upgrade", help="Resolve again the locks that are current, too.")] = False,
) -> None:
    """Write the locks that these runtimes lack, for every platform."""
    from sixways.runtimes.known import find_runtimes, load_catalogue
    from sixways.runtimes.recipe import write_locks
    from sixways.settings import load_settings

    catalogue = load_catalogue(load_settings())
    written = write_locks(find_runtimes(ids, catalogue), catalogue, upgrade)
    print("\n".join(f"Wrote {path}" for path in written) or "The locks are current.")


@app.command()
def remove(ids: Ids, backend: BackendOption = Backend.auto) -> None:
    """Remove these runtimes, and the environments that no other uses."""
    from sixways.report.terminal import say
    from sixways.runtimes import inventory
    from sixways.runtimes.backends import choose_launcher
    from sixways.runtimes.catalogue import select
    from sixways.runtimes.known import load_catalogue
    from sixways.settings import load_settings

    settings = load_settings()
    launcher = choose_launcher(backend, settings, say)
    known = [row.id for row in inventory.inventory(launcher, load_catalogue(settings))]
    removed = inventory.remove(launcher, select(ids, known, "runtime"))
    print("\n".join(f"Removed {place}" for place in removed) or "Nothing to remove.")
