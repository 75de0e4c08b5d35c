"""Sources that know their columns: Parquet, JSON, tables and frames."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import duckdb

from recsql.engine.session import Session
from recsql.errors import RecsqlError, UsageError
from recsql.reading.delimited import SAMPLE_CELLS, sql_path
from recsql.reading.grid import SAMPLE_ROWS, Grid, Kind, check_width
from recsql.reading.text import Text
from recsql.reading.vocabulary import as_text
from recsql.settings import Reading, name_parts
from recsql.templates import sql

if TYPE_CHECKING:
    import pandas as pd

MAX_JSON_DOCUMENT = 256 * 2**20
# The types of pandas that DuckDB reads exactly.
PLAIN_TYPES = r"(?i)u?int\d+|float(32|64)|bool(ean)?|datetime64\[.*\]|str(ing)?"

# The first pattern that matches a DuckDB type gives its kind and the expression that reads it.
# A FLOAT goes through text, so that 3.7 stays 3.7. A DECIMAL may hold more digits than a double.
CASTS: Sequence[tuple[str, Kind, str]] = (
    (r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+,0\)", "integer", "{}"),
    ("BOOLEAN", "integer", "cast({} as integer)"),
    ("DOUBLE", "number", "{}"),
    ("FLOAT", "number", "cast(cast({} as varchar) as double)"),
    (r"DECIMAL\(.*\)", "decimal", "{}"),
    ("TIMESTAMP.* WITH TIME ZONE|TIMESTAMPTZ.*", "time", "timezone('UTC', {})"),
    ("DATE|TIMESTAMP(_.+)?", "time", "cast({} as timestamp)"),
    ("(?s).*", "text", "cast({} as varchar)"),
)


def _grid(session: Session, name: str, relation: str, header: Sequence[str] | None = None) -> Grid:
    types = session.columns(f"select * from {relation}")
    check_width(name, len(types))
    casts = [next(cast for cast in CASTS if re.fullmatch(cast[0], it)) for it in types.values()]
    listed = ", ".join(
        f"{cast[2].format(sql.quoted(column))} as c{at}"
        for at, (column, cast) in enumerate(zip(types, casts, strict=True))
    )
    query = f"(select {listed} from {relation})"
    rows = min(SAMPLE_ROWS, max(SAMPLE_CELLS // len(types), 20))
    sample = session.tuples(f"select cast(columns(*) as varchar) from {query} limit {rows}")
    return Grid(
        name=name,
        query=query,
        kinds=[kind for _, kind, _ in casts],
        header=[heading.strip() for heading in header or types],
        sample=[[(cell or "").strip() for cell in row] for row in sample],
    )


def table(session: Session, name: str) -> Grid:
    parts = name_parts(name)
    try:
        return _grid(session, f"table {name}", ".".join(map(sql.identifier, parts)) or '" "')
    except (duckdb.CatalogException, duckdb.BinderException, duckdb.ParserException) as error:
        raise RecsqlError(
            f"Cannot read the table {name}: {str(error).splitlines()[0]}\n"
            "--table names a table or view in the database that --db names."
        ) from error


def parquet(session: Session, path: Path, name: str) -> Grid:
    relation = f"read_parquet({sql_path(path)}, hive_partitioning = false)"
    try:
        session.probe(f"select * from {relation} limit 1")
    except duckdb.Error as error:
        raise RecsqlError(f"{name} is a damaged Parquet file: {error}") from error
    return _grid(session, name, relation)


def frame(session: Session, data: Any, reading: Reading) -> Grid:
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        return _of_pandas(session, data, reading)
    if isinstance(data, duckdb.DuckDBPyRelation):
        return _of_relation(session, data)
    # A lazy frame is computed once, and so is a stream, which cannot be read again.
    for method in "collect", "read_all":
        data = getattr(data, method)() if hasattr(type(data), method) else data
    if not hasattr(data, "__arrow_c_stream__") or not hasattr(data, "columns"):
        raise UsageError(
            "Expected a path, a pandas or Polars DataFrame, an Arrow table or a DuckDB relation, "
            f"not {type(data).__name__}."
        )
    if not len(data):
        raise RecsqlError("The frame is empty.")
    # Given the frame itself, DuckDB would ask for pyarrow.
    stream = SimpleNamespace(__arrow_c_stream__=data.__arrow_c_stream__)
    return _grid(session, "the frame", session.register(stream))


def _of_relation(session: Session, relation: duckdb.DuckDBPyRelation) -> Grid:
    """Through a file, as it may be another connection's, and give other rows each time."""
    path = session.scratch_file()
    # Parquet has no integer of 128 bits.
    casts = ("cast(#{0} as varchar)" if "HUGEINT" in str(it) else "#{0}" for it in relation.types)
    listed = ", ".join(f"{cast.format(at)} as c{at}" for at, cast in enumerate(casts, 1))
    relation.project(listed).write_parquet(str(path))
    rows = f"read_parquet({sql_path(path)}, hive_partitioning = false)"
    return _grid(session, "the relation", rows, relation.columns)


