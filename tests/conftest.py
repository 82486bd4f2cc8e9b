import os
from pathlib import Path

import pytest

from sixways.errors import BadInput
from sixways.runtimes.containers import connect
from sixways.runtimes.known import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.prepare import Fleet
from support.compiling import run_script
from support.running import need

# Tests of Docker ask for it by name.
os.environ["SIXWAYS_BACKEND"] = "local"
# And those of the cache bring their own.
os.environ["SIXWAYS_NO_CACHE"] = "1"


def pytest_collection_modifyitems(items):
    """Building images takes longest, so the other tests run beside it."""
    items.sort(key=lambda item: item.path.name != "test_docker.py")


class BuildingLauncher(LocalLauncher):
    def start(self, recipe, shared, scratch):
        self.build(recipe)
        return super().start(recipe, shared, scratch)


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture(scope="session")
def fleet(catalogue):
    """Real runtimes, started when first asked for, and kept warm between tests."""
    with Fleet(BuildingLauncher(), catalogue, 2, print) as fleet:
        yield fleet


@pytest.fixture(scope="session")
def pool(fleet, catalogue):
    """It starts any pinned runtime of the catalogue, and builds only those that a test uses."""
    fleet.enlist([id for id, runtime in catalogue.items() if not runtime.floating])
    assert {id: info.problem for id, info in fleet.infos.items() if info.status == "broken"} == {}
    return fleet.pool


@pytest.fixture(scope="session")
def models():
    """Real models from other projects, which are no part of this one."""
    return Path(os.environ.get("SIXWAYS_MODELS") or pytest.skip("needs SIXWAYS_MODELS, the folder of real models"))


@pytest.fixture(scope="session")
def made(catalogue, tmp_path_factory):
    """The folder of the models that `support/make_models.py` saves."""
    folder = tmp_path_factory.mktemp("made")
    run_script(catalogue, "py-tf2.15", Path(__file__).with_name("support") / "make_models.py", folder)
    return folder


@pytest.fixture(scope="session")
def engine():
    try:
        return connect()
    except BadInput:
        return need(None, "a Docker engine")
