"""Purchases and plays."""

import oracle
import pandas as pd
import pytest
from support import DATA, assert_same, cli, real, refusal, rows, tasteful, write
from test_personal import assert_equals_numpy

import recsql
from recsql import RecsqlError

ORDERS = "customer,sku,quantity,date\na,x,2,2026-01-05\na,x,3,2026-01-01\na,y,1,2026-01-02\n"
ORDERS += "b,x,1,2026-01-03\nb,y,0.1,2026-01-01\nb,y,0.2,2026-01-02\nb,y,-0.3,2026-01-04\n"


def totals(db):
    found = db.query(
        "select user_id || item_id, round(rating, 9), day(rated_at) from ratings order by all"
    )
    return found.values.tolist()


def test_totals_add_up_and_a_full_return_is_no_like(db):
    db.load(write("orders.csv", ORDERS), implicit=True)
    assert totals(db) == [["ax", 5, 5], ["ay", 1, 2], ["bx", 1, 3], ["by", 0, 4]]
    popular = db.recommend("a", model="popular", include_rated=True)
    assert list(popular.score) == [2, 1]
    assert popular.prediction.isna().all()

    db.load(write("more.csv", "customer,sku,date\nb,y,2026-01-09\nb,y,2026-01-08\n"), append=True)
    db.connection.execute("insert into ratings values ('a', 'x', 10, null)")
    assert totals(db) == [["ax", 15, 5], ["ay", 1, 2], ["bx", 1, 3], ["by", 2, 9]]
    assert db.query("from recsql_superseded").empty


def test_lists_and_their_metrics_equal_numpy(db):
    plays = tasteful().query("rating > 3").reset_index(drop=True)
    db.load(plays.drop(columns="rating"))
    assert_equals_numpy(db, plays.assign(rating=1))
    expected = recsql.run(plays.assign(rating=1), ranking=True).query("model != 'regularized'")
    for found in db.evaluate(), recsql.run(plays, implicit=True, rating="rating"):
        assert list(found.model) == ["popular", "personal"]
        assert_same(found, expected, "model")
    assert list(db.tune(similar_items=5, recency=[0, 3], folds=2).similar_items) == [5, 5]

    new = plays[plays.user_id == "u1"]
    lists = oracle.personal_lists(oracle.personal(plays.assign(rating=1)), new.assign(rating=1))
    found = db.recommend(ratings=new.drop(columns="rating"))
    assert list(found.item_id) == [item for item, _, _ in lists["u1"]]


def test_the_shell_fits_again(db):
    db.load(DATA / "orders.csv", implicit=True)
    db.connection.execute("delete from ratings where user_id < '510'")
    db.connection.execute("create or replace table recsql_fit as from recsql_refinement")
    in_sql = db.connection.execute("from recommend(520, 5)").df()
    db.fit(similar_items=2)
    db.fit()
    assert_same(in_sql, db.recommend(520, n=5), "rank")
    with pytest.raises(Exception, match="needs ratings"):
        db.query("from predict(520, 'COF-1')")


def test_what_needs_ratings_says_so():
    cli("load", DATA / "orders.csv", "--implicit")
    for command in (
        "predict 501 COF-1",
        "biases items",
        "stability users",
        "recommend 501 --model plain",
    ):
        assert "needs ratings" in refusal(*command.split())
    for command in "fit --iterations 3", "evaluate --segments", "tune --lambda-user 1":
        assert "ratings" in refusal(*command.split(), code=2)
    assert list(rows("fit", "--liked-from", 2).iloc[0]) == [2, 50, 20]
    assert len(rows("split", "--by", "latest")) == 2
    cli("report", "-o", "report.html")


def test_purchases_do_not_join_ratings(loaded):
    pairs = pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"]})
    for options in {}, {"implicit": True}:
        with pytest.raises(RecsqlError, match="rating"):
            loaded.load(pairs, append=True, **options)
    loaded.fit(liked_from=4)
    loaded.load(pairs, replace=True)
    assert list(loaded.recommend("a", model="popular").score) == [1]
    assert set(loaded.query("from recsql_fit where kind = 'stamp'").id) == {"personal"}
    loaded.load(tasteful(), replace=True)
    assert len(loaded.evaluate()) == 6


def test_lastfm(db):
    row = db.load(real("lastfm/user_artists.dat"), implicit=True, items=real("lastfm/artists.dat"))
    assert list(row.iloc[0][:3]) == [92_834, 1_892, 17_632]
    assert "Iron Maiden" in set(db.similar("Metallica", n=3).title)
    ndcg = db.evaluate().set_index("model").ndcg
    assert ndcg["personal"] > 2 * ndcg["popular"]
