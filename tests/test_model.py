"""The fit against hand calculation, NumPy, SciPy and Surprise."""

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve
from support import assert_same, read_real, row_of, sample
from surprise import BaselineOnly, Dataset, Reader

import recsql


def frame(*triples):
    return pd.DataFrame(triples, columns=["user_id", "item_id", "rating"])


def biases(db, side, column="bias"):
    return dict(db.biases(f"{side}s").set_index(f"{side}_id")[column])


def test_one_iteration_by_hand(db):
    db.load(frame(("a", "x", 5), ("a", "y", 3), ("b", "x", 3), ("c", "y", 1)))
    db.fit(lambda_user=1, lambda_item=2, iterations=1, recenter=False)
    # The mean is 3. Users: 2 / 3, 0 / 2, -2 / 2. Items: (4/3 + 0) / 4, (-2/3 - 1) / 4.
    assert biases(db, "user") == pytest.approx({"a": 2 / 3, "b": 0, "c": -1})
    assert biases(db, "item") == pytest.approx({"x": 1 / 3, "y": -5 / 12})
    db.fit(lambda_user=1, lambda_item=2, iterations=1)
    # The shift is (2 * -1/12 - 1 * -1/3) / (1 * 3 + 2 * 2).
    assert biases(db, "item") == pytest.approx({"x": 1 / 3 - 1 / 42, "y": -5 / 12 - 1 / 42})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"iterations": 1},
        {"iterations": 2},
        {"recenter": False},
        {"lambda_user": 2.5},
        {"lambda_item": 0},
        {"lambda_user": 0, "lambda_item": 0},
    ],
    ids=str,
)
def test_equals_numpy(loaded, ratings, settings):
    model = loaded.fit(**settings).set_index("fitted_on").loc["all"]
    expected = oracle.fit(ratings, **settings)
    assert biases(loaded, "user") == pytest.approx(dict(expected.users), abs=1e-10)
    assert biases(loaded, "item") == pytest.approx(dict(expected.items), abs=1e-10)
    assert [model.lambda_user, model.lambda_item] == pytest.approx(expected.lambdas)
    assert model.last_change == pytest.approx(expected.last_change, abs=1e-12)
    errors = np.sqrt(expected.noise / (ratings.item_id.value_counts() + expected.lambdas[1]))
    assert biases(loaded, "item", "std_error") == pytest.approx(dict(errors))


def test_ids_cut_into_spans_give_the_same_fit(db, ratings, monkeypatch):
    monkeypatch.setattr("recsql.fitting.numbering.MAX_SPAN", 9)
    db.load(ratings)
    assert biases(db, "user") == pytest.approx(dict(oracle.fit(ratings).users), abs=1e-10)


def test_equals_surprise(db, movielens_ratings):
    # Surprise updates the items first, so the sides change places.
    db.load(movielens_ratings, user="item_id", item="user_id")
    db.fit(lambda_user=10, lambda_item=15, recenter=False)
    triples = movielens_ratings[["user_id", "item_id", "rating"]]
    trainset = Dataset.load_from_df(triples, Reader(rating_scale=(0.5, 5))).build_full_trainset()
    peer = BaselineOnly(verbose=False).fit(trainset)
    users = {trainset.to_raw_uid(at): bias for at, bias in enumerate(peer.bu)}
    items = {trainset.to_raw_iid(at): bias for at, bias in enumerate(peer.bi)}
    assert biases(db, "item") == pytest.approx(users, abs=1e-9)
    assert biases(db, "user") == pytest.approx(items, abs=1e-9)


def test_default_fit_is_near_the_ridge_solution(movielens, movielens_ratings):
    model = movielens.query("from model where fitted_on = 'all'").iloc[0]
    u, users = pd.factorize(movielens_ratings.user_id)
    i, items = pd.factorize(movielens_ratings.item_id)
    ones, row = np.ones(len(u)), np.arange(len(u))
    design = sparse.hstack([sparse.csr_array((ones, (row, it))) for it in (u, i)])
    penalty = sparse.diags_array(
        [model.lambda_user] * len(users) + [model.lambda_item] * len(items)
    )
    rest = movielens_ratings.rating - movielens_ratings.rating.mean()
    exact = spsolve((design.T @ design + penalty).tocsc(), design.T @ rest.to_numpy())
    fitted = [*users.map(biases(movielens, "user")), *items.map(biases(movielens, "item"))]
    assert fitted == pytest.approx(exact, abs=1e-3)


