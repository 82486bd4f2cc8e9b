"""Get the runtimes of a run ready: build what is missing, start each, and smoke-test it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

from sixways.errors import BrokenRuntime
from sixways.results import RuntimeInfo
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.launcher import Launcher
from sixways.runtimes.locks import Unresolvable
from sixways.runtimes.overlays import Overlay
from sixways.runtimes.pool import STEP_DEADLINE, Pool
from sixways.runtimes.protocol import Hello
from sixways.runtimes.recipe import Recipe, make_recipe, unsupported, worker_kind
from sixways.runtimes.smoke import CannotImport
from sixways.text import shortened

Say = Callable[[str], None]


class Fleet:
    """Runtimes that are built and started when first asked for. One that fails is reported, and the others go on."""

    def __init__(
        self, launcher: Launcher, catalogue: Catalogue, jobs: int, say: Say, deadline: float = STEP_DEADLINE
    ) -> None:
        self.catalogue = catalogue
        self.say = say
        self.trusts = False  # whether a model with hazards may run outside Docker
        self.overlay = Overlay()  # on every Python runtime; to be set before any is asked for
        self.infos: dict[str, RuntimeInfo] = {}  # of those that were asked for
        self._recipes: dict[str, Recipe] = {}
        self._locks: dict[str, threading.RLock] = {}
        self._plain: dict[str, Recipe] = {}
        self._announced: set[str] = set()
        self.pool = Pool(launcher, self._recipes, jobs, deadline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.__exit__()

    def recipe(self, id: str) -> Recipe | None:
        """To plan by, so without the overlay. None where this platform has no build of it."""
        platform = self.pool.launcher.platform
        with self._locks.setdefault(id, threading.RLock()):
            if id not in self._plain and not unsupported(self.catalogue[id], self.catalogue, platform):
                self._plain[id] = make_recipe(self.catalogue[id], self.catalogue, platform)
        return self._plain.get(id)

    def adopt(self, recipes: Mapping[str, Recipe]) -> None:
        """Use recipes that were made on another machine."""
        self._plain |= recipes

    def enlist(self, ids: Sequence[str]) -> None:
        """Say what these will download."""
        launcher = self.pool.launcher
        new = [id for id in ids if id not in self.infos]
        for id in new:
            runtime = self.catalogue[id]
            info = self.infos[id] = RuntimeInfo(language=worker_kind(runtime).language, backend=launcher.name)
            if runtime.own:
                info.backend = "docker" if runtime.image else "local"
            with self._blaming(id):
                if not (recipe := self.recipe(id)):
                    info.status, info.problem = "skipped", unsupported(runtime, self.catalogue, launcher.platform) or ""
                    continue
                if self.overlay.added:
                    recipe = make_recipe(self.overlay.over(runtime), self.catalogue, launcher.platform)
                self._recipes[id] = recipe
                info.recipe, info.python, info.requirements = recipe.identity, recipe.python, recipe.requirements
        wanted = (each for id in new if id in self._recipes for each in launcher.missing(self._recipes[id]))
        if missing := {each.folder: each for each in wanted if each.folder not in self._announced}:
            self._announced |= missing.keys()
            sizes = ", ".join(f"{each.name} ({each.lock.download_bytes / 1e6:,.0f} MB)" for each in missing.values())
            total = sum(each.lock.download_bytes for each in missing.values())
            self.say(f"To download, once: up to {total / 1e9:.1f} GB for {sizes}.")

    def ready(self, id: str, known: Hello | None = None) -> Hello | None:
        """None if it is broken or skipped; `infos` says why. With a `known` answer to `hello`, no worker is started."""
        with self._locks.setdefault(id, threading.RLock()):
            self.enlist([id])
            info, launcher = self.infos[id], self.pool.launcher
            if info.status == "ready" and id not in self.pool.hellos:
                with self._blaming(id):
                    if not launcher.is_built(self._recipes[id]):
                        self.say(f"Building {id}")
                    info.image = launcher.build(self._recipes[id])
                    self.pool.hellos |= {id: known} if known else {}
                    info.versions = self.pool.greet(id).versions
        return self.pool.hellos.get(id)

    def warm(self, ids: Sequence[str]) -> None:
        """Start these while other work goes on."""
        threading.Thread(target=lambda: list(map(self.ready, ids)), daemon=True).start()

    @contextmanager
    def threads(self) -> Iterator[ThreadPoolExecutor]:
        """One a job. An interrupt does not wait for them."""
        threads = ThreadPoolExecutor(self.pool.jobs)
        try:
            yield threads
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _blaming(self, id: str) -> Iterator[None]:
        try:
            yield
        except (BrokenRuntime, OSError) as error:
            self.infos[id].status, self.infos[id].problem = "broken", str(error)
            if isinstance(error, Unresolvable) and (self.overlay.added or self.catalogue[id].added):
                self.infos[id].status, self.infos[id].problem = "skipped", shortened(str(error), 400)
            if isinstance(error, CannotImport) and self.catalogue[id].floating:
                _excuse(self.infos[id], self._recipes[id], error)


@contextmanager
def prepared(
    launcher: Launcher, catalogue: Catalogue, ids: Sequence[str], jobs: int, say: Say
) -> Iterator[tuple[Pool, dict[str, RuntimeInfo]]]:
    """All of them at once."""
    with Fleet(launcher, catalogue, jobs, say) as fleet:
        fleet.enlist(ids)
        with fleet.threads() as threads:
            list(threads.map(fleet.ready, ids))
        yield fleet.pool, fleet.infos


def _excuse(info: RuntimeInfo, recipe: Recipe, error: CannotImport) -> None:
    """What `pip install` gives today may not import. That is news for users, and no fault of ours."""
    installed = {package.name: package.version for package in recipe.environment.lock.python}
    info.status, info.versions = "unusable", {"python": recipe.python, **installed}
    shown = ("python", "tensorflow", "keras", "numpy", "protobuf")
    named = ", ".join(f"{name} {version}" for name, version in info.versions.items() if name.startswith(shown))
    info.problem = f"What `pip install` gives today ({named}) cannot be imported. {error.__cause__}"
