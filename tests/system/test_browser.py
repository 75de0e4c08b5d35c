"""The report in headless Chromium."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import DATA, cli, real

TEXTS = [
    "<script>alert(1)</script>",
    "$x$",
    "{{ x }}",
    '<img src="x" onerror="alert(1)">',
    "a&amp;b",
]
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "This test needs Chromium: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


def opened(browser, width):
    """The page, once it is known to load with no request, no error and no sideways scrolling."""
    address, events = Path("report.html").resolve().as_uri(), []
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.on("request", lambda request: events.append(request.url))
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda what: events.append(what))
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure svg").count() == page.locator("figcaption").count() >= 8
    return page


@pytest.mark.parametrize("name", ["products", "ml-latest-small", "movietweetings"])
def test_loads_offline(browser, name):
    ratings, items = DATA / "products.csv", DATA / "products_items.csv"
    if name != "products":
        ratings, items = (next(real(name).glob(f"{it}.*")) for it in ("ratings", "movies"))
    cli("run", ratings, "--items", items, "--report", "report.html")
    for width in 1200, 375:
        assert opened(browser, width).title() == "Ratings report"


def test_ids_and_titles_show_as_text(browser):
    cells = [(user, at, (at + len(user)) % 5 + 1) for user in TEXTS for at in range(len(TEXTS))]
    pd.DataFrame(cells, columns=["user", "item", "rating"]).to_csv("<b>.csv", index=False)
    pd.Series(TEXTS, name="title").rename_axis("item").to_csv("items.csv")
    cli("run", "<b>.csv", "--items", "items.csv", "--report", "report.html")
    page = opened(browser, 375)
    assert page.locator("script, img").count() == 0
    assert page.locator(".matrix th bdi").all_inner_texts() == TEXTS
    assert set(page.locator(".matrix td bdi").all_inner_texts()) == set(TEXTS)
    assert "'<b>.csv'" in page.locator("pre").inner_text()
