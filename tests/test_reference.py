"""The published results of the three worked examples."""

import pandas as pd
import pytest
from support import DATA, REFERENCE, cli, rows

import recsql

GRID = "0,0.01,0.1,0.5,1"
TEXTBOOK = {"iterations": 50, "recenter": False}


def close(expected, tolerance=1e-6):
    return pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("side", ["user", "item"])
def test_means_and_plain_biases(side):
    cli("load", DATA / "products.csv", "--split-column", "split")
    biases = rows("biases", f"{side}s", "--train").set_index(f"{side}_id")
    assert dict(biases.mean_rating) == close(REFERENCE["products"][f"{side}_means"])
    assert dict(biases.plain_bias) == close(REFERENCE["products"][f"{side}_plain_bias"])


@pytest.mark.parametrize("name", ["products", "shows"])
def test_rmse(name):
    metrics = rows("run", DATA / f"{name}.csv", "--split-column", "split", "--no-clip")
    for model, expected in REFERENCE[name]["rmse"].items():
        assert dict(metrics[metrics.model == model].set_index("split").rmse) == close(expected)


def test_training_mean(db):
    db.load(DATA / "shows.csv", split_column="split")
    mean = db.fit().set_index("fitted_on").global_mean["train"]
    assert mean == close(REFERENCE["shows"]["train_mean"])


@pytest.mark.parametrize("name", ["products", "sparse"])
def test_each_grid_row_by_a_single_fit(name):
    for row in REFERENCE[name]["grid_top10"]:
        lambdas = {side: row[side] for side in ("lambda_user", "lambda_item")}
        metrics = recsql.run(
            DATA / f"{name}.csv", split_column="split", scale=(1, 5), **lambdas, **TEXTBOOK
        )
        rmse = metrics[metrics.model == "regularized"].rmse
        assert list(rmse) == close([row["train_rmse"], row["test_rmse"]])


@pytest.mark.parametrize("name", ["products", "sparse"])
def test_grid_table(name):
    cli("load", DATA / f"{name}.csv", "--split-column", "split", "--scale", 1, 5)
    options = f"--lambda-user {GRID} --lambda-item {GRID} --iterations 50 --no-recenter --folds 0"
    expected = pd.DataFrame(REFERENCE[name]["grid_top10"])
    table = rows("tune", *options.split())
    assert len(table) == 25
    assert table[expected.columns].head(10).to_numpy() == close(expected.to_numpy())


@pytest.mark.parametrize("side", ["user", "item"])
def test_stability_table(side):
    path = DATA / "products.csv"
    cli("load", path, "--split-column", "split")
    options = "--against", path, "--split-column", "split_repeat", "--model", "plain"
    table = rows("stability", f"{side}s", *options).set_index(f"{side}_id")
    expected = pd.DataFrame(REFERENCE["products"][f"{side}_stability"]).T
    for column in expected:
        tolerance = 1e-4 if column == "percent_difference" else 1e-6
        assert dict(table[column]) == close(dict(expected[column]), tolerance)
    assert table.absolute_difference.round(9).is_monotonic_decreasing


@pytest.mark.parametrize("name", ["products", "shows"])
def test_the_matrix_holds_the_same_ratings(name, db):
    query = "select user_id, item_id, rating from ratings order by all"
    db.load(DATA / f"{name}.csv")
    long = db.query(query)
    db.load(DATA / f"{name}_wide.csv", replace=True)
    pd.testing.assert_frame_equal(db.query(query), long)
