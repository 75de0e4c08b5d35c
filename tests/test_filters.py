"""Which items a list may hold, and lists as tables."""

import duckdb
import oracle
import pandas as pd
import pytest
from support import assert_same, cli, refusal, rows, write
from test_personal import LISTS, frame_of

import recsql
from recsql import RecsqlError

ODD = {f"i{at}" for at in range(1, 25, 2)}
IS_ODD = "right(item_id, 1)::int % 2 = 1"


@pytest.mark.parametrize("users", [["u1", "u2"], []], ids=["some", "all"])
@pytest.mark.parametrize("include_rated", [False, True])
def test_filters_apply_before_the_cut(loaded, ratings, users, include_rated):
    loaded.fit(similar_items=4)
    counts, only = ratings.item_id.value_counts(), [f"i{at}" for at in range(3, 25)]
    eligible = ODD & set(only) & set(counts[counts >= 13].index)
    model = oracle.personal(ratings, similar_items=4)
    expected = oracle.personal_lists(model, ratings, 4, 20, eligible, include_rated, users or None)
    options = {"where": IS_ODD, "only": only, "min_ratings": 13, "include_rated": include_rated}
    assert_same(frame_of(expected), loaded.recommend(*users, all=not users, n=4, **options), LISTS)


@pytest.mark.parametrize("model", ["mean", "plain", "regularized", "popular"])
def test_filters_with_every_model(loaded, ratings, model):
    everything = loaded.recommend(all=True, n=25, model=model, include_rated=True)
    assert len(everything) == 25 * ratings.user_id.nunique()
    unrated = everything.merge(ratings, how="left").query("rating.isna()")
    expected = unrated[unrated.item_id.isin(ODD)].groupby("user_id").head(3)
    found = loaded.recommend(all=True, n=3, model=model, where=IS_ODD)
    assert_same(expected[["user_id", "item_id", "score"]], found, ["user_id", "item_id"])


@pytest.mark.parametrize("everyone", [False, True])
def test_an_item_without_ratings_needs_min_ratings_0(loaded, everyone):
    loaded.load(items=pd.DataFrame({"item": ["fresh"], "title": ["Fresh"]}), append=True)
    users = [] if everyone else ["u1"]
    assert "fresh" not in set(loaded.recommend(*users, all=everyone, n=99).item_id)
    assert "Fresh" in set(loaded.recommend(*users, all=everyone, n=99, min_ratings=0).title)


def test_similar_items_are_filtered_before_the_cut(loaded, ratings):
    expected = [item for item, _ in oracle.personal(ratings).similar["i2"] if item in ODD][:3]
    found = loaded.similar("i2", n=3, where=IS_ODD)
    assert (list(found.similar_id), list(found["rank"])) == (expected, [1, 2, 3])
    with pytest.warns(UserWarning, match="passes the filter"):
        assert loaded.similar("i2", where="false").empty


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    "content",
    [
        "i1\ni2\ni3\n",
        "sku\ni1\ni2\ni3\ngone\n",
        "in stock\ni1\ni2\ni3\n",
        "shelf,item_id\n4,i1\n4,i2\n5,i3\n",
        "what,count\ni1,3\ni2,1\ni3,7\n",
        "Film i1 (1999)\nfilm i2\nFilm i3 (1999)\n",
    ],
    ids=ascii,
)
def test_forms_of_a_file_of_items(content):
    found = rows("recommend", "u1", "--include-rated", "--only", write("stock.csv", content))
    assert set(found.item_id) == {"i1", "i2", "i3"}


@pytest.mark.usefixtures("stored")
def test_a_file_that_names_no_item():
    assert "no known item" in refusal("recommend", "u1", "--only", write("stock.csv", "a\nb\n"))


@pytest.mark.parametrize(
    "where",
    [
        "genre = 'x'",
        "title like",
        "title",
        'title = "Up"',
        "true); drop table ratings; --",
        "count(*) > 1",
    ],
)
def test_a_bad_where(stored, where):
    before = stored.read_bytes()
    for command in "recommend u1", "similar i1":
        said = refusal(*command.split(), "--where", where)
        assert "--where" in said
        assert '"item_id", "title"' in said
    assert stored.read_bytes() == before


def test_into_replaces_only_its_own_tables(stored):
    for n in 3, 2:
        cli("recommend", "--all", "-n", n, "--into", "Top Picks")
    cli("similar", "--all", "--into", "main.also")
    expected = rows("recommend", "--all", "-n", 2)
    with duckdb.connect(stored) as connection:
        assert_same(expected, connection.execute('from "top picks"').df(), LISTS)
        assert len(connection.execute("from also").fetchall()) > 100
        connection.execute("create table mine as select 42; create view my_view as select 42")
    for name in "MINE", "my_view", "ratings", "items", "similar_items", "recsql_fit", "recsql_new":
        assert "is taken" in refusal("recommend", "u1", "--into", name)
    assert "nowhere" in refusal("recommend", "u1", "--into", "nowhere.lists")
    with duckdb.connect(stored) as connection:
        assert connection.execute("from mine").fetchall() == [(42,)]


def test_into_in_the_callers_transaction(loaded):
    loaded.connection.execute("begin")
    db = recsql.connect(loaded.connection)
    assert db.recommend("u1", n=2, into="lists").rows_written[0] == 2
    with pytest.raises(RecsqlError, match="--where"):
        db.recommend("u1", where="nothing = 1", into="lists")
    loaded.connection.execute("rollback")
    assert loaded.query("from duckdb_tables() where table_name = 'lists'").empty
