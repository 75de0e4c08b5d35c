"""`recsql sql` on real engines. Snowflake's and BigQuery's scripts run translated, on DuckDB."""

import re
import uuid

import numpy as np
import pandas as pd
import pytest
from comparison import PERSONAL, RESULTS, assert_equal_results
from engines import ScriptError
from support import sample

import recsql

REAL = ["duckdb", "postgres", "spark"]
on_all = pytest.mark.parametrize("engine", [*REAL, "snowflake", "bigquery"], indirect=True)
on_real = pytest.mark.parametrize("engine", REAL, indirect=True)
TYPES = ["text", "text", "decimal(2, 1)", "bigint"]


@on_all
def test_movielens(engine, movielens_ratings):
    engine.put("movielens", movielens_ratings, ["int", "int", "decimal(2, 1)", "bigint"])
    engine.build("movielens")
    assert_equal_results(engine, movielens_ratings)
    assert engine.tables("recsql") - {"recsql_built"} == set(RESULTS)


@on_all
def test_fifty_iterations_with_ties_and_ids_beyond_ascii(engine):
    ratings = sample(15, 6, 0.6, prefix="Zoë 美")
    twins = [ratings.assign(item_id=start + ratings.item_id) for start in ("a", "B", "é", "_")]
    ratings = pd.concat(twins)
    options = {"iterations": 50, "by": "within-user", "seed": 4, "n": 30}
    engine.put("small", ratings, TYPES)
    engine.build("small", **options)
    assert_equal_results(engine, ratings, **options)


@on_all
@pytest.mark.parametrize("time_type", ["bigint", "timestamp"])
def test_nulls_duplicates_odd_names_and_a_split_by_time(engine, ratings, time_type):
    ratings["user_id"] = [str(uuid.uuid5(uuid.NAMESPACE_OID, it)) for it in ratings.user_id]
    ratings["rating"] = np.ceil(ratings.rating).astype("Int64")
    older = ratings[:20].assign(rating=1, timestamp=ratings.timestamp[:20] - 5)
    unrated = ratings[20:30].assign(rating=pd.NA, timestamp=1_700_000_000)
    ratings = pd.concat([ratings, older, unrated]).astype({"rating": "Int64"})
    if time_type == "timestamp":
        ratings["timestamp"] = pd.to_datetime(ratings.timestamp, unit="s")
    columns = {"user": "user", "item": "Item Id", "rating": "order", "time": "When"}
    options = {"by": "time", "iterations": 2, "lambda_item": 2, "scale": (0, 6), "min_ratings": 9}
    types = ["uuid", "text", "int", time_type]
    engine.put("odd", ratings.set_axis(columns.values(), axis="columns"), types)
    engine.build("odd", **columns, **options)
    assert_equal_results(engine, ratings, **options)


@on_all
def test_personal_lists(engine):
    ratings = sample(30, 70, 0.5, prefix="Zoë 美")
    ratings["timestamp"] -= ratings.timestamp % 500_000
    twins = ratings[ratings.item_id.str.endswith("1")]
    ratings = pd.concat([ratings, twins.assign(item_id="B" + twins.item_id)])
    options = {"model": "personal", "time": "timestamp", "iterations": 1, "seed": 2, "n": 40}
    engine.put("tasteful", ratings, TYPES)
    engine.build("tasteful", schema="tastes", **options, by="latest", similar_items=8)
    assert_equal_results(
        engine,
        ratings,
        "tastes",
        PERSONAL | {"metrics": []},
        **options,
        by="latest",
        similar_items=8,
    )


@on_real
def test_an_undated_rating_beside_a_dated_one_stops_the_script(engine, ratings):
    ratings = ratings.astype({"timestamp": "Int64"})
    engine.put(
        "undated", pd.concat([ratings, ratings[:2].assign(rating=0.7, timestamp=pd.NA)]), TYPES
    )
    with pytest.raises(ScriptError, match="--duplicates mean"):
        engine.build("undated", time="timestamp", iterations=1)


@on_real
def test_a_given_split_and_duplicates_without_a_time(engine, ratings):
    ratings = ratings.drop(columns="timestamp").assign(
        side=np.resize(["Train", "test", "train"], len(ratings))
    )
    ratings = pd.concat([ratings, ratings[:9].assign(rating=1.5)])
    options = {"split_column": "side", "iterations": 1, "recenter": False, "clip": False}
    engine.put("given_split", ratings, [*TYPES[:3], "text"])
    engine.build("given_split", **options)
    assert_equal_results(engine, ratings, duplicates="mean", **options)


@on_real
@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"user_id": None}, {}, "has no user"),
        ({"rating": 9}, {"scale": (0.5, 5)}, "outside the scale"),
        ({}, {"duplicates": "error"}, "rated twice"),
    ],
)
def test_bad_rows_stop_the_script(engine, ratings, change, options, words):
    engine.put("bad", pd.concat([ratings, ratings[:1].assign(**change)]), TYPES)
    with pytest.raises(ScriptError, match=words):
        engine.build("bad", iterations=1, **options)


@on_real
def test_nothing_foreign_is_replaced(engine, ratings):
    engine.execute("create schema shop")
    engine.put("shop.reviews", ratings, TYPES)
    engine.put("shop.metrics", pd.DataFrame({"mine": [42]}), ["int"])
    for _ in range(2):
        with pytest.raises(ScriptError, match="metrics"):
            engine.build("shop.reviews", schema="shop", iterations=1)
    assert list(engine.get("shop.metrics").mine) == [42]
    assert len(engine.get("shop.reviews")) == len(ratings)


def test_a_refresh_on_postgres_is_one_transaction_under_users_views(postgres, ratings):
    def refresh(frame):
        postgres.put("live", frame, TYPES)
        postgres.build("live", schema='Live\'s "results"', iterations=2)

    refresh(ratings[:200])
    postgres.execute('create view mine as select * from "Live\'s ""results""".split_ratings')
    refresh(ratings[:300])
    assert len(postgres.get("mine")) == 300
    postgres.execute(
        'alter table "Live\'s ""results""".recommendations add check (rank < 0) not valid'
    )
    with pytest.raises(ScriptError, match="check constraint"):
        refresh(ratings)
    assert len(postgres.get("mine")) == 300


def test_spark_gathers_only_totals_days_and_items_in_one_partition(spark, ratings):
    spark.put("planned", ratings, TYPES)
    gathered = set()
    for statement in recsql.sql("spark", "planned", by="time", time="timestamp", iterations=2):
        if query := statement.partition("using parquet as\n")[2]:
            plan = spark.session.sql(query)._jdf.queryExecution().executedPlan().toString()
            gathered.update(re.findall(r"Exchange SinglePartition.*\n[ :+-]*(.*)", plan))
        spark.execute(statement)
    totals = {step for step in gathered if "Aggregate(keys=[]" in step.replace("(key=", "(keys=")}
    assert totals
    assert [
        step for step in gathered - totals if not re.search("rated_on|_grouping|item_id", step)
    ] == []
    assert not [step for step in gathered - totals if "user_id" in step]
