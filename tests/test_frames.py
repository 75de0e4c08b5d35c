"""Frames of other libraries load as a pandas DataFrame does."""

import subprocess
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pytest
from staged import read
from test_reading import THREE

import recsql

COLUMNS = dict(zip(["user", "item", "rating"], map(list, zip(*THREE, strict=True)), strict=True))


def elsewhere(columns):
    other = duckdb.connect()
    other.from_arrow(pa.table(columns)).create("ratings")
    return other.table("ratings")


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch, elsewhere])
def test_ratings_items_and_pairs(db, make):
    db.load(make(COLUMNS), items=make({"id": ["x", "y"], "title": ["Up", "Heat"]}))
    stored = db.query("select user_id, item_id, rating from ratings order by all")
    assert list(stored.itertuples(index=False, name=None)) == THREE
    pairs = make({"user": ["b", "a"], "item": ["Heat", "x"]})
    assert list(db.predict(pairs=pairs).item_id) == ["y", "x"]
    assert list(db.recommend(ratings=make({"title": ["Up"], "rating": [4]})).item_id) == ["y"]


def test_lazy_frames_streams_and_categories():
    assert read(pl.LazyFrame(COLUMNS).cast({"user": pl.Categorical})).ratings == THREE
    assert read(pa.table(COLUMNS).to_reader()).ratings == THREE


def test_a_relation_of_the_same_connection():
    own = duckdb.connect()
    own.execute("create temp table sold as select (2 ** 100)::hugeint + 1 as user, 'x' as item")
    with recsql.connect(own) as db:
        db.load(own.sql("select *, 4 as rating from sold"))
    assert own.sql("select user_id from ratings").fetchall() == [(str(2**100 + 1),)]


def test_polars_needs_no_pyarrow():
    program = (
        "import sys; sys.modules['pyarrow'] = None; import polars, recsql;"
        f"print(recsql.connect().load(polars.DataFrame({COLUMNS})).mean_rating[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2.5\n"
