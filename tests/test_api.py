"""The Python API, and living in someone else's database."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import assert_same, cli, refusal, rows, write

import recsql
from recsql import RecsqlError, UsageError

PAIR = ["user_id", "item_id"]
OBJECTS = """select table_catalog, table_schema, table_name from information_schema.tables
    union all select database_name, schema_name, function_name from duckdb_functions()
    where not internal order by all"""


@pytest.fixture
def connection(ratings):
    with duckdb.connect() as own:
        own.execute("create table reviews as from ratings")
        yield own


def test_frames_long_and_wide(db, ratings):
    wide = ratings.pivot(index="user_id", columns="item_id", values="rating")
    expected = ratings[[*PAIR, "rating"]]
    for frame in (
        ratings.sample(frac=1, random_state=0),
        ratings.set_index(PAIR),
        ratings.astype({"user_id": "category", "rating": "float32"}),
        pd.DataFrame(expected.to_numpy()),
        wide,
        wide.rename_axis(None),
        wide.reset_index(),
        ratings.pivot_table(index="user_id", columns="item_id", values=["rating"]),
    ):
        db.load(frame, replace=True)
        assert_same(expected, db.query("from ratings"), PAIR)


def test_ids_that_pandas_made_floats_and_a_bare_matrix(db):
    db.load(
        pd.DataFrame(
            {"user": [196.0, 7.0], "item": [1.5, 2.0], "rating": [3.7, 4]}, dtype="float32"
        )
    )
    assert db.query("select * exclude (rated_at) from ratings").values.tolist() == [
        ["196", "1.5", 3.7],
        ["7", "2", 4],
    ]
    db.load(pd.DataFrame([[4, np.nan], [np.nan, 2]]), wide=True, replace=True)
    assert db.query("select user_id, item_id from ratings").values.tolist() == [
        ["0", "0"],
        ["1", "1"],
    ]


def test_the_callers_connection_stays_as_it_was(connection):
    connection.execute("set default_order = 'desc'; set preserve_insertion_order = false")
    connection.execute("set integer_division = true")
    settings = "select name, value from duckdb_settings() order by name asc"
    before = connection.execute(settings).fetchall()
    with recsql.connect(connection) as db:
        db.load(table="reviews")
        assert list(db.recommend("u1", n=3)["rank"]) == [1, 2, 3]
        db.tune(lambda_user=[1, 2], lambda_item=1, folds=2, iterations=2)
    assert connection.execute(settings).fetchall() == before
    assert connection.execute("from duckdb_tables() where temporary").fetchall() == []


def test_the_callers_transaction_stays_theirs(connection, ratings):
    before = connection.execute(OBJECTS).fetchall()
    connection.execute("begin; delete from reviews where user_id = 'u1'")
    db = recsql.connect(connection)
    for bad in (
        {"table": "nothing"},
        {"table": "reviews", "rating": "item_id", "item": "rating"},
        {"table": "reviews", "items": write("bad.json", '[{"id": 1}, {')},
        {"table": "reviews", "test": write("bad.csv", 'user,item,rating\na,"b,1\n')},
    ):
        with pytest.raises(RecsqlError):
            db.load(**bad)
        assert connection.execute(OBJECTS).fetchall() == before
    assert db.load(table="reviews").ratings[0] == (ratings.user_id != "u1").sum()
    assert len(db.tune(lambda_user=[1, 2], lambda_item=1, folds=2, iterations=2, apply=True)) == 3
    connection.execute("rollback")
    assert connection.execute(OBJECTS).fetchall() == before
    assert connection.execute("select count(*) from reviews").fetchall() == [(len(ratings),)]


@pytest.mark.parametrize(
    "theirs",
    [
        "create table ratings as select 42 as mine",
        'create view "Metrics" as select 42 as mine',
        "create table recsql_fit as select 42 as mine",
        "create macro predict(a) as a",
    ],
)
def test_nothing_foreign_is_replaced(connection, theirs):
    connection.execute(theirs)
    before = connection.execute(OBJECTS).fetchall()
    with pytest.raises(RecsqlError, match="--schema"):
        recsql.connect(connection).load(table="reviews", replace=True)
    assert connection.execute(OBJECTS).fetchall() == before
    recsql.connect(connection, schema="recs").load(table="reviews")
    assert set(before) < set(connection.execute(OBJECTS).fetchall())


def test_a_view_that_the_user_has_replaced_is_theirs(loaded):
    loaded.connection.execute("create or replace view predictions as select 42 as mine")
    with pytest.raises(RecsqlError, match="did not create"):
        loaded.fit(iterations=3)
    assert loaded.query("from predictions").mine[0] == 42


def test_a_registered_frame_called_ratings(connection, ratings):
    connection.register("ratings", ratings)
    with pytest.raises(RecsqlError, match="hides"):
        recsql.connect(connection).load(table="ratings")
    db = recsql.connect(connection, schema="recs")
    db.load(ratings[:300])
    assert db.evaluate().query("model == 'mean'").n.sum() == 300


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("shop.duckdb", "recs"),
        ("recsql.duckdb", "recsql"),
        ("shop.duckdb", "temp"),
        ("main.duckdb", 'o\'d "d" {{ x }}.y'),
    ],
)
def test_a_schema_beside_the_users_own_ratings(ratings, name, schema):
    with duckdb.connect(name) as own:
        own.execute("create table ratings as from ratings")
    assert "--schema" in refusal("load", "--db", name, "--table", "ratings")
    cli("load", "--db", name, "--table", "ratings", "--schema", schema)
    assert_same(rows("evaluate", "--db", name), recsql.run(ratings), ["model", "split"])
    with duckdb.connect(name) as own:
        assert list(
            own.execute("from main.ratings" if name[0] != "m" else "from ratings").df()
        ) == list(ratings)


def test_bad_arguments(loaded):
    for call in (
        lambda: loaded.fit(lamda_user=3),
        lambda: loaded.fit(lambda_user=float("nan")),
        lambda: loaded.split(by="users"),
        lambda: loaded.biases("user"),
        lambda: loaded.recommend("u1", n="1; drop table ratings"),
        lambda: loaded.predict("u1"),
        lambda: loaded.load([1, 2, 3], replace=True),
    ):
        with pytest.raises(UsageError):
            call()
    assert len(loaded.recommend("u1", n=np.int64(2))) == 2


def test_settings_last_until_they_are_given_again(stored, ratings):
    cli("fit", "--lambda-user", 7, "--iterations", 3)
    cli("split", "--seed", 5)
    with recsql.connect(stored) as db:
        db.load(ratings, replace=True)
        expected = recsql.run(ratings, lambda_user=7, iterations=3, seed=5)
        assert_same(db.evaluate(), expected, ["model", "split"])
    assert "lambda_user was 7.0" in cli("fit").err
