"""What the report says. tests/system opens it in a browser."""

import html
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import matplotlib
import numpy as np
import oracle
import pandas as pd
import pytest
from support import DATA, cli, process, refusal, row_of, rows, sample, write

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def page():
    return Path("report.html").read_text(encoding="utf-8")


def text(markup=None):
    """As a reader sees it, without the charts."""
    markup = re.sub("<(svg|style).*?</\\1>", "", page() if markup is None else markup, flags=re.S)
    markup = re.sub("</?(bdi|strong|b|span)\\b[^>]*>", "", markup)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).replace("−", "-").split())


def tables(mark, markup=None):
    """The cells of each table that has this id or class."""
    found = re.findall(f'<table [a-z]+="{mark}">(.*?)</table>', markup or page(), re.S)
    return [
        [
            [text(cell) for cell in re.findall("<t[dh]\\b[^>]*>(.*?)</t[dh]>", row, re.S)]
            for row in re.findall("<tr.*?</tr>", table, re.S)
        ]
        for table in found
    ]


def frame(mark):
    """A table, or its parts side by side."""
    parts = [pd.DataFrame(body, columns=head).set_index(head[0]) for head, *body in tables(mark)]
    return pd.concat(parts, axis="columns")


def numbers(cells):
    return pytest.approx([float(cell) for cell in cells], abs=5.1e-5)


def rated(*cells):
    return pd.DataFrame(cells, columns=["user_id", "item_id", "rating", "split"])


def plays():
    counts = sample().assign(rating=lambda it: it.rating.round().clip(1))
    counts.rename(columns={"rating": "plays"}).to_csv("plays.csv", index=False)
    return "plays.csv", "--implicit", "--rating", "plays"


def assert_commands_make_the_same_page(*meanwhile):
    first = page()
    assert str(Path.cwd()) not in first
    Path("report.html").unlink()
    for words in meanwhile:
        cli(*words)
    for line in html.unescape(re.search("<pre>(.*)</pre>", first, re.S)[1]).splitlines():
        cli(*shlex.split(line)[1:])
    assert text() == text(first)


def test_figures_and_the_grid(loaded, ratings):
    loaded.tune(lambda_user=[1, 3], lambda_item=[2, 5], folds=2)
    loaded.report("report.html")
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    fit = oracle.fit(ratings[~test])
    shown = frame("metrics").loc["regularized", ["Train RMSE", "Test RMSE"]]
    assert [oracle.rmse(fit, ratings[side]) for side in (~test, test)] == numbers(shown)
    assert f"Item Ratings Mean Bias {oracle.fit(ratings).items.idxmax()} " in text()
    slope = np.polyfit(
        ratings[test].rating, oracle.errors(fit, ratings[test]) + ratings[test].rating, 1
    )[0]
    assert f"These rise by {slope:.2f}." in text()
    assert "Lambdas compared" in page()
    assert "other settings" not in text()
    assert "filled-in" not in page()

    loaded.split(seed=1)
    loaded.report("report.html")
    assert "Lambdas compared" not in page(), "the grid was that of another split"


def test_a_grid_of_other_settings_says_so(loaded, ratings):
    loaded.tune(lambda_user=[1, 3], lambda_item=2, folds=0, iterations=1, clip=False)
    loaded.report("report.html")
    assert "other settings than the fit: 1 iteration, recentering and no clipping." in text()
    loaded.fit(iterations=1, clip=False)
    loaded.report("report.html")
    assert "Lambdas compared" in text()
    assert "other settings" not in text()
    loaded.load(ratings, replace=True, scale=(0, 9))
    loaded.report("report.html")
    assert "Lambdas compared" not in text(), "the grid was that of another scale"


def test_a_student_finds_every_number(db):
    ratings = sample(users=20, items=15, density=0.6)
    db.run(ratings, model="plain", report="report.html")
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    assert f"The training mean is {ratings[~test].rating.mean():.4f}." in text()
    for on, seen in ("train", ratings[~test]), ("all", ratings):
        fit, plain = oracle.fit(seen), {}
        for side, biases in ("user", fit.users), ("item", fit.items):
            shown, ids = frame(f"{on}-{side}s"), ratings[f"{side}_id"].unique()
            assert list(shown.index) == sorted(ids, key=lambda it: int(it[1:]))
            plain[side] = seen.groupby(f"{side}_id").rating.mean() - fit.mu
            for column, expected in ("Plain", plain[side]), ("Regularized", biases):
                assert list(expected.reindex(shown.index, fill_value=0)) == numbers(shown[column])

    given = ratings.set_index(["user_id", "item_id"]).rating
    cells = frame("matrix").stack().astype(float).to_dict()
    filled = {
        (user, item): given.get((user, item), np.clip(fit.mu + of_user + of_item, *fit.scale))
        for user, of_user in plain["user"].items()
        for item, of_item in plain["item"].items()
    }
    assert cells == pytest.approx(filled, abs=0.0051)
    assert page().count('<td class="held">') == test.sum()


