"""Which runtimes can read a file, and which of them are closest to the one that wrote it."""

from collections.abc import Iterable

import msgspec

from sixways.checking.subject import Subject
from sixways.findings.promises import age
from sixways.findings.source.worker import satisfied, worker
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import Loader, release
from sixways.runtimes.recipe import Recipe


def planned_loaders(recipe: Recipe | None) -> list[Loader]:
    """Told before it is built. Its `hello` has the last word."""
    if not recipe or recipe.kind.loaders:
        return [Loader(*each) for each in recipe.kind.loaders.items()] if recipe else []
    declared = (entry.declared for entry in worker().loaders.values())
    return [msgspec.convert(each, Loader) for each in declared if satisfied(each["needs"], recipe.versions)]


def may_read(recipe: Recipe | None, subject: Subject) -> bool:
    return any(map(subject.takes, planned_loaders(recipe)))


def usual_readers(fleet: Fleet, subject: Subject) -> list[str]:
    pinned = (id for id, runtime in fleet.catalogue.items() if not runtime.floating)
    return [id for id in pinned if may_read(fleet.recipe(id), subject)]


def closest_first(fleet: Fleet, ids: Iterable[str], subject: Subject) -> list[str]:
    """The writer's own version, then later ones, which TensorFlow promises will read it. Unknown means the newest."""
    package = "keras" if subject.description.format.startswith("keras") else "tensorflow"
    written = subject.description.written_by.get(package)
    recipes = {id: recipe for id in ids if (recipe := fleet.recipe(id))}
    newest_first = sorted(recipes, key=lambda id: age(recipes[id]), reverse=True)

    def distance(id: str) -> tuple[bool, bool, bool, int]:
        recipe = recipes[id]
        foreign = recipe.runtime.worker != "python"
        if not written or package not in recipe.versions:
            return foreign, bool(written), False, 0
        own, other = ((*release(each).release, 0)[:2] for each in (written, recipe.versions[package]))
        apart = abs(1000 * (other[0] - own[0]) + other[1] - own[1])
        return foreign, own[0] != other[0], other < own, apart

    return sorted(newest_first, key=distance)
