"""Files that could be read wrongly without a word: each gives the right rows, or asks."""

import gzip
import zipfile
from datetime import datetime
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from staged import read
from support import write
from test_reading import BODY, HEADER, THREE, text, timed, with_ratings, workbook

from recsql import RecsqlError

STARS = [1, 2, 3, 4, 5, 4, 3] * 60


def asks(words, content, **options):
    with pytest.raises(RecsqlError, match=f"(?s){words}") as raised:
        text(content, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("c;x;4\nd;x;2\n" + BODY, "line 1.*could be data"),
        ("Export\nc\tx\t4\n" + HEADER + BODY, "line 2.*could be data"),
        ("# c,x,4\n" + BODY, "line 1.*could be data"),
        (HEADER + BODY + "c,x\nd,y\n", "line 5.*ends too soon"),
        (HEADER + BODY + "Bob", "line 5.*ends too soon"),
        (HEADER + BODY + "17", "line 5.*ends too soon"),
        (HEADER + '"a","x",4\n"b","x"\n', "line 3.*ends too soon"),
        (HEADER + "a,x,4\n8:\nb,x,1\n", "line 3.*ends too soon"),
        ('user,item,rating,note\na,x,4,"so\nb,x,3,a, b\nc,x,1,7"\nd,x,2,\n', "line 2.*quote"),
        ('user,item,rating,note\na,x,4,"so\nb,x,3,7"\nd,x,2,"two\nlines"\n', "line 2.*quote"),
        ('"Export\nuser,item,rating\na,x,4\nb,x,3\nc,7",1\nd,x,1\ne,x,2\n', "line 1.*quote"),
        (HEADER + "a,x,80%\nb,x,0.9\n", "line 2.*unit"),
    ],
    ids=ascii,
)
def test_no_rating_is_dropped(content, words):
    asks(words, content)


def test_dropped_lines_are_shown():
    result = text("Survey wave 2\n" + HEADER + BODY + "Printed in March\n")
    assert result.ratings == THREE
    assert 'passed over: "Survey wave 2", "Printed in March"' in result.said


def test_prose_of_several_lines_is_no_row():
    content = (
        'user,item,rating,review\na,x,4,"Seen it\nonce, twice, 3, 4 times"\na,y,2.5,\nb,x,1,\n'
    )
    assert text(content).ratings == THREE
    asks("line 2.*quote", 'user, item, rating, review\na, x, 4, "so\nb, x, 3, 7"\nc, x, 1, ok\n')


def test_percentages_alone_are_ratings():
    assert text(HEADER + "a,x,80%\nb,x,60 %\n").ratings == [("a", "x", 80), ("b", "x", 60)]


@pytest.mark.parametrize("strays", [[45], [45, 46], [98, 99, 99], [-99, 99], [7, 7], [-50, -40]])
def test_all_values_are_judged_against_the_bulk(strays):
    content = with_ratings(STARS + strays)
    message = asks(r"line 42\d.*from 1 to 5.*--scale", content)
    assert all(f"--missing {it:.0f}" in message for it in strays)
    assert [row[2] for row in text(content, missing=strays).ratings].count(4) == 120
    assert len(text(content, scale=(-99, 99)).ratings) == len(STARS + strays)


@pytest.mark.parametrize("strays", [[9, 9], [11, 12], [-7, -8], [15, 35, 45]])
def test_strays_in_a_small_file(strays):
    asks(r"line 3\d.*from 1 to 5", with_ratings(STARS[:28] + strays))


def test_a_word_among_numbered_users_is_no_header():
    assert text("guest,x,4\n11,y,3\n11,x,1\n").ratings[-1] == ("guest", "x", 4)


@pytest.mark.parametrize(
    "values",
    [
        [*STARS, *[6, 7] * 20],
        list(range(101)),
        [10, 50, 100],
        [1, 10],
        [*[7, 8, 9, 10] * 10, 1],
        [-2, -1, 0, 1, 2],
        np.random.default_rng(0).uniform(-10, 10, 3000).tolist(),
        np.random.default_rng(0).normal(0, 1, 3000).tolist(),
    ],
    ids=len,
)
def test_honest_scales_load(values):
    assert sorted(row[2] for row in text(with_ratings(values)).ratings) == sorted(values)


@pytest.mark.parametrize(
    "content",
    ["0,11,71,4\n1,11,31,5\n2,12,71,2\n", "11,4,71\n11,5,31\n12,2,71\n", "7,318,2071\n7,12,4410\n"],
)
def test_ids_are_no_ratings(content):
    asks("--rating", content)


