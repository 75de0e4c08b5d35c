"""Files as people really save them."""

import gzip
import json
import zipfile
from datetime import datetime
from pathlib import Path

import duckdb
import openpyxl
import pytest
from staged import read
from support import ROOT, cli, process, write

from recsql import RecsqlError

INPUTS = ROOT / "tests" / "inputs"
CASES = [json.loads(line) for line in (INPUTS / "expected.jsonl").read_text().splitlines()]
THREE = [("a", "x", 4.0), ("a", "y", 2.5), ("b", "x", 1.0)]
HEADER = "user,item,rating\n"
BODY = "a,x,4\na,y,2.5\nb,x,1\n"


def text(content, **options):
    return read(write("in.csv", content), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([case["file"], *case["args"]]))
def test_examples(case):
    command = ["load", INPUTS / case["file"], *case["args"]]
    result = cli(*command, "--format", "json", code=None)
    if "refuse" in case or (result.code and "or_refuse" in case):
        assert (result.code, result.out) == (1, "")
        expected = case.get("refuse") or case["or_refuse"]
        assert [words for words in expected if words not in result.err] == []
        assert not Path("ratings.duckdb").exists()
        return
    assert result.code == 0, result.err
    (totals,) = json.loads(result.out)
    for name in "ratings", "users", "items", "mean_rating":
        assert totals[name] == pytest.approx(case[name], abs=1e-6)
    with duckdb.connect("ratings.duckdb") as stored:
        pairs = stored.sql("select user_id, item_id from ratings").fetchall()
    assert {name for pair in pairs for name in pair} >= set(case.get("ids_include", []))


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        BODY.rstrip(),
        (HEADER + BODY).replace("\n", "\r"),
        HEADER.replace("\n", "\r\n") + BODY,
        (HEADER + BODY).replace(",", "|"),
        (HEADER + BODY).replace(",", " , "),
        (HEADER + BODY).replace(",", "\xa0,"),
        (HEADER + BODY).replace("\n", ",\n"),
        HEADER + BODY.replace("\n", ",\n"),
        " user   item  rating\n a      x     4\n a\t y   2.5\n b x 1  \n",
        'user,  item,  rating\n"a",  "x",  "4"\n"a" ,  "y" ,  2.5\nb,x,1\n',
        '"user" "item" "rating"\n"1" "a" "x" 4\n"2" "a" "y" 2.5\n"3" "b" "x" 1\n',
        "| user | item | rating |\n|---|---|---|\n| a | x | 4 |\n| a | y | 2.5 |\n| b | x | 1 |\n",
        "sep=;\nuser;item;rating\na;x;4\na;y;2,5\nb;x;1\n",
        "Survey, spring\nExported:,2026-01-05\n\n" + HEADER + BODY + "\n3 rows\n",
        "# user,item,rating\n" + BODY + "# the end, at last, of it, all\n",
        HEADER + "a,x,4\n" + HEADER + "a,y,2.5\n\ufeff" + HEADER + "b,x,1\nTotal,,7.5\n",
        HEADER + "a,x,4 Stars\na,y,2.5/5\nb,x,1 - Awful\nb,y,NaN\nb,z,\n",
        "Book-Rating;ISBN;User-ID;user name\n4;x;a;A\n2.5;y;a;A\n1;x;b;B\n",
        'user,item,rating,review\na,x,4,"so, so\n\ngood"\na,y,2.5\nb,x,1,"said ""no"""\n',
        'user,item,rating,review\na,x,4,"the \\"best\\", really"\na,y,2.5,"\\\\"\nb,x,1,\n',
        'user\titem\trating\treview\na\tx\t4\t"Great" film\na\ty\t2.5\t"open\nb\tx\t1\tok\n',
        'user\titem\trating\treview\na\tx\t4\t"so\na\ty\t2.5\tok\nb\tx\t1\t12"\n',
        'user,item,rating,review\na,x,4,"a 12\\" disc"\na,y,2.5,ok\nb,x,1,\n',
        "name,x,y,Average,Comments\na,4,2.5,3.25,fine\nb,1,,1,\nAverage,2.5,2.5,,\n",
        HEADER + "a,x,４\na,y,２．５\nb,x,1\n",
        ",Films,,\nname,x,y,z\na,4,2.5,\nb,1,,\n",
        "Who,Films,,\nname,x,y,z\na,4,2.5,\nb,1,,\n",
        "name,x,y\na,4,2.5\nname,x,y\nb,1\n",
        '"","Name","x","y"\n"1","a",4,2.5\n"2","b",1,NA\n"3","c",NA,NA\n',
        "x\ty\na\t4\t2.5\nb\t1\tNA\n",
        '[{"user": "a", "item": "x", "rating": 4}, {"item": "y", "user": "a", "rating": "2.5"},\n'
        '{"user": "b", "item": "x", "rating": 1}, {"user": "b", "item": "y", "rating": null}]',
        '\ufeff{"count": 2, "rows": [{"user": "a", "x": 4, "y": 2.5}, {"user": "b", "x": 1}]}',
        gzip.compress((HEADER + BODY).encode(), mtime=0),
        (HEADER + BODY).encode("utf-16"),
    ],
    ids=lambda content: ascii(content[:45]),
)
def test_forms_of_the_same_ratings(content):
    assert text(content).ratings == THREE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("userId,1,2\n7,4,\n8,,3\n", [("7", "1", 4), ("8", "2", 3)]),
        (",101,102\n7,4,\n8,,3\n", [("7", "101", 4), ("8", "102", 3)]),
        ("a,4,,,,\nb,,,,,3\n", [("a", "1", 4), ("b", "5", 3)]),
        ("4,,,,\n,,,,3\n", [("1", "1", 4), ("2", "5", 3)]),
        ("name,x,y,x\na,1,2,5\nb,3,,\n", [("a", "x", 5), ("a", "y", 2), ("b", "x", 3)]),
        ('{"user": 196.0, "item": "1.0", "rating": 4.0}', [("196", "1.0", 4)]),
        (HEADER + '"NA","null",4\n#1,007,3\n', [("#1", "007", 3), ("NA", "null", 4)]),
        (HEADER + '"a\r\nb",  "x",4\r\n', [("a\nb", "x", 4)]),
        (HEADER + 'a,"12"" \\ x",4\nb,7" y,3\n', [("a", '12" \\ x', 4), ("b", '7" y', 3)]),
        ('1::"Up" (2009)::4\n2::a: b::3\n', [("1", '"Up" (2009)', 4), ("2", "a: b", 3)]),
    ],
)
def test_ids(content, expected):
    assert text(content).ratings == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (HEADER, "no rows"),
        (HEADER + "a,x,NA\n", "no ratings"),
        (HEADER + "a,x,4\n\n\nb,x,inf\n", "line 5.*infinite"),
        (HEADER + 'a,"x\ny",4\nb,,3\n', "line 4.*no item"),
        (HEADER + "a,x,4\nb,x,4,5\n", "line 3.*more cells"),
        (HEADER + "a,x,4,5\nb,x,3,5\n", "line 2.*more cells"),
        (HEADER + BODY + "c;x;4\n", "line 5.*one cell"),
        (HEADER + 'a,x,4\nb,"x,4\nc,x,1\n', "line 3.*quote"),
        (HEADER + 'a,x,4\nb,"x,4\nc,7",1\n', "line 3.*quote"),
        (HEADER + 'a,x,4\nb,x,"1,000"\n', "1,000"),
        (HEADER + "a,x,4/5\nb,x,8/10\n", "8/10"),
        (HEADER + "a,x,4\nb,x,4-May\n", "4-May"),
        ("1,2,3\n1,3,4\n2,2,5\n", "--user.*--wide"),
        ("a,4,3\nb,5,1\n", "--user.*--wide"),
        ("u,i,r\n1,1,4\n1,2,3\n2,1,5\n2,2,2\n", "--user.*--wide"),
        ("user,item,rating,rating\na,x,4,2\n", "could each be the rating"),
        ("who,what,score\na,1,4\nb,2,3\n", "--user and --item"),
        ("user,item,price\na,x,4\n", "--rating"),
        ("1,100,881250949,4\n1,101,881250950,3\n", "column 4 looks like ratings.*--rating"),
        (HEADER + "a,x,881250949\na,y,881250950\n", "look like times"),
        ("name,x,,y\na,4,2,1\nb,1,3,\n", "no heading"),
        ("name,Age,x,y\na,18,10,2\nb,21,7,10\n", "--ignore Age"),
        ("name,Age,x,y\na,8,10,2\nb,31,7,10\nc,45,1,1\nd,60,2,2\n", "--ignore Age"),
        ("name,x,y,z\na,99,5,2\nb,4,1,\n", "--missing 99"),
        ("name,x,y\na,4,2\n,1,\n", 'line 3, column "x".*no user'),
        ('{"a": {"x": 4}, "b": {"x": 1}}', "no list of records"),
        ('{"user": "a", "item": "x", "rating": 4}\n{"user": ', "not valid JSON"),
        ('{"user": "a"}\n\n\n{"user": "b"}\n{"user": c}\n', "not valid JSON.* in record 3:"),
        ('[{"user": "a"},\n{"user": b}]', "not valid JSON.* in record 2:"),
        ('# export\n{"user": "a", "item": "x", "rating": 4}\n', "starts with a comment"),
        ('// export\n[{"user": "a", "item": "x", "rating": 4}]', "starts with a comment"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"PAR1\x15\0broken", "damaged"),
        (gzip.compress(BODY.encode(), mtime=0)[:-6], "damaged"),
        (b"PK\x03\x04broken", "no workbook"),
        (HEADER + "a" * 4_000_000, "limit"),
        ("x," * 20_001, "limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals(content, words):
    with pytest.raises(RecsqlError, match=f"(?s){words}"):
        text(content)


def test_words_in_the_first_row_of_a_bare_matrix_are_no_header():
    content = "a,unseen,unseen,unseen,4\nb,1,2,3,unseen\n"
    assert text(content, missing=["unseen"]).ratings[0] == ("a", "4", 4)


def test_a_repeating_column_is_not_taken_for_the_users():
    content = "Sex,x,y\nf,4,2\nf,1,\n"
    with pytest.raises(RecsqlError, match="--ignore"):
        text(content, wide=True)
    assert len(text(content, ignore=["Sex"]).ratings) == 3


def with_ratings(values):
    return HEADER + "".join(f"u{at},x,{value}\n" for at, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "code"),
    [([1, 3, 5, 99], 99), ([-1, 1, 7, 10], -1), ([0, 0, 0, 1, 3, 4], 0), ([1, 2, 3, 5, 45], 45)],
)
def test_codes_are_asked_about(values, code):
    with pytest.raises(RecsqlError, match=f"--missing {code} .*--scale"):
        text(with_ratings(values))
    assert len(text(with_ratings(values), missing=[code]).ratings) == len(values) - values.count(
        code
    )
    assert len(text(with_ratings(values), scale=(-1, 99)).ratings) == len(values)


