"""Choose a launcher."""

from collections.abc import Callable

from sixways.errors import BadInput
from sixways.runtimes.launcher import Launcher
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.own import WithOwnReaders
from sixways.settings import Settings


def choose_launcher(backend: str, settings: Settings, say: Callable[[str], None], model_bytes: int = 0) -> Launcher:
    launcher = _launcher(backend, settings, model_bytes)
    if backend == "auto":
        say("Backend: docker." if launcher.name == "docker" else "Backend: local, since no Docker engine can be used.")
    return WithOwnReaders(launcher)


def _launcher(backend: str, settings: Settings, model_bytes: int) -> Launcher:
    if backend != "local":
        from sixways.runtimes.containers import DockerLauncher  # the SDK is slow to import

        try:
            return DockerLauncher(settings.base_image, model_bytes)
        except BadInput:
            if backend == "docker":
                raise
    return LocalLauncher()
