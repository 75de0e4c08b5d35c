"""Tells what a source is, by its content, and opens it as a grid."""

import errno
import gzip
import os
import re
import shutil
import sys
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from recsql.engine.session import Session
from recsql.errors import RecsqlError, UsageError
from recsql.messages import quote, some
from recsql.reading import delimited, parts, text, typed
from recsql.reading.grid import Grid
from recsql.settings import Reading


@dataclass(frozen=True)
class Table:
    """A table or view of the same database, as a source."""

    name: str


class Frame(Protocol):
    """A frame of pandas or Polars, an Arrow table or a DuckDB relation."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Frame | Table | Grid

ZIP = b"PK\x03\x04"
WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")


def open_source(session: Session, source: Source, reading: Reading, columns: int = 3) -> Grid:
    """`columns` is the fewest that the source should have."""
    grid = _open(session, source, reading, columns)
    if reading.header is False and grid.header:
        raise UsageError(f"--no-header is for text and workbooks; {grid.name} names its columns.")
    return grid


def _open(session: Session, source: Source, reading: Reading, columns: int) -> Grid:
    if isinstance(source, Grid):
        return source
    if isinstance(source, Table):
        return typed.table(session, source.name)
    if not isinstance(source, str | os.PathLike):
        return typed.frame(session, source, reading)
    name = "standard input" if source == "-" else str(source)
    if source not in ("-", "") and Path(source).expanduser().is_dir():
        return _open_folder(session, Path(source).expanduser(), name, reading, columns)
    return _open_file(session, _on_disk(session, source, name), name, reading, columns)


def _open_folder(session: Session, folder: Path, name: str, reading: Reading, columns: int) -> Grid:
    grids: dict[Path, Grid] = {}
    for file in sorted(folder.rglob("*")):
        part = file.relative_to(folder)
        if file.is_file() and parts.is_data(part):
            label = str(Path(name) / part)
            path = _on_disk(session, file, label)
            if _start(path).strip():
                grid = _open_file(session, path, label, reading, columns)
                grids |= {part: grid} if grid.sample else {}
    if not grids:
        raise RecsqlError(f"{name} is a folder with no rows in it.")
    return parts.joined(session, name, grids)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _on_disk(session: Session, source: str | os.PathLike[str], name: str) -> Path:
    """A plain file with the source's content, which can be read more than once."""
    path = Path(source).expanduser()
    if source != "-" and (source == "" or not path.exists()):
        raise RecsqlError(f"There is no file {name}.")
    if source == "-" or not path.is_file():
        copy = session.scratch_file()
        with sys.stdin.buffer if source == "-" else path.open("rb") as file, copy.open("wb") as to:
            shutil.copyfileobj(file, to)
        path = copy
    if _start(path).startswith(ZIP):
        path = _unzipped(session, path, name)
    if not _start(path).startswith(b"\x1f\x8b"):
        return path
    copy = session.scratch_file()
    try:
        with gzip.open(path) as packed, copy.open("wb") as to:
            to.writelines(text.blocks(packed, name))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise RecsqlError(f"{name} is a damaged gzip file: {error}.") from error
    return copy


def _unzipped(session: Session, path: Path, name: str) -> Path:
    """The one data file of an archive. A workbook is an archive too, and stays as it is."""
    copy = session.scratch_file()
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
            if {"[Content_Types].xml", "mimetype", "xl/workbook.xml"} & {*members}:
                return path
            files = [it for it in members if not it.endswith("/") and parts.is_data(Path(it))]
            if len(files) != 1:
                raise RecsqlError(
                    f"{name} holds {some(files) or 'no data file'}. Unpack it, and name a file."
                )
            with archive.open(files[0]) as packed, copy.open("wb") as to:
                shutil.copyfileobj(packed, to)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise RecsqlError(
            f"{name} is no workbook or zip archive that can be read ({error})."
        ) from error
    return copy


def _open_file(session: Session, path: Path, name: str, reading: Reading, columns: int) -> Grid:
    start = _start(path)
    if not start:
        raise RecsqlError(f"{name} is empty.")
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        return typed.parquet(session, path, name)
    if start[8:12] == b"DUCK" and b"\0" in start:
        raise RecsqlError(
            f"{name} is a database. `recsql load --db FILE --table NAME` reads one of its tables."
        )
    if start.startswith(WORKBOOKS):
        from recsql.reading import workbook

        copy = session.scratch_file()
        chosen, *others = workbook.write_sheet(path, name, reading.sheet, copy)
        if others and reading.sheet is None:
            session.messages.note(
                f"{name} also has {some(others)}. For ratings, --sheet chooses one."
            )
        name += f", sheet {quote(chosen)}"
        sheet = text.read(copy, name, session.scratch_file)
        return replace(
            delimited.read(session, sheet, name, reading, columns, sheet=True), is_sheet=True
        )

    content = text.read(path, name, session.scratch_file, reading.encoding)
    if content.encoding not in ("UTF-8", reading.encoding):
        session.messages.note(f"{name} is read as {content.encoding}; --encoding names another.")
    elif reading.encoding not in (None, content.encoding):
        session.messages.note(f"{name} is valid UTF-8, so it needs no --encoding.")
    start = _start(content.path)
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table|head|meta)", start):
        raise RecsqlError(f"{name} is a web page or XML, not a table. Download or export it again.")
    if text.is_json(start):
        return typed.json_records(session, content, name)
    if text.is_json(re.sub(rb"(?m)^(\xef\xbb\xbf)?[ \t]*(#|//).*", b"", start)):
        raise RecsqlError(f"{name} starts with a comment, which JSON does not allow. Remove it.")
    return delimited.read(session, content, name, reading, columns)