def survey(users):
    rng = np.random.default_rng(users)
    cells = rng.integers(1, 6, (users, 6)).astype(float)
    cells[rng.random(cells.shape) < 0.2] = np.nan
    wide = pd.DataFrame(cells, [f"p{at}" for at in range(users)], [*"uvwxyz"]).rename_axis("Name")
    return wide, sorted((*pair, rating) for pair, rating in wide.stack().dropna().items())


@pytest.mark.parametrize("users", [8, 300])
@pytest.mark.parametrize(
    "statistics", [["mean"], ["sum"], ["count"], ["std"], ["sum", "count", "mean"]], ids="-".join
)
def test_summaries_under_any_name(users, statistics):
    wide, expected = survey(users)
    beside = {f"Spalte {at}": wide.agg(it, axis=1).round(2) for at, it in enumerate(statistics)}
    below = {f"Zeile {at}": wide.agg(it).round(2) for at, it in enumerate(statistics)}
    rows = pd.DataFrame(below).T
    for parts in [wide, rows], [rows, wide], [wide.assign(**beside)], [wide.assign(**beside), rows]:
        matrix = pd.concat(parts).rename_axis("Name")
        result = text(matrix.to_csv())
        assert result.ratings == read(matrix).ratings == expected
        assert "Zeile 0" in result.said or "Spalte 0" in result.said


def test_a_stale_summary_is_known_by_its_name():
    assert text("name,x,y,Average score\na,4,2.5,3\nb,1,,2\n").ratings == THREE


def test_a_plain_matrix_loses_nothing():
    for users in range(3, 40):
        wide, expected = survey(users)
        assert text(wide.to_csv()).ratings == expected


@pytest.mark.parametrize(("place", "start"), [(0, 1), (0, 101), (1, 0), (7, 1)])
def test_row_numbers_under_any_name(place, start):
    wide, expected = survey(8)
    wide = wide.reset_index()
    wide.insert(place, "Lfd", range(start, start + 8))
    assert text(wide.to_csv(index=False)).ratings == expected


@pytest.mark.parametrize("nobody", ["NA", "NULL", "\\N", "nan"])
@pytest.mark.parametrize("named", ["a", '"a"'])
def test_an_unquoted_absent_id_is_nobody(nobody, named):
    content = f"{HEADER}{named},x,4\n{nobody},x,1\na,y,2.5\nb,{nobody},2\nb,x,1\n"
    asks("line 3.*--missing", content)
    result = text(content, missing=[nobody])
    assert result.ratings == THREE
    assert "2 left out" in result.said


def test_a_quoted_id_beside_an_absent_one():
    content = HEADER + '"NA",x,4\nNA,x,1\n'
    asks("line 3", content)
    assert text(content, missing=["NA"]).ratings == [("NA", "x", 4)]
    matrix = 'name,x,y\n"NA",4,NA\nNA,1,2\n'
    assert text(matrix, missing=["NA"], wide=True).ratings == [("NA", "x", 4)]


def test_missing_applies_to_ids():
    assert text(HEADER + BODY + ",x,3\nguest,y,2\n", missing=["", "guest"]).ratings == THREE
    frame = pd.DataFrame([*THREE, (None, "x", 3)], columns=["user", "item", "rating"])
    assert read(frame, missing=[""]).ratings == THREE
    assert text(HEADER + "99,x,4\n1,x,99\n", missing=[99]).ratings == [("99", "x", 4)]


@pytest.mark.parametrize(
    ("columns", "newer", "older"),
    [
        ("InvoiceDate", "2026-01-02", "2026-01-01"),
        ("wann", "14.02.2026", "20.01.2026"),
        ("order_date", "46101", "46100"),
        ("event_time", "1774016130", "1674016130"),
        ("Time,Date", "6:00 PM,2026-01-01", "9:00 AM,2026-01-01"),
        ("Tag,Uhrzeit", "14.02.2026,18:00", "14.02.2026,9:00"),
        ("time,day", "09:00,2026-01-02", "18:00,2026-01-01"),
        ("release_date,watched", "1999-01-01,2026-01-02", "1999-01-01,2026-01-01"),
    ],
)
def test_the_newer_rating_wins(columns, newer, older):
    content = f"user,item,rating,{columns}\na,x,5,{newer}\na,x,1,{older}\n"
    assert text(content).ratings == [("a", "x", 5)]


