"""Predictions and recommendations."""

import oracle
import pandas as pd
import pytest
from support import assert_same, cli, real, refusal, rows, sample, write

import recsql
from recsql import RecsqlError


def lists(recommendations):
    assert list(recommendations["rank"]) == list(recommendations.groupby("user_id").cumcount() + 1)
    return dict(recommendations.groupby("user_id").item_id.agg(list))


def test_top_n_of_every_movielens_user(movielens, movielens_ratings):
    expected = oracle.top_items(movielens_ratings, oracle.fit(movielens_ratings).items, 10)
    assert lists(movielens.recommend(all=True, model="regularized")) == expected


@pytest.mark.parametrize("n", [1, 5, 1000])
@pytest.mark.parametrize("model", ["mean", "plain", "regularized"])
def test_top_n_with_ties_high_scores_and_users_who_rated_everything(db, model, n):
    ratings = sample(12, 8, 0.6, mean=4.6)
    twins = [ratings.assign(item_id=start + ratings.item_id) for start in ("", "Z", "é", "10")]
    ratings = pd.concat(twins)
    everything = pd.DataFrame({"user_id": "all", "item_id": ratings.item_id.unique(), "rating": 3})
    ratings = pd.concat([ratings, everything], ignore_index=True)
    db.load(ratings)
    biases = {
        "mean": ratings.groupby("item_id").rating.mean() * 0,
        "plain": ratings.groupby("item_id").rating.mean(),
        "regularized": oracle.fit(ratings).items,
    }[model]
    best = db.recommend(all=True, n=n, model=model)
    assert lists(best) == oracle.top_items(ratings, biases, n)
    assert list(best.prediction) == list(best.score.clip(upper=5))
    assert model != "plain" or best.score.max() > 5


def test_min_ratings_and_the_order_of_users(loaded, ratings):
    counts = ratings.item_id.value_counts()
    popular = oracle.fit(ratings).items[counts[counts >= 14].index]
    best = loaded.recommend("u9", ["u2", "u9"], n=3, min_ratings=14, model="regularized")
    assert list(best.user_id.unique()) == ["u9", "u2"]
    assert lists(best)["u2"] == oracle.top_items(ratings, popular, 3)["u2"]
    with pytest.warns(UserWarning, match="no item passes"):
        assert loaded.recommend("u2", min_ratings=1000).empty
    assert loaded.recommend([]).empty


def test_a_prediction_and_its_parts(loaded, ratings):
    model = oracle.fit(ratings)
    row = loaded.predict("u1", "i2").iloc[0]
    parts = [model.mu, model.users["u1"], model.items["i2"]]
    assert [row.global_mean, row.user_bias, row.item_bias] == pytest.approx(parts)
    assert row.score == pytest.approx(sum(parts))
    assert loaded.predict("u1", "i2", model="mean").score[0] == pytest.approx(model.mu)


@pytest.mark.usefixtures("stored")
def test_pairs_keep_their_order_and_number():
    write("pairs.csv", "item,user\ni3,u2\nnope,u1\ni3,u2\n\nFilm i4 (1999),ghost\n")
    result = rows("predict", "--pairs", "pairs.csv")
    assert list(result.item_id) == ["i3", "nope", "i3", "i4"]
    assert list(result.known_user) == [True, True, True, False]
    assert list(result.known_item) == [True, False, True, True]
    assert list(rows("predict", "--pairs", write("bare.txt", "u2 i3\nu1 i1\n")).user_id) == [
        "u2",
        "u1",
    ]
    assert rows("predict", "--pairs", write("one.csv", "u2,i3")).known_item[0]
    assert "line 3" in refusal("predict", "--pairs", write("bad.csv", "user,item\nu1,i1\nu2,\n"))


@pytest.mark.usefixtures("stored")
def test_unknown_ids_are_flagged_with_close_ones():
    result = cli("predict", "U12", "Flim i3 (1999)")
    assert 'Unknown user "U12"' in result.err
    assert 'Close to it: "u12"' in result.err
    assert '"i3" (Film i3 (1999))' in result.err
    assert 'Unknown user "ghost"' in cli("recommend", "ghost").err


def test_titles_and_numbers_name_the_same_things(db):
    ratings = pd.DataFrame({"user": [196, 196, 7], "item": [1, 2, 3], "rating": [4, 2, 5]})
    titles = pd.DataFrame({"id": [1, 2, 3], "title": ["Heat (1995)", "Heat (1986)", "2"]})
    db.load(ratings, items=titles)
    for user in 196, "196", 196.0, " 196 ":
        assert list(db.predict(user, "heat (1995)").iloc[0][["item_id", "known_user"]]) == [
            "1",
            True,
        ]
    assert db.predict(7, 2).item_id[0] == "2", "an id goes before a title"
    with pytest.raises(RecsqlError, match="several items"):
        db.predict(7, "Heat")