def regions():
    means = np.linspace(2.2, 4.2, 10)
    parts = [sample(200, 60, 0.15, at, mean, f"r{at}") for at, mean in enumerate(means)]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    ("name", "margin"), [("ml-latest-small", 0.002), ("movietweetings", 0.002), ("regions", 0.005)]
)
def test_automatic_lambdas_match_a_wide_grid(name, margin):
    ratings = regions() if name == "regions" else read_real(name)
    metrics = recsql.run(ratings, folds=5).set_index(["model", "split"])
    automatic = metrics.rmse["regularized", "test"]
    numbered = ratings.assign(**{it: pd.factorize(ratings[it])[0] for it in ("user_id", "item_id")})
    folds = 5 * oracle.hashes(ratings) // oracle.P

    def rmse(user, item):
        return np.mean(oracle.fold_rmses(numbered, folds, lambda_user=user, lambda_item=item))

    lambdas = [0.3, 1, 2, 3, 5, 10, 30]
    assert automatic < rmse(15, 10)
    assert automatic < (1 + margin) * min(rmse(user, item) for user in lambdas for item in lambdas)


@pytest.mark.parametrize("iterations", [1, 10, 50])
def test_the_refinement_view_equals_the_stored_fit(loaded, iterations):
    loaded.fit(iterations=iterations)
    stored, view = loaded.query("from recsql_fit"), loaded.query("from recsql_refinement")
    assert list(stored.dtypes.items()) == list(view.dtypes.items())
    assert_same(stored, view, ["fitted_on", "kind", "id", "similar_id"])


def test_more_iterations_than_a_view_holds(loaded, ratings):
    loaded.fit(iterations=101)
    expected = oracle.fit(ratings, iterations=101)
    assert biases(loaded, "user") == pytest.approx(dict(expected.users), abs=1e-10)
    with pytest.raises(Exception, match="at most 100 iterations"):
        loaded.query("from recsql_refinement")


@pytest.mark.parametrize(
    "triples",
    [
        [("a", "x", 4)],
        [("a", item, at + 1) for at, item in enumerate("vwxyz")],
        [(user, "x", at + 1) for at, user in enumerate("abcde")],
        [(user, item, 0.1) for user in "abc" for item in "xyz"],
    ],
    ids=["one rating", "one user", "one item", "all equal"],
)
def test_degenerate_data_is_finite(db, triples):
    db.load(frame(*triples))
    for result in db.fit(), db.biases("users"), db.biases("items"), db.predict("a", "x"):
        assert len(result) > 0
        assert np.isfinite(result.select_dtypes("number").to_numpy()).all()


@pytest.mark.parametrize(("low", "high"), [(0, 2), (-10, 10)])
def test_other_scales(ratings, low, high):
    ratings["rating"] = np.round(low + (ratings.rating - 0.5) / 4.5 * (high - low))
    held_out = oracle.hashes(ratings) < 0.2 * oracle.P
    expected = oracle.rmse(oracle.fit(ratings[~held_out]), ratings[held_out])
    assert row_of(recsql.run(ratings)).rmse == pytest.approx(expected)


def test_predictions_are_clipped_to_the_scale(db):
    data = frame(("a", "x", 5), ("a", "y", 5), ("b", "x", 2), ("b", "z", 5), ("c", "x", 2))

    def predicted():
        return db.predict("a", "z", model="plain").prediction[0]

    db.load(data)
    assert predicted() == 5
    db.load(data, scale=(1, 6), replace=True)
    assert predicted() == 6
    db.fit(clip=False)
    assert predicted() == pytest.approx(3.8 + 1.2 + 1.2)