def test_it_covers_the_neighbors_model(db):
    db.load(sample(users=25, items=10, density=0.7))
    db.report("report.html", model="neighbors")
    expected = row_of(db.evaluate(model="neighbors"), "neighbors")
    shown = frame("metrics").loc["neighbors"]
    assert [expected.rmse, expected.mae] == numbers(shown[["Test RMSE", "Test MAE"]])
    assert f"the neighbors model is off by {expected.mae:.2f}" in text()
    assert "neighbors" in frame("segments").index
    pairs = db.query(
        "select user_id, item_id from user_biases, items "
        "except select user_id, item_id from ratings"
    )
    matrix = frame("matrix")
    for row in db.predict(pairs=pairs, model="neighbors").itertuples():
        assert matrix.loc[row.user_id, row.item_id] == f"{row.prediction:.2f}"
    db.report("report.html")
    assert "neighbors" not in text()


@pytest.mark.usefixtures("stored")
def test_the_lists_are_those_of_the_commands(ratings):
    cli("report", "-o", "report.html")
    shown = frame("ranking")
    for row in rows("evaluate", "--ranking").itertuples():
        measured = [row.ndcg, row.precision, row.recall, row.hit_rate, row.coverage]
        assert measured == numbers(shown[row.model.capitalize()])

    likes = ratings[ratings.rating >= ratings.rating.mean()]
    users = re.findall(r"User (u\d+), with (\d+) like", text())
    assert len(users) == 3
    for (user, n_likes), liked, listed in zip(
        users, tables("liked"), tables("listed"), strict=True
    ):
        own = likes[likes.user_id == user].sort_values("timestamp", ascending=False)
        assert int(n_likes) == len(own)
        assert liked[1:] == [
            [f"Film {it.item_id} (1999)", f"{it.rating:g}"] for it in own.head(5).itertuples()
        ]
        best = rows("recommend", user, "-n", 5)
        assert [row[0].split(" (1999)")[0] + " (1999)" for row in listed[1:]] == list(best.title)
        assert listed[1][0].endswith(f"because they liked {best.because_title[0]}")

    counts = likes.groupby("item_id").size()
    similar = rows("similar", counts.idxmax(), "-n", 5)
    cells = " ".join(f"{it.title} {it.weight:.3f}" for it in similar.itertuples())
    assert (
        f"{counts.idxmax()} (1999), with {counts.max()} likes Similar item Weight {cells}" in text()
    )


def test_many_users_are_judged_by_a_sample(db, monkeypatch):
    """Every user's test like is the one item left, so any sample's lists are perfect."""
    cells = [(at, "x", 5, "train") for at in range(90)] + [(at, "y", 5, "test") for at in range(90)]
    monkeypatch.setattr("recsql.report.lists.JUDGED_USERS", 30)
    db.run(rated(*cells, (99, "y", 5, "train")), split_column="split", report="report.html")
    assert 15 < int(re.search(r"For a sample of (\d+) users", text())[1]) < 45
    assert "The sample is about one user in 3" in text()
    assert list(frame("ranking").loc["nDCG"]) == ["1.0000"] * 3


def test_lists_that_cannot_be_judged_or_shown(db):
    cells = ("a", "x", 5, "train"), ("a", "y", 1, "test"), ("b", "x", 1, "train")
    db.run(rated(*cells), split_column="split", report="report.html")
    assert "None of the held-out ratings is a like" in text()
    assert "No user has both a like and an item left to list." in text()
    assert "x, with 1 like The fit found no item similar to it." in text()
    db.fit(liked_from=9)
    db.report("report.html")
    assert "A like is a rating of 9 or more." in text()
    assert "Similar items" not in text()


def test_plays_get_a_page_of_lists_alone():
    cli("run", *plays(), "--report", "report.html")
    assert_commands_make_the_same_page()
    cli("load", *plays())
    cli("report", "-o", "report.html")
    assert list(rows("evaluate").ndcg) == numbers(frame("ranking").loc["nDCG"])
    assert "because they liked" in text()
    assert not re.search("(?i)bias|rmse|lambda|rating", text().split("To make this page")[0])
    assert_commands_make_the_same_page(["fit", "--recency", 1])
    assert "needs ratings" in refusal("report", "-o", "report.html", "--model", "regularized")


def test_the_commands_of_a_database():
    write("my ratings.csv", (DATA / "products_wide.csv").read_text())
    options = shlex.split("--scale 1 5 --ignore E --by within-user --lambda-item 2 --no-clip")
    mine = "--db", "mine.duckdb"
    cli("run", "my ratings.csv", *options, "--recency", 3, *mine)
    own = "--lambda-user 1,2.1234567 --lambda-item 3 --folds 2 --iterations 1 --clip --no-recenter"
    cli("tune", *own.split(), *mine)
    cli("report", *mine, "-o", "report.html", "--model", "plain")
    assert own.replace("--clip --no-recenter", "--no-recenter --clip") in text()
    assert "<title>Report on my ratings.csv</title>" in page()
    with duckdb.connect("mine.duckdb") as connection:
        connection.execute("delete from recsql_tuning")
    assert_commands_make_the_same_page(["split", *mine], ["fit", *mine])


