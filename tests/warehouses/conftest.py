import engines
import pytest


@pytest.fixture(scope="session")
def postgres():
    with engines.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def spark():
    with engines.spark() as session:
        yield session


@pytest.fixture
def engine(request):
    if request.param in ("postgres", "spark"):
        return request.getfixturevalue(request.param)
    return engines.DuckDB(request.param)