def test_a_known_user_passed_in_as_new(movielens, movielens_ratings):
    theirs = movielens_ratings.query("user_id in ('1', '15', '547')")
    anew = theirs.assign(user_id="new" + theirs.user_id)
    expected = movielens.recommend("1", "15", "547", model="regularized")
    found = movielens.recommend(ratings=anew, model="regularized").assign(user_id=expected.user_id)
    assert_same(found, expected, ["user_id", "rank"], 1e-3)
    assert len(movielens.biases("users")) == 671


def test_a_new_user_by_hand(stored, ratings):
    before = stored.read_bytes()
    write("mine.csv", "title,rating\nFilm i1,1\nFilm i1,5\ni2,4\nnever heard of it,2\n")
    model = oracle.fit(ratings)
    bias = (11 - 3 * model.mu - model.items["i1"] - model.items["i2"]) / (3 + model.lambdas[0])
    assert rows("predict", "--ratings", "mine.csv", "i3").user_bias[0] == pytest.approx(bias)
    best = rows("recommend", "--ratings", "mine.csv", "-n", 100)
    assert set(best.item_id) == set(ratings.item_id) - {"i1", "i2"}
    assert stored.read_bytes() == before


@pytest.mark.parametrize(
    "edit",
    [
        "insert into ratings values ('u1', 'fresh', 0.5, null)",
        "update ratings set rating = 5.5 - rating where user_id = 'u1'",
        "delete from ratings where item_id = 'i2' and user_id > 'u2'",
        "update ratings set user_id = if(user_id = 'u1', 'u2', 'u1') where user_id in ('u1', 'u2')",
    ],
)
def test_edited_ratings_are_never_answered_from_the_old_fit(stored, edit):
    def edited():
        database = recsql.connect(stored)
        database.connection.execute(edit)
        model = oracle.fit(database.connection.execute("from ratings").df())
        return database, model.mu + model.users["u1"] + model.items["i2"]

    original = stored.read_bytes()
    database, expected = edited()
    with database:
        assert database.predict("u1", "i2").score[0] == pytest.approx(expected, abs=1e-10)

    stored.write_bytes(original)
    edited()[0].close()
    with (
        recsql.connect(stored, read_only=True) as reader,
        pytest.raises(RecsqlError, match="changed"),
    ):
        reader.predict("u1", "i2")
    assert rows("predict", "u1", "i2").score[0] == pytest.approx(expected, abs=1e-10)
    assert "fitting again" not in cli("predict", "u1", "i2").err


def test_a_pair_inserted_again_counts_once(loaded, ratings):
    user, item, old = ratings.iloc[0][:3]
    loaded.connection.execute("insert into ratings values (?, ?, 0.75, null)", [user, item])
    with pytest.warns(UserWarning, match="recsql_superseded"):
        found = loaded.biases("users").set_index("user_id").bias
    ratings.loc[0, "rating"] = 0.75
    assert dict(found) == pytest.approx(dict(oracle.fit(ratings).users))
    assert list(loaded.query("from recsql_superseded").rating) == [old]
    assert loaded.query("from recsql_status").is_current[0]


def test_item_files_of_the_real_sets(movielens, db):
    toy_story = movielens.query("from items where item_id = '1'").iloc[0]
    assert list(toy_story[:2]) == ["1", "Toy Story (1995)"]
    assert toy_story.genres.startswith("Adventure|")
    totals = db.load(real("movietweetings/ratings.dat"), items=real("movietweetings/movies.dat"))
    assert list(totals.iloc[0][:4]) == pytest.approx([100_000, 16_554, 10_506, 7.324820])
    assert db.predict(1, "Fantômas - À l'ombre de la guillotine").item_id[0] == "0002844"
    assert db.query("from items where genres like '%Crime%'").title.notna().all()


@pytest.mark.usefixtures("stored")
def test_items_alone_with_further_columns():
    write("items.csv", "name,year,code,sku\nOld,1990,1,i1\nNew,2001,012,i1\n")
    assert "lacks 24 rated items" in cli("load", "--items", "items.csv").err
    with recsql.connect("ratings.duckdb") as database:
        items = database.query("from items order by year")
    assert len(items) == 25
    assert dict(items.iloc[0]) == {"item_id": "i1", "title": "New", "year": 2001, "code": "012"}