def _of_pandas(session: Session, data: "pd.DataFrame", reading: Reading) -> Grid:
    """The index comes last, so that positions count the columns that the caller sees."""
    import pandas as pd

    if data.empty:
        raise RecsqlError("The DataFrame is empty.")
    labels = [as_text(label) for label in data.columns.get_level_values(-1)]
    headless = isinstance(data.columns, pd.RangeIndex) and len(labels) <= 4 and not reading.wide
    headless &= data.index.name is None and data.columns.name is None
    columns = data.set_axis([f"c{at}" for at in range(len(labels))], axis="columns")
    if headless:
        columns = columns.reset_index(drop=True)
    else:
        levels = [f"i{at}" for at in range(data.index.nlevels)]
        columns = columns.rename_axis(levels).reset_index()[[*columns.columns, *levels]]
        labels += ["" if name is None else str(name) for name in data.index.names]
    exact = pd.DataFrame({name: _exact(column) for name, column in columns.items()}, copy=False)
    grid = _grid(session, "the DataFrame", session.register(exact), labels)
    return replace(grid, header=None) if headless else replace(grid, index=len(data.columns))


def _exact(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """DuckDB types a column of objects from a sample, and refuses some types. Those become text."""
    import pandas as pd

    if re.fullmatch(PLAIN_TYPES, str(column.dtype)):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.map(as_text, na_action="ignore").astype("string")
    cells = column.astype(object)
    if pd.api.types.infer_dtype(cells) != "string":
        texts = [
            None if absent else as_text(it) for it, absent in zip(cells, cells.isna(), strict=True)
        ]
        cells = pd.Series(texts, dtype=object)
    return cells.astype("string")


def json_records(session: Session, text: Text, name: str) -> Grid:
    """An array of objects, JSON Lines, or an object that wraps one array of objects."""
    path = sql_path(_bare_records(session, text, name))
    try:
        key_lists = session.probe(sql.json_key_lists(path))
        keys = list(dict.fromkeys(key for (names,) in key_lists for key in names or [] if key))
        if not keys:
            raise _no_records(name)
        check_width(name, len(keys))
        relation = sql.read_json_records(path, keys)
        session.probe(f"select count(columns(*)) from {relation}")
    except duckdb.Error as error:
        reason = re.sub(r'^.*?Error: | in file ".*?"|\. Try .*', "", str(error).splitlines()[0])
        # What DuckDB calls a line is the record's number, and one too high.
        place = r", at byte \d+ in (?:line|record/value) (\d+)"
        reason = re.sub(place, lambda found: f" in record {int(found[1]) - 1}", reason).strip()
        raise RecsqlError(f"{name} is not valid JSON records: {reason}") from error
    return replace(_grid(session, name, relation), locate=lambda row: f"record {row + 1}")


def _bare_records(session: Session, text: Text, name: str) -> Path:
    """The file itself, or a copy without its byte-order mark or wrapping object."""
    start = next(text.blocks()).decode(errors="ignore")
    copy = session.scratch_file()
    if _is_wrapped(start.lstrip("\ufeff \t\r\n")):
        if text.path.stat().st_size > MAX_JSON_DOCUMENT:
            raise RecsqlError(
                f"{name} is one JSON object of more than {MAX_JSON_DOCUMENT // 2**20} MB, which "
                "is the limit. Save its records as an array, or one to a line."
            )
        try:
            document = json.loads(text.path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise RecsqlError(f"{name} is not valid JSON: {error}") from error
        arrays = [value for value in document.values() if _is_records(value)]
        if len(arrays) != 1:
            raise _no_records(name)
        copy.write_text(json.dumps(arrays[0]), encoding="utf-8")
    elif start.startswith("\ufeff"):
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(text.lines())
    else:
        return text.path
    return copy


def _is_wrapped(start: str) -> bool:
    if not start.startswith("{"):
        return False
    try:
        first, end = json.JSONDecoder().raw_decode(start)
    except (ValueError, RecursionError):
        return True
    nested = [isinstance(value, dict) for value in first.values()]
    return not start[end:].strip() and (any(map(_is_records, first.values())) or all(nested))


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _no_records(name: str) -> RecsqlError:
    return RecsqlError(
        f"{name} holds no list of records such as "
        '{"user": 1, "item": 2, "rating": 4}. In pandas, save it with orient="records".'
    )
