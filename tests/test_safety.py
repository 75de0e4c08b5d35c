"""Nothing is lost: every write is all or nothing, in real processes."""

import gzip
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import DATA, REFERENCE, ROOT, cli, process, refusal, rows, sample, write

import recsql.engine.connection
from recsql.storage.store import FORMAT_VERSION

WRITES = {
    "append": "load more.csv --append",
    "replace": "load more.csv --replace",
    "fit": "fit --lambda-user 9 --iterations 2",
    "tune": "tune --lambda-user 1 --lambda-item 1 --folds 2 --iterations 2 --apply",
}
# Runs recsql, and signals it during a long query put before the statement that starts as given.
SIGNALLED = """
import os, sys, threading
from recsql import cli
from recsql.engine import session

number, start, *arguments = sys.argv[1:]
execute = session.Session.execute

def interrupted(self, *statements):
    for statement in statements:
        if statement.startswith(start):
            session.Session.execute = execute
            threading.Timer(0.05, os.kill, [os.getpid(), int(number)]).start()
            execute(self, "select count(*) from range(10000000000) t (i) where hash(i) = 1")
        execute(self, statement)

session.Session.execute = interrupted
sys.exit(cli.run(arguments))
"""


def state():
    with duckdb.connect("ratings.duckdb", read_only=True) as connection:
        names = connection.execute("select table_name from duckdb_tables()").fetchall()
        return {
            name: connection.execute(f"from {name} order by all").fetchall()
            for name in ["recsql_settings", "recsql_status", *(name for (name,) in names)]
        }


@pytest.fixture
def before(stored):
    sample(prefix="more").to_csv("more.csv", index=False)
    return state()


@pytest.mark.parametrize(
    ("number", "start"),
    [(signal.SIGKILL, "commit"), (signal.SIGINT, "comment on table")],
    ids=["kill", "ctrl-c"],
)
@pytest.mark.parametrize("command", WRITES.values(), ids=WRITES)
def test_a_signal_in_the_middle_of_a_write(before, command, number, start):
    arguments = [sys.executable, "-c", SIGNALLED, str(number.value), start, *command.split()]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert result.returncode == (-9 if number == signal.SIGKILL else 130)
    assert "Traceback" not in result.stderr
    assert state() == before


def test_ctrl_c_while_the_views_are_made(before):
    arguments = [sys.executable, "-c", SIGNALLED, "2", "comment on view", *WRITES["fit"].split()]
    assert subprocess.run(arguments, check=False).returncode == 130
    assert state() == before


def test_a_kill_just_after_the_commit_leaves_the_new_state(before):
    arguments = ["9", "drop table if exists temp.recsql_scratch_0_", *WRITES["append"].split()]
    result = subprocess.run([sys.executable, "-c", SIGNALLED, *arguments], check=False)
    after = state()
    assert result.returncode == -9
    assert len(after["ratings"]) == 2 * len(before["ratings"])
    assert after["recsql_status"] == [(True,)]


def full_disk(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("command", WRITES.values(), ids=WRITES)
def test_a_full_disk(before, command):
    result = process(*command.split(), preexec_fn=full_disk(4000))
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert state() == before


def test_a_bad_last_row(before):
    write("more.csv", Path("more.csv").read_text() + "u1,i1,oops,1\n")
    for mode in "--append", "--replace":
        assert "Nothing was loaded" in refusal("load", "more.csv", mode)
    assert state() == before


def test_stored_ratings_need_append_or_replace(before):
    assert "--append" in refusal("load", "more.csv")
    assert "--replace" in refusal("run", "more.csv", "--db", "ratings.duckdb")
    cli("run", "more.csv")
    assert state() == before


@pytest.mark.usefixtures("stored")
def test_an_output_file_appears_whole_or_not_at_all():
    write("out.csv", "old")
    result = process("recommend", "--all", "-o", "out.csv", preexec_fn=full_disk(4000))
    assert result.returncode == 1
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "ratings.duckdb"]


def test_output_never_replaces_an_input(before):
    Path("link.csv").symlink_to("ratings.duckdb")
    for command in (
        "run more.csv -o ./more.csv",
        "run more.csv --report more.csv",
        "run link.csv --items more.csv --report more.csv",
        "predict --pairs more.csv -o more.csv",
        "evaluate -o link.csv",
        "report -o ratings.duckdb",
    ):
        assert "is an input or the database" in refusal(*command.split())
    assert state() == before


