import pytest
from hypothesis import HealthCheck, settings
from support import read_real, real, sample

import recsql

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECSQL_DB", raising=False)
    monkeypatch.delenv("RECSQL_SCHEMA", raising=False)


@pytest.fixture
def ratings():
    return sample()


@pytest.fixture
def db():
    with recsql.connect() as database:
        yield database


@pytest.fixture
def loaded(db, ratings):
    db.load(ratings)
    return db


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "ratings.duckdb"
    items = sample().item_id.drop_duplicates().to_frame()
    with recsql.connect(path) as database:
        database.load(sample(), items=items.assign(title="Film " + items.item_id + " (1999)"))
    return path


@pytest.fixture
def stored(sample_file, tmp_path):
    """The sample, with titles, in the default database."""
    path = tmp_path / "ratings.duckdb"
    path.write_bytes(sample_file.read_bytes())
    return path


@pytest.fixture(scope="session")
def movielens_ratings():
    return read_real("ml-latest-small")


@pytest.fixture(scope="session")
def movielens():
    """Shared between tests, which leave it as it is."""
    with recsql.connect() as database:
        database.load(real("ml-latest-small/ratings.csv"), items=real("ml-latest-small/movies.csv"))
        yield database


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="A skipped test fails the run.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nSome tests were skipped, which --no-skips forbids.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
