"""The report in headless Chromium."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import DATA, cli, real, sample

TEXTS = [
    "<script>alert(1)</script>",
    "$x$",
    "{{ x }}",
    '<img src="x" onerror="alert(1)">',
    "a&amp;b",
]
TOO_WIDE = """[...document.querySelectorAll("table:not(.matrix)")]
    .filter(table => table.offsetWidth > table.parentElement.clientWidth)
    .map(table => table.rows[0].innerText)"""
# How many lines each word of an element's text stands on.
LINES_OF_WORDS = """element => [...element.textContent.matchAll(/\\S+/g)].map(word => {
    const range = new Range();
    range.setStart(element.firstChild, word.index);
    range.setEnd(element.firstChild, word.index + word[0].length);
    return range.getClientRects().length;
})"""
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "This test needs Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


def opened(browser, width, charts=9):
    """The page, once it is known to load with no request or error, and to fit the width."""
    address, events = Path("report.html").resolve().as_uri(), []
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.on("request", lambda request: events.append(request.url))
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda what: events.append(what))
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(TOO_WIDE) == []
    assert page.locator("figure svg").count() == page.locator("figcaption").count() == charts
    return page


@pytest.mark.parametrize("name", ["products", "ml-latest-small", "movietweetings"])
def test_loads_offline(browser, name):
    ratings, items = DATA / "products.csv", DATA / "products_items.csv"
    if name != "products":
        ratings, items = (next(real(name).glob(f"{it}.*")) for it in ("ratings", "movies"))
    cli("run", ratings, "--items", items, "--model", "neighbors", "--report", "report.html")
    for width in 1200, 320:
        assert opened(browser, width).title() == f"Report on {ratings.name}"


@pytest.mark.parametrize("factor", [0.01, 1, 3, 20, 1000, 1e9])
def test_no_table_hides_a_column_on_any_scale(browser, factor):
    ratings = sample(users=20, items=12).assign(rating=lambda it: it.rating * factor)
    ratings["split"] = ["test" if at % 5 == 0 else "train" for at in range(len(ratings))]
    ratings.loc[(ratings.user_id == "u1") | (ratings.item_id == "i1"), "split"] = "test"
    ratings.loc[len(ratings)] = ["newcomer", "novelty", factor, 1_600_000_000, "test"]
    ratings.to_csv("ratings.csv", index=False)
    options = "--split-column", "split", "--model", "neighbors", "--report", "report.html"
    cli("run", "ratings.csv", "--scale", 0, 5 * factor, *options)
    assert opened(browser, 320).locator("#segments th").count() == 5


def test_the_page_of_plays_fits_a_phone(browser):
    plays = sample().assign(rating=lambda it: it.rating.round().clip(1))
    plays.to_csv("plays.csv", index=False)
    cli("run", "plays.csv", "--implicit", "--rating", "rating", "--report", "report.html")
    assert opened(browser, 320, charts=2).locator("#ranking th").count() == 3


def test_the_matrix_keeps_its_users_in_view_and_its_headings_whole(browser):
    cli("run", DATA / "shows.csv", "--report", "report.html")
    frames = opened(browser, 1200).locator(".wide")
    assert frames.evaluate_all("all => all.every(it => it.scrollWidth <= it.clientWidth)")
    page = opened(browser, 320)
    for heading in page.locator(".matrix th bdi").all():
        assert set(heading.evaluate(LINES_OF_WORDS)) == {1}
    user, last = (page.locator(f".matrix td:{it}-child").first for it in ("first", "last"))
    before = user.bounding_box()["x"]
    assert last.bounding_box()["x"] > 320
    page.locator(".wide").first.evaluate("frame => frame.scrollLeft = frame.scrollWidth")
    assert user.bounding_box()["x"] == pytest.approx(before, abs=1)
    assert before + user.bounding_box()["width"] <= last.bounding_box()["x"] < 320


def test_ids_and_titles_show_as_text(browser):
    cells = [(user, at, (at + len(user)) % 5 + 1) for user in TEXTS for at in range(len(TEXTS))]
    pd.DataFrame(cells, columns=["user", "item", "rating"]).to_csv("<b>.csv", index=False)
    pd.Series(TEXTS, name="title").rename_axis("item").to_csv("items.csv")
    cli("run", "<b>.csv", "--items", "items.csv", "--test-size", 0.4, "--report", "report.html")
    page = opened(browser, 320)
    assert page.locator("script, img").count() == 0
    assert page.locator(".matrix th bdi").all_inner_texts() == TEXTS
    assert set(page.locator(".matrix td bdi").all_inner_texts()) == set(TEXTS)
    assert set(page.locator("#similar td bdi").all_inner_texts()) & set(TEXTS)
    assert page.title() == page.locator("h1").inner_text() == "Report on <b>.csv"
    assert "'<b>.csv'" in page.locator("pre").inner_text()