@pytest.mark.usefixtures("stored")
def test_output_never_replaces_a_special_file():
    os.mkfifo("pipe.csv")
    assert "no regular file" in refusal("evaluate", "-o", "pipe.csv")
    assert Path("pipe.csv").is_fifo()


def test_reading_never_creates_a_database():
    for command in "evaluate", "recommend u1", "fit", "split", "tune", "report -o r.html":
        assert "recsql load" in refusal(*command.split())
    assert "no file gone.csv" in refusal("load", "gone.csv")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [("notes.csv", b"my,only,copy\n"), ("notes.db", b"SQLite format 3\0" + bytes(20_000))],
    ids=["csv", "sqlite"],
)
def test_a_file_that_is_no_database(name, content):
    write(name, content)
    for command in ["evaluate"], ["load", DATA / "shows.csv"]:
        assert "not a DuckDB database" in refusal(*command, "--db", name)
    with pytest.raises(recsql.RecsqlError, match="not a DuckDB database"):
        recsql.connect(name).load(DATA / "shows.csv")
    assert Path(name).read_bytes() == content


@pytest.mark.parametrize("step", ["check_target", "open_file"])
def test_a_first_load_keeps_what_a_faster_one_stored(monkeypatch, step):
    real = getattr(recsql.engine.connection, step)

    def overtaken(*arguments, **options):
        assert process("load", DATA / "products.csv").returncode == 0
        return real(*arguments, **options)

    monkeypatch.setattr(recsql.engine.connection, step, overtaken)
    assert "already holds ratings" in refusal("load", DATA / "shows.csv")
    assert len(state()["ratings"]) == 41


def test_an_empty_file_becomes_a_database_and_stays_private():
    Path("ratings.duckdb").touch(0o600)
    cli("load", DATA / "products.csv")
    assert len(state()["ratings"]) == 41
    assert Path("ratings.duckdb").stat().st_mode & 0o777 == 0o600


def test_connecting_again_keeps_the_file_locked(stored):
    with recsql.connect(stored) as first:
        first.evaluate()
        with duckdb.connect(stored), recsql.connect(stored) as second:
            second.evaluate()
        assert "locked by another program" in process("fit").stderr


def test_a_locked_database(stored):
    with duckdb.connect(stored):
        result = process("evaluate")
        assert (result.returncode, "locked by another program" in result.stderr) == (1, True)
    with duckdb.connect(stored, read_only=True):
        assert process("recommend", "u1").returncode == 0
        assert process("tune", "--folds", 0, "--iterations", 1).returncode == 0
        assert "locked" in process("fit").stderr
    with duckdb.connect(stored) as connection:
        connection.execute("delete from ratings where user_id = 'u1'")
    with duckdb.connect(stored, read_only=True):
        result = process("recommend", "u2")
        assert (result.returncode, "have changed" in result.stderr) == (1, True)


def test_a_newer_format_is_refused(stored):
    with duckdb.connect(stored) as connection:
        connection.execute("create or replace view recsql_settings as select 99 as format_version")
    for command in ["evaluate"], ["load", DATA / "shows.csv", "--replace"]:
        assert "newer recsql" in refusal(*command)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_opens(version):
    """Each file is the products example, made as docs/development.md says."""
    packed = ROOT / "tests" / "formats" / f"format-{version}.duckdb.gz"
    write("ratings.duckdb", gzip.decompress(packed.read_bytes()))
    best = REFERENCE["products"]["grid_top10"][1]
    assert rows("evaluate").rmse.iloc[-1] == pytest.approx(best["test_rmse"], abs=1e-6)
    assert list(rows("recommend", "Alice").title) == ["The Salt Marsh"]
    cli("report", "-o", "report.html")
    assert "Lambdas compared" in Path("report.html").read_text(encoding="utf-8")
    write("more.csv", "user,item,rating,split\nZed,A,4,test\n")
    assert rows("load", "more.csv", "--append", "--split-column", "split").ratings[0] == 42
    assert list(rows("fit", "--iterations", 3).n_ratings) == [42, 33]
