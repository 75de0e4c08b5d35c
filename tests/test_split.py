"""The splits, the folds and the errors measured on them."""

import numpy as np
import oracle
import pandas as pd
import pytest
from support import assert_same, cli, refusal, row_of, rows, sample, write

import recsql
from recsql import RecsqlError
from recsql.templates import sql


def held_out(db):
    test = db.query("from split_ratings where split = 'test'")
    return set(zip(test.user_id, test.item_id, strict=True))


def pairs(ratings):
    return set(zip(ratings.user_id, ratings.item_id, strict=True))


@pytest.mark.parametrize("seed", [0, 7, -1])
def test_keys_match_hashlib(db, seed):
    ids = ["196", "0045152", "Zoë", "美咲", "it's"]
    listed = f"(select unnest({sql.text_list(ids)}) as item_id)"
    keys = db.connection.execute(sql.id_keys(listed, "item", seed)).fetchall()
    assert {key: (k1, k2) for key, k1, k2 in keys} == {
        key: oracle.id_keys(seed, "i", key) for key in ids
    }


def test_the_recipe_has_not_changed(db):
    pair = "(select '196' as user_id, '242' as item_id, 3 as rating, null as rated_at)"
    keys = [f"({sql.id_keys(pair, side, 0)})" for side in ("user", "item")]
    hashed = db.connection.execute(sql.hashed_ratings(pair, *keys, "rating")).df()
    assert list(hashed.h) == list(oracle.hashes(hashed)) == [584175279]


@pytest.mark.parametrize("by", ["rating", "user"])
def test_hash_splits(loaded, ratings, by):
    sizes = loaded.split(by=by, seed=3, test_size=0.3).set_index("split")
    test = ratings[oracle.hashes(ratings, 3, by) < 0.3 * oracle.P]
    assert held_out(loaded) == pairs(test)
    assert list(sizes.loc["test"]) == [len(test), test.user_id.nunique(), test.item_id.nunique()]


def test_shuffling_and_adding_rows_moves_nothing(loaded, ratings):
    before = held_out(loaded)
    more = pd.concat([ratings, sample(prefix="new")]).sample(frac=1, random_state=1)
    loaded.load(more, replace=True)
    assert held_out(loaded) & pairs(ratings) == before


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_within_user(loaded, ratings, share):
    loaded.split(by="within-user", test_size=share)
    by_user = ratings.assign(h=oracle.hashes(ratings)).groupby("user_id").h
    n = by_user.transform("size")
    wanted = by_user.rank() <= np.minimum(np.floor(n * share + 0.5), n - 1)
    assert held_out(loaded) == pairs(ratings[wanted])


@pytest.mark.parametrize("tick", [1, 86_400 * 5])
def test_time_holds_out_the_latest_with_ties_by_hash(db, ratings, tick):
    ratings["timestamp"] -= ratings.timestamp % tick
    db.load(ratings)
    db.split(by="time", test_size=0.25)
    ordered = ratings.assign(h=oracle.hashes(ratings)).sort_values(
        ["timestamp", "h"], ascending=[False, True]
    )
    assert held_out(db) == pairs(ordered.head(int(len(ratings) * 0.25 + 0.5)))
    with pytest.raises(RecsqlError, match="future"):
        db.evaluate(folds=3)


def test_time_needs_times(db, ratings):
    db.load(ratings.drop(columns="timestamp"))
    with pytest.raises(RecsqlError, match="--time"):
        db.split(by="time")


def test_test_ratings_change_nothing_in_the_training_fit(loaded, ratings):
    query = "select * exclude (checksum) from recsql_fit where fitted_on = 'train'"
    before = loaded.query(query)
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    loaded.load(ratings.assign(rating=ratings.rating.mask(test, 9.0)), replace=True)
    assert_same(loaded.query(query), before, ["kind", "id"], 1e-12)


