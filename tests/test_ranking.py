"""`evaluate --ranking`, `tune --ranking`, and the splits that suit them."""

import io

import numpy as np
import oracle
import pandas as pd
import pytest
from support import assert_same, cli, refusal, row_of, tasteful
from test_split import held_out, pairs

import recsql
from recsql import RecsqlError


def expected_rows(train, test, n=10, recency=20, **settings):
    model = oracle.personal(train, **settings)
    liked = dict(test[test.rating >= model.threshold].groupby("user_id").item_id.agg(set))
    rated, biases = train.groupby("user_id").item_id.agg(set), oracle.fit(train).items
    orders = {
        "regularized": sorted(biases.index, key=lambda it: (-round(biases[it], 10), it)),
        "popular": model.popular,
    }
    lists = {
        name: {user: [it for it in order if it not in rated.get(user, ())][:n] for user in liked}
        for name, order in orders.items()
    }
    picks = oracle.personal_lists(model, train, n, recency, users=liked)
    lists["personal"] = {user: [item for item, _, _ in picks[user]] for user in liked}
    return {name: oracle.ranking_metrics(it, liked, len(biases), n) for name, it in lists.items()}


def test_by_hand(db):
    train = [("a", "w"), ("b", "w"), ("c", "w"), ("a", "x"), ("b", "x"), ("a", "y")]
    train = pd.DataFrame(train, columns=["user", "item"]).assign(rating=5)
    train.loc[6] = "a", "z", 1
    test = [("c", "y", 5), ("c", "new", 5), ("c", "z", 5), ("b", "y", 1), ("d", "w", 5)]
    db.load(train, test=pd.DataFrame(test, columns=train.columns))
    # c gets x, y: one of three likes, second. The unseen d gets w, x: the one like, first.
    ndcg = (1 / np.log2(3) / (1 + 1 / np.log2(3)) + 1) / 2
    row = db.evaluate(ranking=True, n=2).set_index("model").loc["popular"]
    assert dict(row) == pytest.approx(
        {
            "n_users": 2,
            "precision": 1 / 2,
            "recall": 2 / 3,
            "ndcg": ndcg,
            "hit_rate": 1,
            "coverage": 3 / 4,
        }
    )


@pytest.mark.parametrize("by", ["rating", "user"])
def test_equals_numpy(db, by):
    db.load(ratings := tasteful())
    db.split(by=by, seed=3)
    test = oracle.hashes(ratings, 3, by) < 0.2 * oracle.P
    expected, found = (
        expected_rows(ratings[~test], ratings[test], 5),
        db.evaluate(ranking=True, n=5),
    )
    assert list(found.model) == list(expected)
    assert found.iloc[:, 1:].to_numpy() == pytest.approx(np.array([*expected.values()]))
    assert_same(found, recsql.run(ratings, ranking=True, n=5, by=by, seed=3), "model")


def test_over_folds(db):
    db.load(ratings := tasteful())
    fold = 3 * oracle.hashes(ratings) // oracle.P
    each = np.array(
        [expected_rows(ratings[fold != it], ratings[fold == it])["personal"] for it in range(3)]
    )
    expected = [each[:, 0].sum(), *each[:, 1:].mean(axis=0), each[:, 3].std(ddof=1)]
    assert list(row_of(db.evaluate(ranking=True, folds=3), "personal"))[1:] == pytest.approx(
        expected
    )


def test_nothing_of_the_test_rows_reaches_a_training_fit(db):
    def training_fits(ratings):
        db.load(ratings, replace=True, scale=(0, 9))
        db.evaluate(ranking=True)
        db.evaluate(model="neighbors")
        return db.query("select * exclude (checksum) from recsql_fit where fitted_on = 'train'")

    ratings = tasteful()
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    changed = ratings.assign(
        rating=ratings.rating.mask(test, 9), timestamp=ratings.timestamp.mask(test, 10**9)
    )
    before = training_fits(ratings)
    assert set(before.kind) >= {"threshold", "likes", "similar", "neighbor"}
    assert_same(
        before, training_fits(changed.drop(np.flatnonzero(test)[:20])), ["kind", "id", "similar_id"]
    )


def test_the_note_compares_with_popular():
    tasteful().to_csv("in.csv", index=False)
    done = cli("run", "in.csv", "--ranking", "--format", "csv")
    table = pd.read_csv(io.StringIO(done.out))
    popular, personal = (row_of(table, it).ndcg for it in ("popular", "personal"))
    assert f"do {personal / popular - 1:.0%} better than the most popular" in done.err
    assert "--liked-from" in refusal("run", "in.csv", "--ranking", "--liked-from", 6)


@pytest.mark.parametrize("tick", [1, 86_400 * 9])
def test_latest_holds_out_each_users_newest(db, ratings, tick):
    ratings["timestamp"] -= ratings.timestamp % tick
    db.load(ratings)
    db.split(by="latest", test_size=0.3)
    ordered = oracle.newest_first(ratings)
    n = ordered.groupby("user_id").h.transform("size")
    wanted = ordered.groupby("user_id").cumcount() < np.minimum(np.floor(0.3 * n + 0.5), n - 1)
    assert held_out(db) == pairs(ordered[wanted])
    with pytest.raises(RecsqlError, match="future"):
        db.evaluate(ranking=True, folds=2)


@pytest.mark.parametrize(
    "moment", ["2020-10-01", "2020-10-01T02:00+02:00", pd.Timestamp("2020-10-01")]
)
def test_test_from(loaded, ratings, moment):
    loaded.connection.execute("set timezone = 'Asia/Tokyo'")
    loaded.split(test_from=moment)
    assert held_out(loaded) == pairs(ratings[ratings.timestamp >= 1_601_510_400])
    assert row_of(loaded.evaluate()).n == len(held_out(loaded))


def test_tune_stays_inside_the_training_rows(db):
    db.load(ratings := tasteful())
    table = db.tune(ranking=True, similar_items=[2, 30], recency=[0, 1], folds=2, n=5, apply=True)
    h, low = oracle.hashes(ratings), np.ceil(0.2 * oracle.P)
    train, test = ratings[h >= low], ratings[h < low]
    fold = 2 * (h[h >= low] - low) // (oracle.P - low)
    assert list(table.columns) == ["similar_items", "recency", "cv_ndcg", "test_ndcg"]
    assert (len(table), table.cv_ndcg.is_monotonic_decreasing) == (4, True)
    for row in table.itertuples():
        samples = [(train[fold != it], train[fold == it]) for it in (0, 1)] + [(train, test)]
        ndcg = [
            expected_rows(*it, 5, row.recency, similar_items=row.similar_items)["personal"][3]
            for it in samples
        ]
        assert [row.cv_ndcg, row.test_ndcg] == pytest.approx([np.mean(ndcg[:2]), ndcg[2]])
    assert row_of(db.evaluate(ranking=True, n=5), "personal").ndcg == pytest.approx(
        table.test_ndcg[0]
    )
