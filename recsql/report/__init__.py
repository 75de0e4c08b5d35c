"""`report`: one self-contained HTML page."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from recsql.engine.files import replacing
from recsql.report import charts, facts, formats, reproduce
from recsql.settings import MODELS, Reporting
from recsql.storage.store import Store


def write_report(
    store: Store,
    output: str | os.PathLike[str],
    sources: Sequence[object],
    options: Mapping[str, Any],
) -> None:
    """`sources` and `options` are those of `run`, where the report is part of one."""
    if options.get("model") is not None:
        store.require_ratings("--model")
    found = facts.gather(store, Reporting.among(options).model)
    store.session.messages.progress("Drawing")
    points = formats.Points(store.unit() if found.predictions else 1)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(formats.filters(points))
    grid = found.predictions.grid if found.predictions else None
    page = environment.get_template("page.html").render(
        **vars(found),
        models=MODELS,
        charts=charts.draw(found, points),
        commands=reproduce.commands(store, output, sources, options, grid),
    )
    with replacing(output) as draft:
        draft.write_text(page, encoding="utf-8")
    store.session.messages.note(f"Wrote {output}.")