@pytest.mark.parametrize(
    "options",
    ["--folds 3 --model neighbors --scale -1 5.1234567", "--ranking -n 3 --test-from 2020-10-01"],
)
def test_the_command_of_a_run(ratings, options):
    files = [Path(folder, "my ratings.csv").absolute() for folder in ("north", "south")]
    for at, file in enumerate(files):
        file.parent.mkdir()
        ratings[at::2].to_csv(file, index=False)
    cli("run", *files, *options.split(), "--report", Path("report.html").absolute())
    assert "recsql run 'north/my ratings.csv' 'south/my ratings.csv'" in text()
    assert all(word in text() for word in options.split())
    assert_commands_make_the_same_page()


def test_a_given_split_keeps_the_seed_of_its_second_fit():
    cli("load", DATA / "shows.csv", "--split-column", "split")
    cli("split", "--by", "given", "--seed", 4)
    cli("report", "-o", "report.html")
    assert "by hash with seed 5" in text()
    assert_commands_make_the_same_page(["split"])


def test_ratings_and_titles_are_whole(db):
    long = "A very long title " * 10
    titles = {"w": long + "I", "x": long + "II", "y": "Twin", "z": "Twin"}
    cells = [("a", item, 99.95, "train") for item in titles]
    cells += [("b", "w", 1234.5678, "test"), ("b", "x", 0.001, "train")]
    items = pd.DataFrame({"item_id": [*titles], "title": [*titles.values()]})
    db.run(rated(*cells), items=items, split_column="split", scale=(0, 2000), report="report.html")
    matrix = frame("matrix")
    assert list(matrix) == [long + "I", long + "II", "Twin [y]", "Twin [z]"]
    assert list(matrix.loc["a"]) == ["99.95"] * 4
    assert list(matrix.loc["b"])[:2] == ["1,234.5678", "0.001"]


def test_it_names_the_share_that_was_held_out(db):
    ratings = sample(users=8, items=6, density=0.8)
    seed = next(
        at for at in range(99) if np.mean(oracle.hashes(ratings, at) < 0.2 * oracle.P) > 0.3
    )
    db.run(ratings, seed=seed, report="report.html")
    test = oracle.hashes(ratings, seed) < 0.2 * oracle.P
    assert f"tested on the other {test.sum()}, which is {test.mean():.1%} of all" in text()
    assert "20%" not in text()


def test_sentences_follow_the_numbers(db):
    """Each user does in the test rows the opposite of what they did in training."""
    cells = [
        ("a", "x", 5, "train"),
        ("b", "x", 1, "train"),
        ("a", "y", 1, "test"),
        ("b", "y", 5, "test"),
    ]
    db.run(rated(*cells), split_column="split", model="plain", report="report.html")
    assert "RMSE of 4.000. That RMSE is 100.0% higher than that of always predicting" in text()
    assert "These fall by 1.00." in text()
    assert "There, mean does best." in text()
    assert "2 of them tie as the most common." in text()
    db.report("report.html", model="mean")
    assert "These stay level" in text()


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ([3] * 40, "There, all do equally well."),
        ([at * 1.37 - 20 for at in range(40)], "equal steps"),
    ],
)
def test_equal_and_continuous_ratings(db, values, said):
    db.run(
        pd.DataFrame({"user": [*range(8)] * 5, "item": sorted([*range(5)] * 8), "rating": values}),
        report="report.html",
    )
    assert page().count("<svg") == 9
    assert said in text()
    assert not re.search(r"\b(nan|inf|None)\b", text())


def test_the_users_matplotlib_settings_do_not_reach_it():
    words = "run", DATA / "products.csv", "--report", "report.html"
    own = {"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}
    with matplotlib.rc_context(own):
        cli(*words)
        assert {name: matplotlib.rcParams[name] for name in own} == own
    expected = re.search("<svg.*?</svg>", page(), re.S)[0]
    Path("report.html").unlink()
    write("matplotlibrc", "text.usetex: True\naxes.facecolor: black\n")
    result = process(*words, env=os.environ | {"MPLBACKEND": "not_installed_here"})
    assert result.returncode == 0, result.stderr
    assert expected in page()


def test_the_callers_backend_stays_theirs():
    code = (
        "import os, recsql.report, matplotlib\n"
        "print(matplotlib.get_backend(), os.environ['MPLBACKEND'])"
    )
    environment = os.environ | {"MPLBACKEND": "pdf"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"pdf pdf\n"
