"""Personal lists and similar items, against hand calculation and NumPy."""

import numpy as np
import oracle
import pandas as pd
import pytest
from support import assert_same, cli, rows, sample, tasteful, write

import recsql

LISTS = ["user_id", "rank"]


def frame_of(lists):
    cells = [
        (user, rank, *pick) for user, picks in lists.items() for rank, pick in enumerate(picks, 1)
    ]
    return pd.DataFrame(cells, columns=[*LISTS, "item_id", "score", "because"])


def assert_equals_numpy(db, ratings, n=10, recency=20, **settings):
    model = oracle.personal(ratings, **settings)
    cells = [
        (item, rank, *it) for item, kept in model.similar.items() for rank, it in enumerate(kept, 1)
    ]
    similar = pd.DataFrame(cells, columns=["item_id", "rank", "similar_id", "weight"])
    assert_same(similar, db.query("from similar_items"), ["item_id", "rank"], 1e-12)
    expected = frame_of(oracle.personal_lists(model, ratings, n, recency))
    assert_same(expected, db.recommend(all=True, n=n), LISTS, 1e-12)
    some = list(expected.user_id.unique()[:8])
    assert_same(expected[expected.user_id.isin(some)], db.recommend(some, n=n), LISTS, 1e-12)


def test_by_hand(db):
    """The example of docs/model.md."""
    liked = {"Ann": "AB", "Bob": "AB", "Cy": "AC", "Di": "CD", "Eve": "A"}
    likes = [(user, item) for user, items in liked.items() for item in items]
    db.load(pd.DataFrame(likes, columns=["user", "item"]).assign(rating=5))
    # Of the 8 ordered pairs A is in 3, B and C in 2, D in 1. A's shares are 2/3 and 1/3, and its
    # surpluses 5/12 and 1/12. Four like it, so its weights add up to 4/9.
    assert db.similar("A")[["similar_id", "weight"]].values.tolist() == [
        ["B", pytest.approx(5 / 6 * 4 / 9)],
        ["C", pytest.approx(1 / 6 * 4 / 9)],
    ]
    # C's surpluses are 1/2 - 3/8 for A and 1/2 - 1/8 for D, and two like it.
    listed = db.recommend("Cy", "Eve").fillna({"because": ""})
    assert listed[["user_id", "item_id", "score", "because"]].values.tolist() == [
        ["Cy", "B", pytest.approx(10 / 27), "A"],
        ["Cy", "D", pytest.approx(3 / 4 * 2 / 7), "C"],
        ["Eve", "B", pytest.approx(10 / 27), "A"],
        ["Eve", "C", pytest.approx(2 / 27), "A"],
        ["Eve", "D", 0, ""],
    ]


def test_movielens_equals_numpy(movielens, movielens_ratings):
    assert_equals_numpy(movielens, movielens_ratings)