@pytest.mark.parametrize(
    "values",
    [[0, 0, 1, 2], [0, 1, 7, 7, 10], [-1, -1, 1], [-1, 0, 0, 1], [0, 40, 70, 99], [0, 0, 1]],
)
def test_scales_that_load_unasked(values):
    assert [row[2] for row in text(with_ratings(values)).ratings] == values


def test_a_rating_outside_the_scale():
    with pytest.raises(RecsqlError, match='line 3: the rating "6" is outside'):
        text(with_ratings([5, 6]), scale=(1, 5))


PLAIN = "".join(f"{at // 50},{at % 50},{at % 5 + 1}\n" for at in range(300_000))


@pytest.mark.parametrize(
    ("last", "encoding", "expected"),
    [
        ("x,1,3.5", "ascii", ("x", "1", 3.5)),
        ("x,007,3", "ascii", ("x", "007", 3)),
        ('x,"a, ""b""",3', "ascii", ("x", 'a, "b"', 3)),
        ('x,"a \\"b\\"",3', "ascii", ("x", 'a "b"', 3)),
        ("x , a,3", "ascii", ("x", "a", 3)),
        ("x,Café,3", "utf-8", ("x", "Café", 3)),
        ("x,Café €,3", "cp1252", ("x", "Café €", 3)),
    ],
)
def test_the_first_of_a_kind_comes_late(last, encoding, expected):
    ratings = text((HEADER + PLAIN + last).encode(encoding)).ratings
    assert (len(ratings), ratings[-1]) == (300_001, expected)


