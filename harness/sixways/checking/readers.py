"""Which runtimes can read a file, and which of them are closest to the one that wrote it."""

from collections.abc import Iterable, Sequence

import msgspec

from sixways.checking.request import unvouched
from sixways.checking.subject import Subject
from sixways.findings.promises import age
from sixways.findings.source.worker import satisfied, worker
from sixways.runtimes.prepare import Fleet
from sixways.runtimes.protocol import Loader, release


def planned_loaders(fleet: Fleet, id: str) -> Sequence[Loader]:
    """Told before it is built, so its `hello` has the last word. A project's own reader is asked."""
    if fleet.catalogue[id].own:
        return hello.loaders if (hello := fleet.ready(id)) else []
    if not (recipe := fleet.recipe(id)) or recipe.kind.loaders:
        return [Loader(*each) for each in recipe.kind.loaders.items()] if recipe else []
    declared = (entry.declared for entry in worker().loaders.values())
    return [msgspec.convert(each, Loader) for each in declared if satisfied(each["needs"], recipe.versions)]


def may_read(fleet: Fleet, id: str, subject: Subject) -> bool:
    runtime = fleet.catalogue[id]
    # A command runs on this machine, whatever the backend.
    if runtime.own and not (runtime.image or fleet.trusts) and unvouched(subject.description, fleet.overlay):
        return False
    return any(map(subject.takes, planned_loaders(fleet, id)))


def rebuilds_keras(fleet: Fleet, id: str, subject: Subject) -> bool:
    """Whether it has no Keras, and can be given a Keras model as `arrays`."""
    loaders = planned_loaders(fleet, id) if subject.description.format.startswith("keras") else ()
    return bool(loaders) and all(each.format == "arrays" for each in loaders)


def usual_readers(fleet: Fleet, subject: Subject) -> list[str]:
    pinned = (id for id, runtime in fleet.catalogue.items() if not runtime.floating)
    return [id for id in pinned if may_read(fleet, id, subject)]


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
