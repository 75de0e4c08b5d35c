"""Any set of ratings, written in any supported form, loads back the same."""

import csv
import gzip
import io
import json

import duckdb
import openpyxl
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from staged import read
from support import write

HEADER = ["user", "item", "rating"]
LETTERS = "abXY019 ,;|:'\"\\#-_.{}$%()[]é€ß"


def rating_sets(letters=LETTERS + "美\t\n😀"):
    ids = st.text(letters, min_size=1, max_size=6).map(str.strip).filter(bool)
    ratings = st.integers(4, 20).map(lambda quarters: quarters / 4)
    pairs = st.dictionaries(st.tuples(ids, ids), ratings, min_size=1, max_size=8)
    return pairs.map(lambda rated: sorted((*pair, rating) for pair, rating in rated.items()))


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
    }
)


@settings(max_examples=80)
@given(rating_sets(), dialects, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_long_text(ratings, dialect, encoding, packed):
    content = delimited([HEADER, *ratings], **dialect).encode(encoding)
    assert read(write("in", gzip.compress(content) if packed else content)).ratings == ratings


@settings(max_examples=30)
@given(rating_sets(LETTERS), dialects)
def test_windows_text(ratings, dialect):
    content = delimited([HEADER, *ratings], **dialect).encode("cp1252")
    assume(content.isascii() or "\ufffd" in content.decode(errors="replace"))
    assert read(write("in", content), encoding="cp1252").ratings == ratings


@settings(max_examples=30)
@given(rating_sets(), dialects)
def test_matrix(ratings, dialect):
    wide = pd.DataFrame(ratings, columns=HEADER).pivot(
        index="user", columns="item", values="rating"
    )
    rows = [["user", *wide.columns], *wide.astype(object).fillna("").itertuples()]
    assert read(write("in", delimited(rows, **dialect)), wide=True).ratings == ratings


@settings(max_examples=40)
@given(rating_sets(), st.sampled_from(["json", "lines", "parquet", "workbook", "frame"]))
def test_typed_forms(ratings, form):
    source = frame = pd.DataFrame(ratings, columns=HEADER)
    records = frame.to_dict("records")
    if form == "json":
        source = write("in", json.dumps(records, indent=1, ensure_ascii=False))
    elif form == "lines":
        source = write("in", "\n".join(map(json.dumps, records)))
    elif form == "parquet":
        duckdb.from_df(frame).write_parquet(source := "in")
    elif form == "workbook":
        book = openpyxl.Workbook()
        for row in HEADER, *ratings:
            book.active.append(row)
        book.save(source := "in")
    assert read(source).ratings == ratings
