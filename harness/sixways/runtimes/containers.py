"""The Docker launcher: runtimes are images, and each worker is one long-lived container."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import Thread

import docker
from docker.utils.socket import STDOUT, frames_iter

from sixways.errors import BadInput, BrokenRuntime
from sixways.runtimes import images
from sixways.runtimes.launcher import Sink, Stored
from sixways.runtimes.recipe import Environment, Recipe
from sixways.runtimes.tether import tethered

WORKER_LABEL = "sixways.worker"

_MEMORY = 4 << 30
_MEMORY_A_BYTE = 12  # of a user's model; importing a frozen graph makes many copies of it
_PROCESSES = 512
_NOBODY = 65534
_ENGINE_ERRORS = (docker.errors.DockerException, OSError)  # the errors of requests are OSErrors


@contextmanager
def _engine(doing: str) -> Iterator[None]:
    try:
        yield
    except _ENGINE_ERRORS as error:
        raise BrokenRuntime(f"The Docker engine failed while {doing}: {error}") from error


def connect() -> docker.APIClient:
    """Raises `BadInput` where no engine can be used."""
    try:
        client = docker.from_env(timeout=10, max_pool_size=256).api
        client.ping()
    except _ENGINE_ERRORS as error:
        if "Permission denied" in str(error):
            raise BadInput("The Docker engine refuses this user: join its group, or use `--backend local`.") from error
        raise BadInput("No Docker engine answers: start one, set DOCKER_HOST, or use `--backend local`.") from error
    if client.base_url != "http+docker://localhost":
        raise BadInput("The Docker engine is remote, and workers need this machine's files: use `--backend local`.")
    client.timeout = 900  # committing a layer with TensorFlow in it takes a while
    return client


class Container:
    def __init__(self, client: docker.APIClient, id: str) -> None:
        self._client = client
        self._id = id
        self._stream = client.attach_socket(id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        # The engine removes the container when it ends, so the question about its status must be in before that.
        self._status: Future[int] = Future()
        Thread(target=self._wait, daemon=True).start()
        client.start(id)

    def send(self, line: bytes) -> None:
        with suppress(OSError, AttributeError):
            self._stream._sock.sendall(line)

    def pump(self, replies: Sink, log: Sink) -> int:
        # Closed through its HTTP response, which would complain on standard error if it found the stream closed.
        with _engine("a worker ran"), self._stream._sock, self._stream._response:
            for stream, chunk in frames_iter(self._stream, tty=False):
                (replies if stream == STDOUT else log)(chunk)
            status = self._status.result(timeout=60)
            self._client.ping()  # an engine that stops ends its containers, which is no crash of theirs
        return 128 - status if status > 128 else status

    def kill(self) -> None:
        with suppress(*_ENGINE_ERRORS):
            self._client.kill(self._id)

    def _wait(self) -> None:
        try:
            self._status.set_result(self._client.wait(self._id, condition="removed")["StatusCode"])
        except _ENGINE_ERRORS as error:
            self._status.set_exception(error)


class DockerLauncher:
    name = "docker"
    platform = "linux-64"
    root = images.ROOT

    def __init__(self, base_image: str, model_bytes: int = 0) -> None:
        self._client = connect()
        self._memory = _MEMORY + _MEMORY_A_BYTE * model_bytes
        self._base_image = base_image
        self._sweep()

    def missing(self, recipe: Recipe) -> list[Environment]:
        with _engine("listing images"):
            if self.is_built(recipe):
                return []
            wanted = images.environment_images(recipe, self._base)
            return [each for each, image in wanted.items() if not images.image_id(self._client, image)]

    def is_built(self, recipe: Recipe) -> bool:
        return bool(images.image_id(self._client, images.runtime_image(recipe, self._base)))

    def build(self, recipe: Recipe) -> str:
        if recipe.runtime.image:
            return self._fetched(recipe.runtime.image, "")
        with _engine(f"building {recipe.runtime.id}"):
            return images.ensure(self._client, images.runtime_image(recipe, self._base))

    def start(self, recipe: Recipe, shared: Path, scratch: Path) -> Container:
        user = (os.getuid(), os.getgid()) if os.getuid() else (_NOBODY, _NOBODY)
        os.chown(scratch, *user)
        seen = [str(shared), *([recipe.runtime.added.folder] if recipe.runtime.added else [])]
        limits = self._client.create_host_config(
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=self._memory,
            memswap_limit=self._memory,
            pids_limit=_PROCESSES,
            init=True,  # the tether cannot kill process 1
            auto_remove=True,
            log_config=docker.types.LogConfig(type="none"),
            mounts=[
                *(docker.types.Mount(folder, folder, type="bind", read_only=True) for folder in seen),
                docker.types.Mount(str(scratch), str(scratch), type="bind"),
            ],
        )
        own = recipe.runtime.image  # it may have no shell to be tethered by, and ends with its input
        with _engine(f"starting {recipe.runtime.id}"):
            id = self._client.create_container(
                own or images.runtime_image(recipe, self._base).tag,
                entrypoint=(list(recipe.runtime.command) or None) if own else tethered(recipe.command(self.root)),
                environment=dict.fromkeys(("HOME", "TMPDIR"), str(scratch))
                if own
                else recipe.variables(self.root, scratch),
                user="{}:{}".format(*user),
                working_dir=str(scratch),
                stdin_open=True,  # and closed for good when we detach, which ends the worker
                labels={WORKER_LABEL: recipe.runtime.id},
                host_config=limits,
                use_config_proxy=False,
            )["Id"]
            try:
                return Container(self._client, id)
            except BaseException:
                with suppress(*_ENGINE_ERRORS):
                    self._client.remove_container(id, force=True)
                raise

    def stored(self) -> list[Stored]:
        with _engine("listing images"):
            listed = [(tag, each) for each in self._client.images("sixways/*") for tag in each["RepoTags"]]
        return [
            Stored(
                place=tag,
                runtime=tag.partition(":")[2].rpartition("-")[0] if tag.startswith("sixways/runtime:") else None,
                uses=tuple((each["Labels"] or {}).get("sixways.uses", "").split()),
                size=each["Size"],
            )
            for tag, each in listed
        ]

    def delete(self, place: str) -> None:
        with _engine(f"removing {place}"):
            self._client.remove_image(place)

    @cached_property
    def _base(self) -> str:
        return self._fetched(self._base_image, " (set SIXWAYS_BASE_IMAGE, or use `--backend local`)")

    def _fetched(self, name: str, remedy: str) -> str:
        """An image's id."""
        with suppress(docker.errors.NotFound):
            if (found := self._client.inspect_image(name))["Architecture"] == "amd64":
                return str(found["Id"])
        with _engine(f"pulling {name}{remedy}"):
            self._client.pull(name, platform=images.PLATFORM)
            return str(self._client.inspect_image(name)["Id"])

    def _sweep(self) -> None:
        """What a controller left that was killed while it built an image, or between creating and starting a worker."""
        with suppress(*_ENGINE_ERRORS):
            for each in self._client.containers(all=True, filters={"label": WORKER_LABEL, "status": "created"}):
                if time.time() - each["Created"] > 60:
                    self._client.remove_container(each["Id"])
            self._client.prune_images({"dangling": True, "label": images.STAGE_LABEL, "until": "2h"})
