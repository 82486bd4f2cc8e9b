"""What is built, how much disk it takes, and how to get rid of it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sixways.runtimes.catalogue import Catalogue, Runtime
from sixways.runtimes.launcher import Launcher, Stored
from sixways.runtimes.recipe import make_recipe, unsupported


class Row(NamedTuple):
    id: str
    role: str
    state: str
    size: int


def inventory(launcher: Launcher, catalogue: Catalogue) -> Iterator[Row]:
    """The catalogue's runtimes, then any other that is built."""
    builds: dict[str, list[Stored]] = {id: [] for id in catalogue}
    for each in launcher.stored():
        if each.runtime:
            builds.setdefault(each.runtime, []).append(each)
    for id, stored in builds.items():
        runtime = catalogue.get(id)
        role = "" if not runtime else "writer, reader" if runtime.writes else "reader"
        yield Row(
            id, role, _state(launcher, catalogue, runtime, stored), max((each.size for each in stored), default=0)
        )


def _state(launcher: Launcher, catalogue: Catalogue, runtime: Runtime | None, stored: list[Stored]) -> str:
    if runtime and runtime.own:
        return "your own"
    if runtime and unsupported(runtime, catalogue, launcher.platform):
        return "not on this platform"
    if not stored:
        return "not built"
    if runtime and not runtime.floating and not launcher.is_built(make_recipe(runtime, catalogue, launcher.platform)):
        return "outdated"
    return "built"


def remove(launcher: Launcher, ids: Collection[str]) -> list[str]:
    """Every build of these runtimes, and the environments that only they use. With the last runtime, all goes."""
    stored = launcher.stored()
    going = [each for each in stored if each.runtime in ids]
    staying = [each for each in stored if each.runtime and each.runtime not in ids]
    needed = {place for each in staying for place in each.uses}
    freed = {place for each in going for place in each.uses} - needed
    going += [each for each in stored if not each.runtime and (each.place in freed or not staying)]
    for each in going:
        launcher.delete(each.place)
    return [each.place for each in going]
