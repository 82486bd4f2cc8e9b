"""Where and how users' models are run."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sixways.artifacts.model import Model
from sixways.checking.request import admit
from sixways.runtimes.backends import choose_launcher
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.overlays import gathered
from sixways.runtimes.pool import STEP_DEADLINE, cores
from sixways.runtimes.prepare import Fleet
from sixways.settings import Settings

_BYTES_A_SECOND = 1e6  # that a step's deadline allows for


@dataclass(frozen=True, kw_only=True)
class Setup:
    settings: Settings
    backend: str = "auto"
    trust: bool = False
    jobs: int | None = None
    imports: Sequence[str] = ()  # these two replace the project's
    packages: Sequence[str] = ()
    say: Callable[[str], None] = lambda text: None

    @contextlib.contextmanager
    def fleet(self, models: Sequence[Model]) -> Iterator[Fleet]:
        size = max((model.description.size for model in models), default=0)
        launcher = choose_launcher(self.backend, self.settings, self.say, size)
        deadline, project = STEP_DEADLINE + size / _BYTES_A_SECOND, self.settings.table
        # Paths start where they were written: in the working folder, or in the project's.
        root, here = self.settings.file.parent, Path.cwd()
        packages = [(each, here) for each in self.packages] or [(each, root) for each in project.packages]
        modules = [(each, here) for each in self.imports] or [(each, root) for each in project.imports]
        with (
            gathered(packages, modules) as overlay,
            Fleet(launcher, load_catalogue(self.settings), self.jobs or cores(), self.say, deadline) as fleet,
        ):
            fleet.overlay, fleet.trusts = overlay, self.trust
            yield fleet

    def admit(self, model: Model, fleet: Fleet) -> None:
        admit(model, self.trust or fleet.pool.launcher.name == "docker", fleet.overlay)
