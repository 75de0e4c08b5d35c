"""The warehouse scripts on 1 and 10 million ratings, and Spark MLlib's ALS on the same split.

Each result is also compared with recsql's own on DuckDB. Spark runs two executor processes.
"""

import secrets
import sys
import time
from pathlib import Path

sys.path[1:1] = [str(Path(__file__).parents[1] / folder) for folder in ("", "warehouses")]

import engines
from comparison import assert_equal_results
from generate import SHAPES, ratings
from harness import table
from pyspark.ml.recommendation import ALS
from pyspark.sql import functions

SEED = secrets.randbelow(10**6)
COMPARED = ["model", "metrics", "user_biases", "item_biases", "recommendations"]


def script(engine, shape):
    frame = ratings(SHAPES[shape], SEED).rename(columns={"user": "user_id", "item": "item_id"})
    engine.put("source", frame, ["int", "int", "decimal(2, 1)", "bigint"])
    start = time.perf_counter()
    engine.build("source")
    seconds = time.perf_counter() - start
    assert_equal_results(engine, frame, results=COMPARED)
    rmse = engine.get("recsql.metrics").query("model == 'regularized' and split == 'test'").rmse
    return [f"recsql on {engine.dialect}", shape, f"{seconds:.0f} s", f"{rmse.iloc[0]:.4f}"]


def als(spark, shape):
    """With its defaults: one fit, the test error and every user's top 10."""
    split = spark.session.table("recsql.split_ratings")
    train, test = split.where("split = 'train'"), split.where("split = 'test'")
    start = time.perf_counter()
    model = ALS(userCol="user_id", itemCol="item_id", ratingCol="rating", seed=0).fit(train)
    mean = train.agg(functions.avg("rating")).first()[0]
    miss = f"least(greatest(nanvl(prediction, {mean}), 0.5), 5) - rating"
    rmse = model.transform(test).selectExpr(f"sqrt(avg(pow({miss}, 2)))").first()[0]
    model.recommendForAllUsers(10).write.mode("overwrite").saveAsTable("als_recommendations")
    return ["MLlib ALS", shape, f"{time.perf_counter() - start:.0f} s", f"{rmse:.4f}"]


def rows():
    with engines.postgres() as postgres:
        yield from (script(postgres, shape) for shape in ("100k", "1m"))
    executors = {"spark.executor.memory": "4g"}
    with engines.spark("local-cluster[2,1,4096]", **executors) as spark:
        for shape in "1m", "10m":
            yield script(spark, shape)
            yield als(spark, shape)


if __name__ == "__main__":
    table(f"warehouses, seed {SEED}", ["job", "shape", "time", "test RMSE"], rows())
