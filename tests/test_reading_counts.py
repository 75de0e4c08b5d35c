"""Purchases and plays, as far as the staged rows."""

from datetime import datetime

import pandas as pd
import pytest
from staged import read
from support import real, write
from test_reading import BODY, HEADER, text, with_ratings

from recsql import RecsqlError

PAIRS = [("u1", "i1", 2), ("u1", "i2", 1), ("u2", "i1", 1)]
ROWS = "u1,i1\nu1,i2\nu2,i1\nu1,i1\n"


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "user,item\n" + ROWS,
        "Orders\n\ncustomer_id,sku\n" + ROWS + "customer_id,sku\n,\n\n4 rows\n",
        "user,item,when\n" + ROWS.replace("\n", ",2026-01-05 10:00\n"),
        ROWS.replace("\n", ",1774016130\n").replace(",", "\t"),
        ",user,item\n0,u1,i1\n1,u1,i2\n2,u2,i1\n3,u1,i1\n",
    ],
    ids=ascii,
)
def test_users_and_items_alone_are_implicit(content):
    result = text(content)
    assert result.ratings == text(content, implicit=True).ratings == PAIRS
    assert "the data is implicit" in result.said


def test_a_frame_of_pairs():
    frame = pd.DataFrame([row.split(",") for row in ROWS.split()], columns=["user", "item"])
    assert read(frame.set_axis([7, 3, 9, 1])).ratings == PAIRS
    with pytest.raises(RecsqlError, match=r"row 3.*no item"):
        read(frame.assign(item=["i1", "i2", None, "i1"]))


@pytest.mark.parametrize("name", ["weight", "Quantity", "plays", "play_count", "count", "rating"])
def test_counts_add_up_and_returns_count_against(name):
    rows = "u1,i1,9,500,2026-01-09\nu1,i2,9,1,2026-01-02\nu2,i1,9,1,2026-01-03\n"
    result = text(f"user,item,price,{name},date\n{rows}u1,i1,9,-498,2026-01-04\n", implicit=True)
    assert (result.ratings, result.times[0]) == (PAIRS, datetime(2026, 1, 9))


def test_a_matrix_of_counts():
    content = "customer,i1,i2,i3\nu1,2,1,0\nu2,1,0,\nu3,0,0,4000\n"
    assert text(content, implicit=True).ratings == [*PAIRS, ("u3", "i3", 4000)]
    numbered = "Kunde,i1,i2\n501,2,900\n502,1,0\n"
    expected = [("501", "i1", 2), ("501", "i2", 900), ("502", "i1", 1)]
    assert text(numbered, implicit=True, wide=True).ratings == expected


@pytest.mark.parametrize(
    "values", [[12, 410, 160_000], [1] * 30 + [2, 2, 3, 5, 8, 13, 40], [0.5, 1.5, 2.5, 14.9, 273.1]]
)
def test_counts_are_no_ratings(values):
    with pytest.raises(RecsqlError, match=r"(?s)(?=.*--implicit)(?=.*--scale)"):
        text(with_ratings(values))
    for options in {"implicit": True}, {"scale": (0, 1e6)}:
        assert sorted(row[2] for row in text(with_ratings(values), **options).ratings) == values


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("user,item\n" + ROWS + "u3,\n", {}, "line 6.*no item"),
        ("user,item\n" + ROWS + ",i3\n", {}, "line 6.*no user"),
        ("user,item\n" + ROWS + "u3\n", {}, "line 6.*ends too soon"),
        ("user,item,qty\na,x,1\nb,x,many\n", {"implicit": True}, "line 3.*not a number"),
        ("user,item,price\na,x,4\n", {}, "--rating.*--implicit"),
        ("kunde,artikel\n" + ROWS, {}, "--user"),
        ("kunde,artikel\nanna,tasse\nbernd,lampe\n", {}, "--no-header"),
        ("u,i\n11,25\n11,31\n12,25\n", {}, "--user"),
        ("Up,4\nHeat,5\n", {}, "looks like ratings"),
    ],
)
def test_refusals(content, options, words):
    with pytest.raises(RecsqlError, match=f"(?s){words}"):
        text(content, **options)


def test_ratings_and_pairs_do_not_mix():
    sources = write("stars.csv", HEADER + BODY), write("pairs.csv", ROWS)
    for order in sources, sources[::-1]:
        with pytest.raises(RecsqlError, match=r"stars\.csv has ratings, and pairs\.csv only"):
            read(*order)


def test_pairs_are_not_added_to_ratings(loaded):
    with pytest.raises(RecsqlError, match="no column is known as the rating"):
        loaded.load(write("pairs.csv", "user,item\n" + ROWS), append=True)


def test_lastfm(db):
    plays, artists = real("lastfm/user_artists.dat"), real("lastfm/artists.dat")
    totals = db.load(plays, implicit=True, items=artists).iloc[0]
    assert (totals.ratings, totals.users, totals["items"]) == (92_834, 1_892, 17_632)
    assert totals.mean_rating == pytest.approx(pd.read_csv(plays, sep="\t").weight.mean())
    names = dict(
        line.split("\t")[:2] for line in artists.read_text("utf-8").strip().split("\n")[1:]
    )
    stored = db.query("select item_id, title from items").set_index("item_id").title
    assert stored.to_dict() == {key: name.strip() for key, name in names.items()}
