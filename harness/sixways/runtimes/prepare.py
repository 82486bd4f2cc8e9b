"""Get the runtimes of a run ready: build what is missing, start each, and smoke-test it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sixways.errors import BrokenRuntime
from sixways.results import RuntimeInfo
from sixways.runtimes.catalogue import Catalogue
from sixways.runtimes.launcher import Launcher
from sixways.runtimes.pool import Pool
from sixways.runtimes.recipe import Recipe, make_recipe, unsupported, worker_kind
from sixways.runtimes.smoke import CannotImport

Say = Callable[[str], None]


@contextmanager
def prepared(
    launcher: Launcher, catalogue: Catalogue, ids: Sequence[str], jobs: int, say: Say
) -> Iterator[tuple[Pool, dict[str, RuntimeInfo]]]:
    """A runtime that fails is reported as broken, and the others go on."""
    infos = {id: RuntimeInfo(language=worker_kind(catalogue[id]).language, backend=launcher.name) for id in ids}
    recipes: dict[str, Recipe] = {}

    @contextmanager
    def blaming(id: str) -> Iterator[None]:
        try:
            yield
        except (BrokenRuntime, OSError) as error:
            infos[id].status, infos[id].problem = "broken", str(error)
            if isinstance(error, CannotImport) and catalogue[id].floating:
                _excuse(infos[id], recipes[id], error)

    for id in ids:
        if reason := unsupported(catalogue[id], catalogue, launcher.platform):
            infos[id].status, infos[id].problem = "skipped", reason
            continue
        with blaming(id):
            recipes[id] = make_recipe(catalogue[id], catalogue, launcher.platform)
            infos[id].recipe = recipes[id].digest
            infos[id].python, infos[id].requirements = recipes[id].python, recipes[id].requirements
    _announce(launcher, list(recipes.values()), say)

    with Pool(launcher, recipes, jobs) as pool:

        def start(id: str) -> None:
            with blaming(id):
                if not launcher.is_built(recipes[id]):
                    say(f"Building {id}")
                infos[id].image = launcher.build(recipes[id])
                infos[id].versions = pool.greet(id).versions

        threads = ThreadPoolExecutor(jobs)
        try:
            list(threads.map(start, recipes))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        yield pool, infos


def _excuse(info: RuntimeInfo, recipe: Recipe, error: CannotImport) -> None:
    """What `pip install` gives today may not import. That is news for users, and no fault of ours."""
    installed = {package.name: package.version for package in recipe.environment.lock.python}
    info.status, info.versions = "unusable", {"python": recipe.python, **installed}
    shown = ("python", "tensorflow", "keras", "numpy", "protobuf")
    named = ", ".join(f"{name} {version}" for name, version in info.versions.items() if name.startswith(shown))
    info.problem = f"What `pip install` gives today ({named}) cannot be imported. {error.__cause__}"


def _announce(launcher: Launcher, recipes: Sequence[Recipe], say: Say) -> None:
    missing = {each.folder: each for recipe in recipes for each in launcher.missing(recipe)}.values()
    if missing:
        sizes = ", ".join(f"{each.name} ({each.lock.download_bytes / 1e6:,.0f} MB)" for each in missing)
        say(f"To download, once: up to {sum(each.lock.download_bytes for each in missing) / 1e9:.1f} GB for {sizes}.")
