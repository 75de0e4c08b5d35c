"""One person's export from another site, and the catalogue in which its items are found."""

import duckdb
import pandas as pd
import pytest
from support import ROOT, cli, refusal, rows, write

OWN = ROOT / "tests" / "inputs" / "own"
EVERY_ITEM = set("1234567")


@pytest.fixture
def films():
    cli("load", OWN / "ratings.csv", "--items", OWN / "items.csv")


def rated(source, *options):
    """The items that are known as rated, since the list leaves them out."""
    listed = rows("recommend", "--ratings", source, "--model", "popular", *options)
    return EVERY_ITEM - set(listed.item_id)


def test_a_film_diary(films):
    assert rated(OWN / "film-diary.csv") == set("1234")
    said = cli("recommend", "--ratings", OWN / "film-diary.csv").err
    assert "Found 4 items, 1 unknown" in said
    assert "Copper Rain" in said


def test_a_film_site_with_another_scale(films):
    export = OWN / "film-site.csv"
    assert "--scale 1 10" in refusal("recommend", "--ratings", export)
    assert rated(export, "--scale", 1, 10) == set("12347")
    stored = pd.read_csv(OWN / "ratings.csv").rating
    low, high = stored.min(), stored.max()
    theirs = {1: 9, 2: 6, 3: 4, 4: 10, 7: 7}
    lines = (f"{item},{low + (it - 1) * (high - low) / 9}\n" for item, it in theirs.items())
    by_hand = rows("predict", "--ratings", write("mine.csv", "item,rating\n" + "".join(lines)), 5)
    scaled = rows("predict", "--ratings", export, "--scale", 1, 10, 5)
    assert scaled.user_bias[0] == pytest.approx(by_hand.user_bias[0])


def test_a_book_shelf(films):
    assert "--missing 0" in refusal("recommend", "--ratings", OWN / "book-shelf.csv")
    assert rated(OWN / "book-shelf.csv", "--missing", 0) == set("35")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Book Id,Title,My Rating\n1,Low Tide Hotel,3\n2,Glass Harvest,4\n", "35"),
        ("movieId,title,rating\n7,Paper Moons,3\n3,Low Tide Hotel,4\n", "37"),
        ("movieId,title,rating\n7,Papiermonde,3\n3,Hotel Ebbe,4\n", "37"),
        ("Name,Rating\n4,3\nNine Ferries,3\nGlass Harvest,4\n", "45"),
        ("Name,Rating\n1,3\nNine Ferries,3\nGlass Harvest,4\n", "45"),
        ("Name,Year,Rating\nPaper Moons,1972,3\nNine Ferries,1950,3\n", "7"),
        ("Const,Title Type,Original Title,Your Rating\ntt1,movie,NINE FERRIES!,4\n", "4"),
        ("Name,Item,Rating\nann,3,4\nann,5,2\n", "35"),
        ("the tin orchard,4\n5,2\n", "25"),
    ],
)
def test_items_are_found_by_what_matches(films, content, expected):
    assert rated(write("mine.csv", content)) == set(expected)


@pytest.mark.parametrize(
    "content",
    ["title\nNine Ferries\nLow Tide Hotel\n", "Nine Ferries\n3\n", "sku,qty\n3,400\n4,1\n"],
)
def test_one_persons_purchases(content):
    cli("load", OWN / "ratings.csv", "--items", OWN / "items.csv", "--implicit")
    assert rated(write("mine.csv", content), "--implicit") == set("34")


def test_ambiguous_titles_do_not_stop_the_rest(films):
    write("mine.csv", "title,rating\nPaper Moons,4\nNine Ferries,5\n")
    assert rated("mine.csv") == {"4"}
    said = cli("recommend", "--ratings", "mine.csv").err
    assert "Found 1 item, 1 ambiguous" in said
    assert "Paper Moons (1971)" in said


def test_an_export_of_which_nothing_is_known(films):
    write("mine.csv", "Book Id,Title,My Rating\n1,Emma,3\n88,Ulysses,4\n")
    assert "none of its items" in refusal("recommend", "--ratings", "mine.csv")


def test_titles_in_predict_and_in_the_shell(films):
    assert rows("predict", "p1", "The Tin Orchard").item_id[0] == "2"
    with duckdb.connect("ratings.duckdb") as shell:
        assert shell.sql("from predict('p1', 'the tin orchard (2021)')").df().item_id[0] == "2"


def test_a_catalogue_with_a_column_of_years(db):
    items = pd.DataFrame({"id": [1, 7], "title": "Paper Moons", "Year": [2019, 1971]})
    with pytest.warns(UserWarning, match="lacks"):
        db.load(OWN / "ratings.csv", items=items)
    assert db.predict("p1", "Paper Moons (1971)").item_id[0] == "7"


def test_the_items_columns_by_option():
    write("in.csv", "user,item,rating\na,k1,4\nb,k2,2\n")
    write("items.csv", "name,ref,Bezeichnung\nn1,k1,Tasse\nn2,k2,Café\n".encode("mac-roman"))
    for key, title in ("ref", "bezeichnung"), (2, 3):
        options = ["--items-id", key, "--items-title", title, "--encoding", "mac-roman"]
        cli("load", "in.csv", "--replace", "--items", "items.csv", *options, "--header")
        with duckdb.connect("ratings.duckdb") as stored:
            listed = stored.sql("from items order by all").fetchall()
        assert listed == [("k1", "Tasse", "n1"), ("k2", "Café", "n2")]
    assert "--items-id" in refusal("load", "--items", "items.csv", "--items-id", "sku")


def test_items_from_a_table(films):
    with duckdb.connect("ratings.duckdb") as own:
        own.execute("create view shop as select range as id, 'No. ' || range as name from range(8)")
    cli("load", "--items", "shop")
    assert rows("predict", "p1", "no. 3").item_id[0] == "3"
    assert "There is no file shop.csv" in refusal("load", "--items", "shop.csv")