def test_a_late_error_names_its_line():
    with pytest.raises(RecsqlError, match="line 300002"):
        text(HEADER + PLAIN + "x,y,oops\n")


def test_every_row_is_accounted_for():
    write("in.csv", "Title\n" + HEADER + BODY + "\n,,\nb,y,?\n" + HEADER + "b,x,2\n")
    result = cli("load", "in.csv", "--format", "json")
    assert "4 ratings, 1 not rated, 2 blank rows, 2 heading rows" in result.err
    assert 'user: "user"; item: "item"; rating: "rating"' in result.err
    totals = json.loads(result.out)[0]
    assert (totals["ratings"], totals["missing"], totals["duplicates"]) == (3, 1, 1)


def timed(*times):
    rows = "".join(f'a,x,{at},"{time}"\n' for at, time in enumerate(times, 1))
    return "user,item,rating,time\n" + rows


@pytest.mark.parametrize(
    "spelling",
    [
        "1774016130",
        "1774016130000",
        "20260320141530",
        "46101.594097222",
        "2026-03-20 14:15:30",
        "2026-03-20T14:15:30Z",
        "2026-03-20T16:15:30.000+02:00",
        "2026-03-20 10:45:30 -0330",
        "2026/03/20 3:15:30 PM GMT+1",
        "20.03.2026 14:15:30",
        "20/3/26 14:15:30",
        "3/20/2026 2:15:30 pm",
        "20-Mar-2026 14:15:30",
        "March 20, 2026 at 2:15:30\u202fPM",
        "Fri, 20 Mar 2026 14:15:30 GMT",
    ],
)
def test_times(spelling):
    assert text(timed(spelling)).times == [datetime(2026, 3, 20, 14, 15, 30)]