def test_short_years():
    asks("--time-format", timed("26/03/14", "25/12/20"))
    assert text(timed("26/03/14", "25/12/20"), time_format="%y/%m/%d").ratings == [("a", "x", 1)]
    for pattern in "{}-03-26", "26-03-{}":
        dates = timed(*(pattern.format(f"{day:02}") for day in range(1, 16)))
        assert text(dates, scale=(1, 15)).times == [datetime(2026, 3, 15)]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Тихая гавань", "cp1251"),
        ("Żółta łódź", "cp1250"),
        ("髙い港です①", "cp932"),
        ("安静的港口", "gbk"),
        ("조용한 항구", "cp949"),
        ("Ήσυχο λιμάνι", "cp1253"),
    ],
)
def test_legacy_encodings(title, encoding):
    assert text(f"{HEADER}a,{title},4\n".encode(encoding)).ratings == [("a", title, 4)]


def test_an_encoding_by_name():
    content = HEADER + "a,Café,4\n"
    for encoding in "mac-roman", "utf-16-le":
        assert text(content.encode(encoding), encoding=encoding).ratings == [("a", "Café", 4)]
    asks("not all in ascii.*--encoding", content.encode("cp1252"), encoding="ascii")
    asks("not all in UTF-8", (HEADER + "a,Тихая гавань,4\n").encode() + b"b,\xe9,3\n")


def test_a_folder_of_parts():
    Path("out").mkdir()
    write("out/part-0.csv", HEADER + "a,x,4\n")
    write("out/part-1.csv", HEADER)
    write("out/part-2.csv.gz", gzip.compress(b"item,user,rating\ny,a,2.5\nx,b,1\n"))
    write("out/.part-0.csv.crc", b"\0\1")
    assert read("out").ratings == THREE
    write("out/part-3.csv", HEADER + "c,x,3\nc,y,oops\n")
    with pytest.raises(RecsqlError, match=r"part-3\.csv, line 3"):
        read("out")
    write("out/movies.csv", "movieId,title,genres\n1,Up,Drama\n")
    with pytest.raises(RecsqlError, match=r'different columns.*"movies.csv" and "part-0.csv"'):
        read("out")


def test_a_partitioned_folder():
    frame = pd.DataFrame(THREE, columns=["user", "item", "rating"])
    duckdb.from_df(frame).write_parquet("out", partition_by=["user"])
    assert read("out").ratings == THREE


def test_zip_archives():
    with zipfile.ZipFile("in.zip", "w") as archive:
        for name in "data/in.csv", "data/README.txt", "__MACOSX/data/._in.csv":
            archive.writestr(name, HEADER + BODY)
    assert read("in.zip").ratings == THREE
    with zipfile.ZipFile("in.zip", "a") as archive:
        archive.writestr("movies.csv", "")
    with pytest.raises(RecsqlError, match=r"movies\.csv.*Unpack"):
        read("in.zip")


@pytest.mark.parametrize("content", ["who,what\n1,x\n1,y\n", "user,item,price\na,1,4\na,2,3\n"])
def test_no_advice_to_read_a_matrix_where_there_is_none(content):
    assert "--wide" not in asks("--implicit", content)


def test_formatting_and_other_sheets_do_not_count():
    book = workbook(One=[["user", "item", "rating"], *THREE], Two=[])
    book["One"]["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    book["Two"]["XFD1048576"] = "stray"
    book.save("book.xlsx")
    assert read("book.xlsx").ratings == THREE


@pytest.mark.parametrize(
    ("cell", "words"), [("=1+2", "no stored value"), ("#DIV/0!", "#DIV/0!"), ("#N/A", "#N/A")]
)
def test_cells_without_a_value_are_not_unrated(cell, words):
    workbook(
        Long=[["user", "item", "rating"], *THREE, ["b", "y", cell]],
        Ids=[["user", "item", "rating"], *THREE, [cell, "y", 3]],
        Wide=[["name", "x", "y"], ["a", 4, 2.5], ["b", 1, cell]],
        Column=[["name", "x", "y", "z"], ["a", 4, 2.5, cell], ["b", 1, None, cell]],
    ).save("book.xlsx")
    for sheet in range(1, 5):
        with pytest.raises(RecsqlError, match=words):
            read("book.xlsx", sheet=sheet)
        if cell.startswith("#"):
            assert read("book.xlsx", sheet=sheet, missing=[cell]).ratings == THREE


@pytest.mark.parametrize(
    ("content", "words", "ratings"),
    [
        ("name,x,y,z\na,1,2,3\nb,2,3,5\nc,3,1,4\n", '"z" equals.*--ignore 4', 9),
        ("name,x,y,z\na,1,2,3\nb,2,3,1\nc,3,5,4\n", "line 4 equals.*Remove the row", 9),
    ],
)
def test_a_summary_that_may_be_chance_is_asked_about(content, words, ratings):
    with pytest.raises(RecsqlError, match=f"(?s){words}"):
        read(write("in.csv", content))
    assert len(read("in.csv", scale=(1, 5)).ratings) == ratings
