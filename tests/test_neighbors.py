"""The `neighbors` model, against hand calculation and NumPy."""

import numpy as np
import oracle
import pandas as pd
import pytest
from support import assert_same, cli, row_of, rows, sample, tasteful

import recsql


@pytest.fixture
def ratings():
    return tasteful()


def test_by_hand(db):
    cells = [
        ("a", "x", 5),
        ("a", "y", 5),
        ("b", "x", 1),
        ("b", "y", 1),
        ("c", "x", 4),
        ("d", "x", 2),
    ]
    db.load(pd.DataFrame(cells, columns=["user", "item", "rating"]))
    db.fit(lambda_user=1e12, lambda_item=1e12)
    # The mean is 3 and no bias is left, so e is 2, 2, -2, -2, 1, -1, and the noise is 18 / 6.
    # The two users agree by 4 * 4, far above 3 * 3 / 100, so the trust is 1.
    s = (2 * 2 + 2 * 2) / (3 * (2 + 100))
    row = db.predict("c", "y", model="neighbors").iloc[0]
    assert [row.neighbor_offset, row.score] == pytest.approx([s / (s + 0.5), 3 + s / (s + 0.5)])


@pytest.mark.parametrize("kind", ["long histories", "an item for all"])
def test_equals_numpy(db, kind, monkeypatch):
    monkeypatch.setattr("recsql.engine.blocks.BLOCK_ROWS", 40 if kind == "long histories" else 900)
    ratings = tasteful(12, 260) if kind == "long histories" else tasteful(6000, 4)
    db.load(ratings)
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({it: rng.choice(ratings[it], 200) for it in ("user_id", "item_id")})
    pairs.loc[200], pairs.loc[201] = ("ghost", "i1"), ("u1", "nothing")
    with pytest.warns(UserWarning, match="Unknown"):
        found, usual = db.predict(pairs=pairs, model="neighbors"), db.predict(pairs=pairs)
    expected = list(map(oracle.neighbors(ratings), pairs.user_id, pairs.item_id))
    assert np.abs(expected).max() > 0.1
    assert list(found.neighbor_offset) == pytest.approx(expected, abs=1e-10)
    assert list(found.score) == pytest.approx(list(usual.score + expected))
    assert list(found.prediction) == list(found.score.clip(0.5, 5))


def test_every_way_to_its_error_agrees_with_numpy(db, monkeypatch):
    monkeypatch.setattr("recsql.engine.blocks.BLOCK_ROWS", 50)
    db.load(ratings := tasteful())
    held_out = oracle.hashes(ratings) < 0.2 * oracle.P
    train, test = ratings[~held_out], ratings[held_out]
    model = oracle.fit(train)
    score = (
        model.mu + test.user_id.map(model.users).fillna(0) + test.item_id.map(model.items).fillna(0)
    )
    score += list(map(oracle.neighbors(train), test.user_id, test.item_id))
    rmse = np.sqrt(((score.clip(*model.scale) - test.rating) ** 2).mean())

    found = db.evaluate(model="neighbors")
    assert list(row_of(found, "neighbors"))[:4] == [
        "neighbors",
        "test",
        len(test),
        pytest.approx(rmse),
    ]
    assert rmse < row_of(found).rmse
    assert_same(found[found.model != "neighbors"], db.evaluate(), ["model", "split"])
    assert_same(found, recsql.run(ratings, model="neighbors"), ["model", "split"])
    assert list(db.predict(pairs=test, model="neighbors", train=True).score) == pytest.approx(
        list(score)
    )
    assert db.evaluate(model="neighbors", segments=True).query(
        "model == 'neighbors'"
    ).n.sum() == len(test)
    assert list(row_of(db.evaluate(model="neighbors", folds=2), "neighbors"))[:3] == [
        "neighbors",
        "test",
        len(ratings),
    ]


def test_data_without_tastes_is_left_to_the_biases():
    errors = recsql.run(sample(300, 200), model="neighbors")
    assert row_of(errors, "neighbors").rmse < 1.002 * row_of(errors).rmse


def test_a_new_user(stored, ratings):
    ratings.to_csv("in.csv", index=False)
    cli("load", "in.csv", "--replace")
    ratings[ratings.user_id == "u3"].assign(user_id="me").to_csv("mine.csv", index=False)
    known = rows("predict", "u3", "i2", "--model", "neighbors")
    before = stored.read_bytes()
    found = rows("predict", "--ratings", "mine.csv", "i2", "--model", "neighbors")
    assert abs(known.neighbor_offset[0]) > 0.01
    assert found.neighbor_offset[0] == pytest.approx(known.neighbor_offset[0], abs=1e-3)
    assert stored.read_bytes() == before


def test_the_macro_has_it_once_it_is_stored(loaded):
    query = "from predict('u3', 'i2', model := 'neighbors')"
    with pytest.raises(Exception, match="recsql predict"):
        loaded.query(query)
    assert_same(loaded.predict("u3", "i2", model="neighbors"), loaded.query(query), "score")
    assert "neighbor_offset" not in loaded.query("from predict('u3', 'i2')")


def test_it_follows_the_biases_settings(loaded, ratings):
    loaded.predict("u3", "i2", model="neighbors")
    loaded.fit(lambda_item=0.2, iterations=2)
    expected = oracle.neighbors(ratings, lambda_item=0.2, iterations=2)("u3", "i2")
    assert loaded.predict("u3", "i2", model="neighbors").neighbor_offset[0] == pytest.approx(
        expected
    )
