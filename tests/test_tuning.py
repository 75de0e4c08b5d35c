"""`tune` and `stability`."""

import numpy as np
import oracle
import pandas as pd
import pytest
from support import cli, refusal, row_of

from recsql.analysis import tuning

GRID = {"lambda_user": [0, 1, 4], "lambda_item": [0.5, 8]}
LAMBDAS = list(GRID)


def settings_of(row):
    return {} if row.automatic else {name: getattr(row, name) for name in LAMBDAS}


@pytest.mark.parametrize("by", ["rating", "user"])
def test_each_cell_of_a_batched_grid_equals_a_single_fit(loaded, ratings, monkeypatch, by):
    monkeypatch.setattr(tuning, "BATCH_CELLS", 4)
    loaded.split(by=by)
    table = loaded.tune(**GRID, folds=3)
    h = oracle.hashes(ratings, by=by)
    low = np.ceil(0.2 * oracle.P)
    train, test = ratings[h >= low], ratings[h < low]
    folds = 3 * (h[h >= low] - low) // (oracle.P - low)
    assert (len(table), table.automatic.sum()) == (7, 1)
    assert table.cv_rmse.is_monotonic_increasing
    for row in table.itertuples():
        single = oracle.fit(train, **settings_of(row))
        validated = np.mean(oracle.fold_rmses(train, folds, **settings_of(row)))
        assert [row.cv_rmse, row.train_rmse, row.test_rmse] == pytest.approx(
            [validated, oracle.rmse(single, train), oracle.rmse(single, test)], abs=1e-9
        )
        assert [row.lambda_user, row.lambda_item] == pytest.approx(single.lambdas)


def test_by_time_validates_on_the_latest_training_rows(loaded, ratings):
    loaded.split(by="time")
    row = loaded.tune(**GRID).iloc[0]
    train = ratings.sort_values("timestamp")[: -round(0.2 * len(ratings))]
    cut = round(0.2 * len(train))
    expected = oracle.rmse(oracle.fit(train[:-cut], **settings_of(row)), train[-cut:])
    assert row.cv_rmse == pytest.approx(expected)


@pytest.mark.parametrize("by", ["rating", "within-user", "time"])
def test_test_ratings_never_change_the_winner(loaded, by):
    loaded.split(by=by)
    before = loaded.tune(folds=2, iterations=4)
    loaded.connection.execute(
        """update ratings set rating = 6 - rating
        where (user_id, item_id) in (
            select (user_id, item_id) from split_ratings where split = 'test'
        )"""
    )
    after = loaded.tune(folds=2, iterations=4)
    pd.testing.assert_frame_equal(after.drop(columns="test_rmse"), before.drop(columns="test_rmse"))
    assert (after.test_rmse != before.test_rmse).all()


def test_the_default_grid_lies_round_the_automatic_lambdas(loaded):
    table = loaded.tune(folds=2)
    automatic, fixed = table[table.automatic].iloc[0], table[~table.automatic]
    for name in LAMBDAS:
        expected = automatic[name] * 2.0 ** np.arange(-2, 3)
        assert sorted(set(fixed[name])) == pytest.approx(expected, rel=0.05)


def test_apply_stores_the_winner(loaded):
    best = loaded.tune(**GRID, folds=2, iterations=3, apply=True).iloc[0]
    model = loaded.query("from model where fitted_on = 'train'").iloc[0]
    assert list(model[[*LAMBDAS, "iterations"]]) == pytest.approx([*best[LAMBDAS], 3])
    assert row_of(loaded.evaluate()).rmse == pytest.approx(best.test_rmse)


@pytest.mark.usefixtures("stored")
def test_what_tune_says():
    said = cli("tune", "--lambda-user", "100,200", "--lambda-item", "1", "--folds", 0).err
    assert "edge of the grid: try smaller values of --lambda-user" in said
    assert "--lambda-item" not in said
    assert "cannot be applied" in refusal("tune", "--folds", 0, "--apply", code=2)
    many = ",".join(map(str, range(51)))
    assert "limit" in refusal("tune", "--lambda-user", many, "--lambda-item", many, code=2)


def training_biases(ratings, seed):
    return oracle.fit(ratings[oracle.hashes(ratings, seed) >= 0.2 * oracle.P]).users


def test_stability_between_two_seeds(loaded, ratings):
    table = loaded.stability("users").set_index("user_id")
    moved = (training_biases(ratings, 1) - training_biases(ratings, 0)).abs()
    assert dict(table.absolute_difference) == pytest.approx(dict(moved), nan_ok=True)
    assert table.index[0] == moved.idxmax()


def test_stability_over_repeats(loaded, ratings):
    table = loaded.stability("users", repeats=3).set_index("user_id")
    fits = pd.DataFrame([training_biases(ratings, seed) for seed in range(3)])
    assert dict(table.std_bias) == pytest.approx(dict(fits.std()), nan_ok=True)
    assert dict(table.n_fits) == dict(fits.count())


def test_a_zero_bias_has_no_percent(db):
    data = pd.DataFrame({"user": [*"abcb"], "item": [*"xxxy"], "rating": [0.1, 0.2, 0.3, 0.6]})
    db.load(data.assign(s=["train"] * 3 + ["test"]), split_column="s")
    table = db.stability("users", against=data.assign(s="train"), split_column="s", model="plain")
    assert dict(table.set_index("user_id").percent_difference) == pytest.approx(
        {"a": 100, "b": np.nan, "c": 100}, nan_ok=True
    )
