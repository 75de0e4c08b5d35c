"""The commands that make a report again."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recsql.analysis.tuning import StoredGrid
from recsql.options import SWITCH, flag_of
from recsql.settings import COMMANDS, Reporting, Taste
from recsql.storage.store import Store

FILE_OPTIONS = ("test", "items")


def commands(
    store: Store,
    output: str | os.PathLike[str],
    sources: Sequence[object],
    options: Mapping[str, Any],
    grid: StoredGrid | None,
) -> list[str]:
    settings, path = store.settings, store.session.path
    split, fit = vars(settings.split), vars(settings.fit)
    if split["by"] == "given" or split["test_from"]:
        split = split | {"test_size": None}
    if settings.implicit:
        fit = Taste.given(fit)

    if sources and not (path or grid or options.get("append") or options.get("table")):
        files = {name: options[name] for name in FILE_OPTIONS if options.get(name) is not None}
        *names, page = _names([*sources, *files.values(), output])
        given = {**options, **dict(zip(files, names[len(sources) :], strict=True)), **split, **fit}
        given |= {"scale": settings.scale, "replace": None, "report": page}
        ordered = {name: given.get(name) for name in COMMANDS["run"]}
        return [_command("run", ordered, names[: len(sources)])]

    database, page = _names([path, output])
    where = {"db": database, "schema": None if store.schema == "main" else store.schema}
    lines = [_command("split", split | where), _command("fit", fit | where)]
    if grid:
        lambdas = {
            name: ",".join(map(_word, sorted({getattr(cell, name) for cell in grid.cells})))
            for name in ("lambda_user", "lambda_item")
        }
        own = vars(grid.iteration) if grid.iteration else {}
        lines.append(_command("tune", lambdas | {"folds": grid.folds} | own | where))
    return [*lines, _command("report", Reporting.given(options) | {"output": page} | where)]


def _names(files: Sequence[object]) -> list[str]:
    """A page is passed on, so it does not say where on its author's disk a file lay.

    Of an absolute path it shows the name, and only such folders as tell two files apart.
    """
    paths = {Path(it) for it in files if isinstance(it, str | os.PathLike)}
    names, unnamed = [], 0
    for file in files:
        if not isinstance(file, str | os.PathLike):
            unnamed += 1
            names.append("FILE" if unnamed == 1 else f"FILE{unnamed}")
        elif Path(file).is_absolute():
            names.append(_ending(Path(file), paths - {Path(file)}))
        else:
            names.append(os.fspath(file))
    return names


def _ending(path: Path, others: set[Path]) -> str:
    length = 1
    while any(other.parts[-length:] == path.parts[-length:] for other in others):
        length += 1
    ending = Path(*path.parts[-length:]).as_posix()
    return f"./{ending}" if ending.startswith("-") else ending


def _command(name: str, options: Mapping[str, Any], words: Sequence[str] = ()) -> str:
    return shlex.join(["recsql", name, *words, *_arguments(name, options)])


def _arguments(command: str, options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = flag_of(name)
        if isinstance(value, bool):
            if value:
                yield flag
            elif COMMANDS[command][name].kind is SWITCH:
                yield flag.replace("--", "--no-")
        elif name == "scale" and value:
            yield from (flag, *map(_word, value))
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                yield from (flag, _word(each))


def _word(value: object) -> str:
    """A number keeps all of its digits."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