def test_a_counter_keeps_its_order():
    assert text(timed(45_000, 90_000, 30_000)).ratings == [("a", "x", 2)]


def test_an_uncertain_time_blocks_only_what_needs_it():
    assert text(timed("3/4/2026")).times == [None]
    twice = timed("3/4/2026", "4/3/2026")
    with pytest.raises(RecsqlError, match="--time-format"):
        text(twice)
    assert text(twice, time_format="%d/%m/%Y").ratings == [("a", "x", 1)]
    assert text(twice, time_format="%m/%d/%Y").ratings == [("a", "x", 2)]
    assert text(twice, duplicates="mean").ratings == [("a", "x", 1.5)]
    assert text(twice, ignore=["time"]).ratings == [("a", "x", 2)]
    assert text(timed("3/4/2026", "4/3/2026", "13/3/2026")).ratings == [("a", "x", 1)]


def test_the_latest_counts_across_appends(db):
    def after(*times, **options):
        totals = db.load(write("in.csv", timed(*times)), **options)
        return totals.duplicates[0], list(db.query("from ratings").rating)

    assert after(1e9 + 5, 1e9 + 9, 1e9 + 1) == (2, [2])
    assert after(1e9 + 8, append=True) == (1, [2])
    assert after(1e9 + 9, append=True) == (1, [1])
    assert after("", "", append=True) == (2, [2])
    with pytest.raises(RecsqlError, match='"a" rated item "x" 2 times'):
        after("", append=True, duplicates="error")


@pytest.mark.parametrize("bits", [0, 100], ids=["counted", "bitmaps"])
def test_duplicates_among_many_ids(db, monkeypatch, bits):
    monkeypatch.setattr("recsql.fitting.duplicates.MAX_BITS", bits)
    monkeypatch.setattr("recsql.fitting.duplicates.BITS_PER_PASS", 2)
    monkeypatch.setattr("recsql.fitting.duplicates.ROWS_PER_PASS", 2)
    assert db.load(write("in.csv", BODY + "b,x,3\na,y,5\n")).duplicates[0] == 2
    assert list(db.query("from ratings order by all").rating) == [4, 5, 3]


def test_several_files_and_odd_paths():
    write("a[1]*.csv", HEADER + "a,x,4\nb,x,5\n")
    write("a1x.csv", HEADER + "wrong,file,1\n")
    Path("rating=9").mkdir()
    rest = "from (values ('y', 2.5, 'a'), ('x', 1, 'b')) t (item, rating, user_id)"
    duckdb.execute(f"copy ({rest}) to 'rating=9/it''s {{{{ x }}}}' (format parquet)")
    assert read("a[1]*.csv", "rating=9/it's {{ x }}").ratings == THREE


def test_anonymous_rows_of_two_files_are_different_users():
    write("in.csv", "x,y\n4,2\n1,\n")
    assert [row[0] for row in read("in.csv", "in.csv").ratings] == [*"112334"]


def test_standard_input():
    result = process("load", "-", "--format", "json", input=HEADER + BODY)
    assert json.loads(result.stdout)[0]["mean_rating"] == 2.5


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    return book


def test_workbooks():
    when = datetime(2026, 3, 4, 9, 15)
    workbook(
        Long=[["Export"], [], ["User", "Item", "Rating", "Date"], [196, "007", 4.5, when]],
        Wide=[["Name", "x", "y"], ["a", 4, 2.5], ["b", 1, None]],
        Bad=[[], ["user", "item", "rating"], ["a", "x\ny", 4], [], ["a", "z", when]],
    ).save("book.xlsx")
    first = read("book.xlsx")
    assert (first.ratings, first.times) == ([("196", "007", 4.5)], [when])
    assert 'sheet "Long"' in first.said
    assert read("book.xlsx", sheet="wide").ratings == THREE
    with pytest.raises(RecsqlError, match='sheet "Bad", row 5'):
        read("book.xlsx", sheet=3)
    with pytest.raises(RecsqlError, match='"Long", "Wide", "Bad"'):
        read("book.xlsx", sheet="other")


def test_workbook_limits(monkeypatch):
    book = workbook(One=[["user", "item", "rating"], ["a", "x", 4]])
    book.active["XFD1048576"] = "stray"
    book.save("book.xlsx")
    with pytest.raises(RecsqlError, match="XFD1048576"):
        read("book.xlsx")
    monkeypatch.setattr("recsql.reading.workbook.MAX_UNPACKED", 10**5)
    with zipfile.ZipFile("book.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 10**5)
    with pytest.raises(RecsqlError, match="unpacks to more"):
        read("book.xlsx")
