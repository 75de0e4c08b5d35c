"""The measurements that are made inside one Python process. Each prints JSON."""

import json
import sys
import time
from statistics import median

import duckdb
import pandas as pd

import recsql
from recsql.engine.session import Session
from recsql.messages import Messages
from recsql.reading.staging import Staging
from recsql.settings import Reading, Resources
from recsql.templates import sql


def seconds(calls, repeats):
    runs = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            runs[name].append(time.perf_counter() - start)
    return {name: median(times) for name, times in runs.items()}


def sources(path):
    """A DataFrame beside a CSV, and the loader's checks beside DuckDB's reader with none."""
    frame = pd.read_csv(path)

    def reading():
        session = Session(":memory:", Resources(), Messages())
        with session.command():
            staging = Staging(session, Reading())
            staging.add(path)
            staging.finish()
        session.close()

    def bare():
        with duckdb.connect() as connection:
            connection.execute(
                """create table t as
                select * replace (make_timestamp(timestamp * 1000000) as timestamp)
                from read_csv(?, types = ['varchar', 'varchar'])""",
                [path],
            )

    calls = {"csv": lambda: recsql.run(path), "frame": lambda: recsql.run(frame)}
    return seconds(calls | {"reading": reading, "bare": bare}, 3)


def queries(database):
    with recsql.connect(database, read_only=True) as db:
        calls = {
            f"from {it}": lambda it=it: db.connection.execute(f"select max(columns(*)) from {it}")
            for it in (
                "recsql_status",
                "item_biases",
                "split_ratings",
                "predictions",
                "metrics",
                "predict(5, 5)",
                "recommend(5, 10)",
                "similar_to(5, 10)",
                "recsql_refinement",
            )
        }
        calls["db.predict(5, 5)"] = lambda: db.predict(5, 5)
        calls["db.recommend(5)"] = lambda: db.recommend(5)
        calls['db.biases("users")'] = lambda: db.biases("users")
        slow = {name: calls.pop(name) for name in ["from recsql_refinement"]}
        return seconds(calls, 3) | seconds(slow, 1)


def folds(path, target):
    """The 5-fold RMSE of `regularized` and `neighbors`. The folds are written for the peer."""
    with recsql.connect() as db:
        db.load(path)
        keys = [f"({sql.id_keys('ratings', side, 0)})" for side in ("user", "item")]
        hashed = f"({sql.hashed_ratings('ratings', *keys, 'rating')})"
        folded = db.query(sql.fold_ratings(hashed, "rating", 0.2, 5))
        folded.drop(columns="rated_at").to_csv(target, index=False, header=False)
        tested = db.evaluate(folds=5, model="neighbors").query("split == 'test'")
        return list(tested.set_index("model").rmse[["regularized", "neighbors"]])


if __name__ == "__main__":
    measure = {"sources": sources, "queries": queries, "folds": folds}[sys.argv[1]]
    print(json.dumps(measure(*sys.argv[2:])))