def awkward(kind):
    ratings = tasteful(40, 120)
    if kind == "ties":
        ratings = ratings.assign(timestamp=ratings.timestamp // 10**6 * 10**6)[::3]
        return pd.concat(
            [ratings.assign(item_id=it + ratings.item_id) for it in ("", "Z", "é", "10")]
        )
    if kind == "no times":
        return ratings.drop(columns="timestamp")
    if kind == "some times":
        return ratings.assign(timestamp=ratings.timestamp.where(ratings.index % 4 > 0))
    if kind == "a huge user":
        return pd.concat([ratings, sample(1, 900, 9).assign(user_id="huge", rating=5)])
    crowd = sample(1300, 6, 0.3, prefix="c").assign(item_id=lambda it: it.item_id.str[1:])
    ratings = pd.concat([ratings, crowd])
    return pd.concat([ratings, ratings.drop_duplicates("user_id").assign(item_id="hit", rating=5)])


@pytest.mark.parametrize(
    "kind", ["ties", "no times", "some times", "a huge user", "an item for all"]
)
def test_awkward_data_equals_numpy(db, kind, monkeypatch):
    monkeypatch.setattr("recsql.engine.blocks.BLOCK_ROWS", 12 if kind == "no times" else 200)
    monkeypatch.setattr("recsql.engine.blocks.STAGE_BLOCKS", 3)
    ratings = awkward(kind).reset_index(drop=True)
    db.load(ratings)
    assert_equals_numpy(db, ratings, n=12)


def test_the_settings(db):
    db.load(ratings := tasteful())
    db.fit(liked_from=4.5, similar_items=3, recency=2)
    assert_equals_numpy(db, ratings, 30, 2, liked_from=4.5, similar_items=3)
    db.fit(recency=0)
    assert_equals_numpy(db, ratings, 20_000, 0)


def test_lists_follow_taste(db):
    db.load(tasteful())
    best = db.recommend(all=True, n=2).dropna(subset="because")
    same_camp = best.user_id.str[1:].astype(int) % 2 == best.item_id.str[1:].astype(int) % 2
    assert same_camp.mean() > 0.95


def test_row_order_threads_and_the_seed_change_nothing(movielens, movielens_ratings):
    with recsql.connect(threads=1) as other:
        other.run(movielens_ratings.sample(frac=1, random_state=0), seed=7, by="user")
        expected = other.recommend(all=True).drop(columns=["title", "because_title"])
    assert_same(expected, movielens.recommend(all=True), LISTS)


@pytest.mark.parametrize("value", [1, 0.1, 0, -2])
def test_equal_ratings_are_all_likes(db, value):
    db.load(ratings := tasteful().assign(rating=value), scale=(-3, 3))
    assert_equals_numpy(db, ratings)


def test_a_rating_at_the_mean_is_a_like(db):
    values = [0.1, 0.2, 0.3] * 7
    db.load(pd.DataFrame({"user": range(21), "item": [*"abc"] * 7, "rating": values}))
    with pytest.warns(UserWarning, match="popular list"):
        assert list(db.recommend("new", model="popular").score) == [7, 7, 0]


def test_prediction_is_what_predict_gives(loaded):
    listed = loaded.recommend("u1", "u2")
    assert list(listed.prediction) == list(loaded.predict(pairs=listed).prediction)


def test_new_users_need_no_refit(stored, ratings):
    before, theirs = stored.read_bytes(), ratings[ratings.user_id == "u3"]
    theirs.assign(user_id="u1").to_csv("mine.csv", index=False)
    expected = oracle.personal_lists(oracle.personal(ratings), theirs.assign(user_id="u1"))
    assert_same(frame_of(expected), rows("recommend", "--ratings", "mine.csv"), LISTS)
    assert stored.read_bytes() == before


def test_an_inserted_rating_counts_at_once_in_sql(db):
    ratings = awkward("a huge user")
    db.load(ratings)
    model = oracle.personal(ratings)
    db.connection.execute(
        "insert into ratings values ('u1', 'i0', 5, null), ('new', 'i1', 5, null)"
    )
    more = pd.DataFrame({"user_id": ["u1", "new"], "item_id": ["i0", "i1"], "rating": 5})
    for user in more.user_id:
        expected = oracle.personal_lists(model, pd.concat([ratings, more]), 60, users=[user])
        found = db.connection.execute("from recommend(?, 60)", [user]).df()
        assert_same(frame_of(expected), found, LISTS)
        assert set(found.because) & set(more.item_id)


def test_the_macro_names_its_models(loaded):
    for model in "popular", "mean", "plain", "regularized", "personal":
        found = loaded.query("from recommend('u1', 5, model := ?)", [model])
        assert_same(loaded.recommend("u1", n=5, model=model), found, LISTS)
    with pytest.raises(Exception, match="one of mean, plain, regularized, popular, personal"):
        loaded.query("from recommend('u1', 5, model := 'svd')")


def test_who_gets_the_popular_list_is_told():
    write(
        "in.csv",
        "user,item,rating\na,x,5\na,y,5\nb,x,5\nc,z,1\nd,w,5\ne,x,1\ne,y,1\ne,z,1\ne,w,1\n",
    )
    cli("load", "in.csv")
    for user, words, items in [
        ("ghost", "Unknown user", "xwyz"),
        ("c", "has no like (a rating of 2.778 or more)", "xwy"),
        ("d", "likes nothing that leads", "xyz"),
        ("e", "rated every item", ""),
    ]:
        said = cli("recommend", user).err
        assert words in said
        assert ("popular list" in said) == bool(items)
        assert "".join(rows("recommend", user).get("item_id", "")) == items
    assert cli("recommend", "b").err == ""
    said = cli("recommend", "--all").err
    assert "3 users had no like to go by" in said
    assert "The lists of 1 user are empty" in said
    assert "no one has liked it" in cli("similar", "z").err
    assert "never liked together" in cli("similar", "w").err
    assert "Unknown item" in cli("similar", "nothing").err


@pytest.mark.usefixtures("stored")
def test_similar_by_title_in_the_order_asked(ratings):
    model, found = oracle.personal(ratings), rows("similar", "film i7", "i2", "i7", "-n", 3)
    assert list(found.columns) == ["item_id", "rank", "similar_id", "title", "weight"]
    assert list(found.similar_id) == [
        it for item in ("i7", "i2") for it, _ in model.similar[item][:3]
    ]
    assert list(found.title) == [f"Film {it} (1999)" for it in found.similar_id]
    everything = rows("similar", "--all", "-n", 50)
    assert len(everything) == sum(map(len, model.similar.values()))
    assert np.all(everything.groupby("item_id").weight.sum() < 1)


def test_a_fit_that_is_first_asked_for_is_kept_and_refreshed(loaded):
    loaded.load(tasteful(), replace=True)

    def stamps():
        query = "select id, fitted_on from recsql_fit where kind = 'stamp' order by all"
        return loaded.connection.execute(query).fetchall()

    usual = [("bias", "all"), ("bias", "train"), ("personal", "all")]
    assert stamps() == usual
    loaded.evaluate(ranking=True)
    loaded.predict("u1", "i1", model="neighbors")
    assert stamps() == (everything := sorted([*usual, ("personal", "train"), ("neighbors", "all")]))

    loaded.connection.execute("update ratings set rating = 5.5 - rating where user_id < 'u2'")
    loaded.connection.execute("create or replace table recsql_fit as from recsql_refinement")
    assert stamps() == everything
    in_sql = loaded.connection.execute("from recsql_fit").df()
    loaded.connection.execute("update recsql_fit set checksum = '' where id = 'neighbors'")
    assert loaded.connection.execute("from recsql_status").fetchall() == [(False,)]
    loaded.fit(iterations=3, similar_items=2)
    loaded.fit()
    assert_same(in_sql, loaded.query("from recsql_fit"), ["fitted_on", "kind", "id", "similar_id"])


def test_a_read_only_database_makes_the_fit_and_keeps_nothing(stored):
    before = stored.read_bytes()
    with recsql.connect(stored, read_only=True) as reader:
        found = reader.evaluate(ranking=True), reader.predict("u1", "i1", model="neighbors")
    assert stored.read_bytes() == before
    assert_same(found[0], rows("evaluate", "--ranking"), "model")
    assert_same(found[1], rows("predict", "u1", "i1", "--model", "neighbors"), "score")
