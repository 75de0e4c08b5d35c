"""The commands that make a report again."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recsql.engine.session import Row
from recsql.storage.store import Store

FILE_OPTIONS = ("test", "items")


def commands(
    store: Store,
    output: Path,
    sources: Sequence[object],
    options: Mapping[str, Any],
    grid: Sequence[Row],
) -> list[str]:
    split, fit = vars(store.settings.split), vars(store.settings.fit)
    if split["by"] == "given":
        split = {"by": "given"}
    elif split["test_from"]:
        split = split | {"test_size": None}
    path = store.session.path
    if sources and not path:
        files = {
            name: _name(options[name]) for name in FILE_OPTIONS if options.get(name) is not None
        }
        given = {**options, **files, **split, **fit, "scale": store.settings.scale}
        return [_command(["run", *map(_name, sources)], given | {"report": _name(output)})]

    where = {"db": _name(path), "schema": None if store.schema == "main" else store.schema}
    lines = [_command(["split"], split | where), _command(["fit"], fit | where)]
    if grid:
        lambdas = {
            name: ",".join(f"{it:g}" for it in sorted({getattr(cell, name) for cell in grid}))
            for name in ("lambda_user", "lambda_item")
        }
        lines.append(_command(["tune"], lambdas | {"folds": grid[0].folds} | where))
    return [*lines, _command(["report"], {"output": _name(output)} | where)]


def _name(source: object) -> str:
    """A page is passed on, so it does not say where on its author's disk a file lay."""
    if not isinstance(source, str | os.PathLike):
        return "FILE"
    return Path(source).name if Path(source).is_absolute() else str(source)


def _command(words: Sequence[str], options: Mapping[str, Any]) -> str:
    return shlex.join(["recsql", *words, *_arguments(options)])


def _arguments(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if value is None or (value is True and name in ("recenter", "clip")):
            continue
        if isinstance(value, bool):
            if value or name in ("recenter", "clip", "header"):
                yield option if value else option.replace("--", "--no-")
        elif name == "scale":
            yield from (option, *(f"{end:g}" for end in value))
        else:
            for each in value if isinstance(value, list | tuple) else [value]:
                yield from (option, str(each))
