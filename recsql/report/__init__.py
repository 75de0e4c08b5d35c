"""`report`: one self-contained HTML page."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from recsql.engine.files import replacing
from recsql.report import charts, facts, reproduce
from recsql.storage.store import Store

FORMATS: Mapping[str, Any] = {
    "count": lambda number: f"{number:,.0f}",
    "decimals": lambda number, places=2: f"{number:z.{places}f}",
    "signed": lambda number, places=2: f"{number:+z.{places}f}".replace("-", "−"),
    "short": lambda number: f"{number:.3g}" if abs(number) < 1000 else f"{number:,.0f}",
}


def write_report(
    store: Store,
    output: str | os.PathLike[str],
    sources: Sequence[object],
    options: Mapping[str, Any],
) -> None:
    """`sources` and `options` are those of `run`, where the report is part of one."""
    found = facts.gather(store)
    store.session.messages.progress("Drawing")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FORMATS)
    page = environment.get_template("page.html").render(
        **vars(found),
        charts=charts.draw(found),
        commands=reproduce.commands(store, Path(output), sources, options, found.grid),
    )
    with replacing(output) as draft:
        draft.write_text(page, encoding="utf-8")
    store.session.messages.note(f"Wrote {output}.")
