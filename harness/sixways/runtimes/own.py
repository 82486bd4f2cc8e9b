"""A launcher that also starts a project's own readers: a command on this machine, or an image in Docker."""

import os
from functools import cached_property
from pathlib import Path, PurePath

from sixways.errors import BadInput, BrokenRuntime
from sixways.runtimes.launcher import Launcher, Process, Stored
from sixways.runtimes.local import LocalProcess
from sixways.runtimes.recipe import Environment, Recipe


class WithOwnReaders:
    def __init__(self, launcher: Launcher) -> None:
        self._inner = launcher
        self.name, self.platform = launcher.name, launcher.platform

    @property
    def root(self) -> PurePath:
        return self._inner.root

    def missing(self, recipe: Recipe) -> list[Environment]:
        return [] if recipe.runtime.own else self._inner.missing(recipe)

    def is_built(self, recipe: Recipe) -> bool:
        return recipe.runtime.own or self._inner.is_built(recipe)

    def build(self, recipe: Recipe) -> str | None:
        if recipe.runtime.image:
            return self._docker.build(recipe)
        return None if recipe.runtime.own else self._inner.build(recipe)

    def start(self, recipe: Recipe, shared: Path, scratch: Path) -> Process:
        if recipe.runtime.own and not recipe.runtime.image:
            return LocalProcess(recipe.runtime.command, os.environ, scratch)
        return (self._docker if recipe.runtime.image else self._inner).start(recipe, shared, scratch)

    def stored(self) -> list[Stored]:
        return self._inner.stored()

    def delete(self, place: str) -> None:
        self._inner.delete(place)

    @cached_property
    def _docker(self) -> Launcher:
        from sixways.runtimes.containers import DockerLauncher  # the SDK is slow to import

        try:
            return self._inner if self.name == "docker" else DockerLauncher("")
        except BadInput as error:
            raise BrokenRuntime(f"It is an image, and needs Docker. {str(error).partition(':')[0]}.") from error
