"""A database in the real DuckDB shell, with no Python."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import DATA, assert_same, cli, code_blocks, rows

import recsql


@pytest.fixture(scope="session", params=["2.0", "1.5"])
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    package = f"duckdb-cli=={request.param}.*"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "-t", folder, package], check=True
    )
    program = folder / "duckdb_cli" / "duckdb"
    program.chmod(0o755)

    def query(statements, *options):
        command = [program, "-bail", "-json", *(options or ["-readonly", "ratings.duckdb"])]
        done = subprocess.run(
            command, input=statements, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return pd.DataFrame(json.loads(done.stdout or "[]"))

    assert query("select version() as v", ":memory:").v[0].startswith(f"v{request.param}.")
    return query


QUESTIONS = [
    ("from recommend('u1', 4)", "recommend u1 -n 4", lambda db: db.recommend("u1", n=4), "rank"),
    (
        "from recommend('u1', 4, model := 'regularized')",
        "recommend u1 -n 4 --model regularized",
        lambda db: db.recommend("u1", n=4, model="regularized"),
        "rank",
    ),
    ("from similar_to('film i2', 4)", "similar i2 -n 4", lambda db: db.similar("i2", n=4), "rank"),
    (
        "from predict('u1', 'i2', model := 'plain')",
        "predict u1 i2 --model plain",
        lambda db: db.predict("u1", "i2", model="plain"),
        "score",
    ),
    ("from predict('u1', 'film i2')", "predict u1 i2", lambda db: db.predict("u1", "i2"), "score"),
    ("from metrics", "evaluate", lambda db: db.evaluate(), ["model", "split"]),
    ("from item_biases", "biases items", lambda db: db.biases("items"), "item_id"),
    (
        "from train_user_biases",
        "biases users --train",
        lambda db: db.biases("users", train=True),
        "user_id",
    ),
]


@pytest.mark.parametrize(
    ("query", "command", "method", "keys"), QUESTIONS, ids=[it[1] for it in QUESTIONS]
)
def test_shell_cli_and_api_agree(shell, stored, query, command, method, keys):
    expected = rows(*command.split())
    with recsql.connect(stored) as db:
        assert_same(method(db), expected, keys, 1e-12)
    renamed = stored.rename("other name.duckdb")
    attached = f"attach '{renamed}' as elsewhere (read_only); use elsewhere; {query}"
    for found in shell(query, "-readonly", renamed), shell(attached, ":memory:"):
        assert list(found) == list(expected)
        assert_same(found.replace({"true": True}), expected, keys, 1e-12)


@pytest.mark.usefixtures("stored")
def test_attached_views_need_no_use(shell):
    counted = "attach 'ratings.duckdb' as o (read_only); select count(*) as n from o.predictions"
    assert shell(counted, ":memory:").n[0] == 3 * len(shell("from ratings"))


def test_numbers_as_ids_in_a_schema(shell):
    Path("in.csv").write_text("user,item,rating\n196,1,4\n196,2,2\n7,3,5\n")
    cli("load", "in.csv", "--schema", "recs")
    assert list(shell("from recs.recommend(196, 5)").item_id) == ["3"]
    assert shell("from recs.predict(196, 3)").equals(shell("from recs.predict('196', '3')"))


@pytest.mark.usefixtures("stored")
def test_relations_and_columns_carry_comments(shell):
    columns = shell("from duckdb_columns() where not internal and table_name not like 'recsql%'")
    relations = shell(
        "select comment from duckdb_views() where not internal "
        "union all select comment from duckdb_tables()"
    )
    assert columns.table_name.nunique() == 11
    assert columns.comment.notna().all()
    assert relations.comment.notna().all()


@pytest.mark.usefixtures("stored")
def test_fitting_again_in_the_shell(shell):
    status, refit = code_blocks("docs/shell.md", "sql")[1:3]
    shell("insert into ratings values ('new', 'i1', 5, null)", "ratings.duckdb")
    assert (
        shell(f"select count(*) as n from ({status.rstrip(';' + chr(10))}) where is_current").n[0]
        == 0
    )
    shell(refit, "ratings.duckdb")
    assert shell("select count(*) as n from recsql_status where is_current").n[0] == 1

    in_the_shell = shell("from user_biases")
    assert "fitting again" not in cli("evaluate").err
    cli("fit", "--iterations", 9)
    cli("fit")
    assert_same(in_the_shell, rows("biases", "users"), "user_id")

    shell("insert into ratings values ('new', 'i1', 1, null)", "ratings.duckdb")
    with pytest.raises(RuntimeError, match="User new rated item i1 twice"):
        shell(refit, "ratings.duckdb")


def test_the_cookbook(shell):
    cli("load", DATA / "products.csv", "--items", DATA / "products_items.csv")
    sizes = [len(shell(query)) for query in code_blocks("docs/cookbook.md", "sql")]
    assert len(sizes) >= 10
    assert min(sizes) > 0
