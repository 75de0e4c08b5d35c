"""What the report says. tests/system opens it in a browser."""

import html
import re
import shlex
from pathlib import Path

import oracle
import pandas as pd
import pytest
from support import DATA, cli, write


def page():
    return Path("report.html").read_text(encoding="utf-8")


def test_figures_and_the_grid(loaded, ratings):
    loaded.tune(lambda_user=[1, 3], lambda_item=[2, 5], folds=2)
    loaded.report("report.html")
    test = oracle.hashes(ratings) < 0.2 * oracle.P
    assert f"<td>{oracle.rmse(oracle.fit(ratings[~test]), ratings[test]):.4f}</td>" in page()
    assert f"<td>{oracle.fit(ratings).items.idxmax()}</td>" in re.sub("</?bdi>", "", page())
    assert "Lambdas compared" in page()
    assert "filled-in" not in page()

    loaded.split(seed=1)
    loaded.report("report.html")
    assert "Lambdas compared" not in page(), "the grid was that of another split"


@pytest.mark.parametrize("stored", [False, True])
def test_its_commands_make_the_same_page(stored):
    write("my ratings.csv", (DATA / "products_wide.csv").read_text())
    options = shlex.split("--scale 1 5 --ignore E --by within-user --lambda-item 2 --no-clip")
    if stored:
        cli("run", "my ratings.csv", *options, "--db", "mine.duckdb")
        cli("tune", "--db", "mine.duckdb", "--lambda-user", "1,2", "--lambda-item", 3, "--folds", 2)
        cli("report", "--db", "mine.duckdb", "-o", "report.html")
        cli("split", "--db", "mine.duckdb")
    else:
        cli("run", Path("my ratings.csv").absolute(), *options, "--report", "report.html")
    first = page()
    assert str(Path.cwd()) not in first
    Path("report.html").unlink()
    for line in html.unescape(re.search("<pre>(.*)</pre>", first, re.S)[1]).splitlines():
        cli(*shlex.split(line)[1:])
    assert re.sub("<svg.*?</svg>", "", page(), flags=re.S) == re.sub(
        "<svg.*?</svg>", "", first, flags=re.S
    )


@pytest.mark.parametrize("values", [[3] * 40, [at * 1.37 - 20 for at in range(40)]])
def test_equal_and_continuous_ratings(db, values):
    db.run(
        pd.DataFrame({"user": [*range(8)] * 5, "item": sorted([*range(5)] * 8), "rating": values}),
        report="report.html",
    )
    assert page().count("<svg") == 8
    assert not re.search(r"\b(nan|inf|None)\b", re.sub("<svg.*?</svg>", "", page(), flags=re.S))
