"""The files of a folder, as Spark and its like write them, as one grid."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.messages import quote
from recsql.reading.grid import SAMPLE_ROWS, Grid, Kind
from recsql.templates import sql


def is_data(path: Path) -> bool:
    """Whether a path within a folder or an archive is neither hidden nor a note on the others."""
    hidden = any(part.startswith((".", "_")) for part in path.parts)
    return not hidden and not re.match(r"(?i)(read_?me|licen[cs]e)\b", path.name)


def joined(session: Session, name: str, parts: Mapping[Path, Grid]) -> Grid:
    """A subfolder such as `year=2026` gives its files a column. Records may lack some keys."""
    (first_path, first), *_ = parts.items()
    columns = {path: _columns(path, grid) for path, grid in parts.items()}
    kinds = {key: kind for it in columns.values() for key, (_, kind, _) in it.items()}
    for path, its in columns.items():
        shared = its.keys() & columns[first_path].keys()
        alike = its.keys() == columns[first_path].keys() or (
            not first.from_text and len(shared) > 2
        )
        if not alike or parts[path].from_text != first.from_text:
            raise RecsqlError(
                f"{name} is a folder whose files have different columns, such as "
                f"{quote(first_path)} and {quote(path)}. Name the files that you mean."
            )
    mixed = {key for it in columns.values() for key in it if it[key][1] != kinds[key]}
    selects = [
        sql.part_rows(parts[path], [its.get(key, ("null",))[0] for key in kinds])
        for path, its in columns.items()
    ]
    sample = [
        [its[key][2][row] if key in its else "" for key in kinds]
        for path, its in columns.items()
        for row in range(len(parts[path].sample))
    ]
    if any(
        it[key][1] not in ("integer", "number")
        for it in columns.values()
        for key in mixed & it.keys()
    ):
        raise RecsqlError(f"{name} is a folder whose files differ in the types of their columns.")

    def locate(row: int) -> str:
        for path, grid in parts.items():
            if row < (rows := session.count(grid.query)):
                return f"{path}, {grid.locate(row)}"
            row -= rows
        raise IndexError(row)

    def exact() -> str:
        exacts = {
            path: replace(grid, query=grid.exact_query()) if grid.exact_query else grid
            for path, grid in parts.items()
        }
        return joined(session, name, exacts).query

    return replace(
        first,
        name=name,
        query=f"({' union all '.join(selects)})",
        kinds=["number" if key in mixed else kind for key, kind in kinds.items()],
        header=[heading for heading, _ in kinds] if first.header else None,
        sample=sample[:SAMPLE_ROWS],
        locate=locate,
        padded=any(grid.padded for grid in parts.values()),
        headings=[line for grid in parts.values() for line in grid.headings],
        exact_query=exact if any(grid.exact_query for grid in parts.values()) else None,
        count_empty_lines=lambda rows: sum(it.count_empty_lines(0) for it in parts.values()),
    )


def _columns(path: Path, grid: Grid) -> dict[tuple[str, int], tuple[str, Kind, list[str]]]:
    """By its heading and the number of its namesakes before it: a column's SQL, kind and sample."""
    columns: dict[tuple[str, int], tuple[str, Kind, list[str]]] = {}
    seen: Counter[str] = Counter()
    for at, kind in enumerate(grid.kinds):
        heading = grid.heading(at)
        columns[heading, seen[heading]] = f"c{at}", kind, [row[at] for row in grid.sample]
        seen[heading] += 1
    for folder in path.parent.parts:
        key, is_partition, value = map(unquote, folder.partition("="))
        if is_partition and grid.header:
            value = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
            columns.setdefault((key, 0), (sql.text(value), "text", [value] * len(grid.sample)))
    return columns