def test_a_given_split(db, ratings):
    train, test, more = ratings[:200], ratings[200:300], ratings[300:]
    db.load(train, test=test)
    assert held_out(db) == pairs(test)
    with pytest.raises(RecsqlError, match="bring their side"):
        db.load(more, append=True)
    with pytest.raises(RecsqlError, match="both sides"):
        db.load(train[:1].assign(side="test"), split_column="side", append=True)
    db.load(more.assign(side="Testing"), split_column="side", append=True)
    db.split()
    db.split(by="given")
    assert held_out(db) == pairs(test) | pairs(more)

    db.connection.execute("insert into ratings values ('late', 'i1', 3, null)")
    assert db.predict("late", "i2").known_user[0]
    with pytest.raises(RecsqlError, match="neither side"):
        db.evaluate()


def test_bad_given_splits():
    write("both.csv", "user,item,rating,s\na,x,1,train\na,x,2,test\n")
    assert "both sides" in refusal("load", "both.csv", "--split-column", "s")
    write("odd.csv", "user,item,rating,s\na,x,1,train\nb,x,2,dev\n")
    assert 'line 3: the split "dev"' in refusal("load", "odd.csv", "--split-column", "s")
    assert "--by" in refusal("run", "odd.csv", "--split-column", "s", "--by", "user", code=2)


@pytest.mark.parametrize(("size", "side"), [(0.001, "test"), (0.999, "train")])
def test_an_empty_side_stops_only_what_needs_it(size, side):
    cli("load", write("tiny.csv", "user,item,rating\na,x,1\na,y,2\nb,x,4\n"))
    advice = f"The {side} side is empty"
    assert advice in cli("split", "--test-size", size).err
    assert advice in refusal("evaluate")
    assert advice in refusal("report", "-o", "report.html")
    assert advice in refusal("run", "tiny.csv", "--test-size", size)
    assert "fewer --folds" in refusal("evaluate", "--folds", 5)
    assert list(rows("recommend", "b").item_id) == ["y"]


def test_every_way_to_the_metrics_agrees_with_numpy(loaded, ratings):
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    errors = oracle.errors(oracle.fit(ratings[~test]), ratings[test])
    metrics = loaded.evaluate()
    expected = ["regularized", "test", test.sum(), np.sqrt((errors**2).mean()), errors.abs().mean()]
    assert list(row_of(metrics)) == pytest.approx(expected)
    summed = """select model, split, count(*) as n, sqrt(avg((prediction - rating) ^ 2)) as rmse,
        avg(abs(prediction - rating)) as mae from predictions group by all"""
    for other in recsql.run(ratings), loaded.query("from metrics"), loaded.query(summed):
        assert_same(metrics, other, ["model", "split"], 1e-12)


@pytest.mark.parametrize("by", ["rating", "user"])
def test_folds_follow_the_split(loaded, ratings, by):
    loaded.split(by=by)
    row = row_of(loaded.evaluate(folds=4))
    expected = oracle.fold_rmses(ratings, 4 * oracle.hashes(ratings, by=by) // oracle.P)
    assert row.n == len(ratings)
    assert [row.rmse, row.rmse_std] == pytest.approx([np.mean(expected), np.std(expected, ddof=1)])


def test_folds_within_users_leave_each_a_training_rating(loaded, ratings):
    loaded.split(by="within-user")
    table = loaded.evaluate(folds=3, segments=True).query("model == 'mean'")
    assert not table.segment.str.contains("user").any()
    assert table.n.sum() == ratings.user_id.duplicated(keep=False).sum()


def test_segments(db):
    train = pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"], "rating": [2, 4]})
    test = pd.DataFrame({"user": [*"aann"], "item": [*"ymxm"], "rating": [3, 1, 5, 4]})
    db.load(train, test=test)
    plain = db.evaluate(segments=True).query("model == 'plain'")
    assert dict(zip(plain.segment, plain.mae, strict=True)) == {
        "known": 0,
        "unseen item": 1,
        "unseen user": 3,
        "unseen user and item": 1,
    }
