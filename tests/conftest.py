import pytest

from sixways.runtimes.catalogue import load_catalogue
from sixways.runtimes.local import LocalLauncher
from sixways.runtimes.prepare import prepared


@pytest.fixture(scope="session")
def catalogue():
    return load_catalogue()


@pytest.fixture(scope="session")
def pool(catalogue):
    """Every runtime of the catalogue, on real TensorFlow, with its workers kept warm between tests."""
    with prepared(LocalLauncher(), catalogue, list(catalogue), 2, print) as (pool, infos):
        assert {id: info.problem for id, info in infos.items() if info.status == "broken"} == {}
        yield pool
