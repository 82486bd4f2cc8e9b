"""Build a runtime's Docker images from `images/docker/` and its locks. Each is tagged by a hash of what goes in."""

import io
import os
import shlex
import ssl
import tarfile
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path, PurePosixPath

import docker
from filelock import FileLock

from sixways.errors import BrokenRuntime
from sixways.folders import IMAGES, cache
from sixways.runtimes.recipe import Environment, Recipe
from sixways.storage import digest

ROOT = PurePosixPath("/opt/sixways")
PLATFORM = "linux/amd64"
STAGE_LABEL = "sixways.stage"

# The settings that a download needs. They may hold credentials, so they travel as a file in a build stage.
_NETWORK_SUFFIXES = (
    "_PROXY",
    "_INDEX_URL",
    "_INDEX",
    "_TRUSTED_HOST",
    "_INSECURE_HOST",
    "_CONDA_CHANNEL",
    "GOPROXY",
    "GOSUMDB",
)
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT")


@dataclass(frozen=True)
class Image:
    """One image to build. `parents` are the images that its Dockerfile names, by build argument."""

    kind: str
    name: str
    parents: Mapping[str, Image | str]
    arguments: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def dockerfile(self) -> bytes:
        return (IMAGES / "docker" / f"{self.kind}.Dockerfile").read_bytes()

    @property
    def tag(self) -> str:
        # The installer leaves no trace in what it installs, so a new uv rebuilds nothing.
        parents = {name: _reference(each) for name, each in self.parents.items() if name != "INSTALLER"}
        return f"sixways/{self.kind}:{self.name}-{digest(self.dockerfile, parents, self.arguments, self.files)}"


def _reference(image: Image | str) -> str:
    return image if isinstance(image, str) else image.tag


def environment_images(recipe: Recipe, base: str) -> dict[Environment, Image]:
    tools = "".join(f"{name}=={version(name)}\n" for name in ("uv", "py-rattler"))
    installer = Image("installer", "tools", {"BASE": base}, files={"tools.txt": tools.encode()})
    images: dict[Environment, Image] = {}
    for each in recipe.environments:
        python = recipe.installer_of(each)
        under = recipe.environment if each is recipe.overlay else python
        images[each] = Image(
            "environment",
            each.name,
            {"INSTALLER": installer, "UNDER": images.get(under, base)},
            {"TARGET": str(ROOT / each.folder), "ENVIRONMENT": str(ROOT / python.folder)},
            {"lock.json": each.lock.encode(), "install.py": (IMAGES / "install.py").read_bytes()},
        )
    return images


def runtime_image(recipe: Recipe, base: str) -> Image:
    images = environment_images(recipe, base)
    return Image(
        "runtime",
        recipe.runtime.id,
        {
            "UNDER": images[recipe.overlay or recipe.environment],
            "TOOLS": images[recipe.toolchain] if recipe.toolchain else base,
        },
        {**recipe.build_variables(ROOT), "SOURCE": recipe.runtime.worker},
        {f"sources/{name}": content for name, content in recipe.sources.items()},
        {"sixways.uses": " ".join(each.tag for each in images.values())},
    )


def image_id(client: docker.APIClient, image: Image) -> str | None:
    try:
        return str(client.inspect_image(image.tag)["Id"])
    except docker.errors.NotFound:
        return None


def ensure(client: docker.APIClient, image: Image) -> str:
    """Build the image and its parents, unless it is there. Returns its id."""
    if found := image_id(client, image):
        return found
    for parent in image.parents.values():
        if isinstance(parent, Image):
            ensure(client, parent)
    with FileLock(cache() / "building" / image.tag.partition(":")[2]):
        return image_id(client, image) or _build(client, image)


def _build(client: docker.APIClient, image: Image) -> str:
    stage = uuid.uuid4().hex
    parents = {name: _reference(each) for name, each in image.parents.items()}
    log = ""
    try:
        for event in client.build(
            fileobj=_archive({"Dockerfile": image.dockerfile, **image.files, **_network_files()}),
            custom_context=True,
            tag=image.tag,
            buildargs={**parents, **image.arguments, "STAGE": stage},
            labels=dict(image.labels),
            platform=PLATFORM,
            network_mode="host",  # a proxy may listen on the machine's own loopback
            forcerm=True,
            decode=True,
        ):
            log = (log + event.get("stream", "") + event.get("error", ""))[-2000:]
    finally:
        # The build stages hold the network settings, and a second copy of all that was installed.
        with FileLock(cache() / "building" / "prune"):
            client.prune_images({"dangling": True, "label": f"{STAGE_LABEL}={stage}"})
    if not (built := image_id(client, image)):
        raise BrokenRuntime(f"Building the image {image.tag} failed:\n{log.strip()}")
    return built


def _network_files() -> dict[str, bytes]:
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.isidentifier() and (name.upper().endswith(_NETWORK_SUFFIXES) or name.startswith("UV_INDEX_"))
    }
    if index := variables.get("UV_DEFAULT_INDEX") or variables.get("UV_INDEX_URL"):
        variables.setdefault("PIP_INDEX_URL", index)  # pip installs uv
    files = {}
    bundles = [*map(os.environ.get, _BUNDLE_VARIABLES), ssl.get_default_verify_paths().cafile]
    if bundle := next(filter(None, bundles), None):
        files["network/bundle.pem"] = Path(bundle).read_bytes()
        variables |= dict.fromkeys(_BUNDLE_VARIABLES, "/network/bundle.pem")
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    return {**files, "network/variables": "".join(lines).encode()}


def _archive(files: Mapping[str, bytes]) -> io.BytesIO:
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    context.seek(0)
    return context
