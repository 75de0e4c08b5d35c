"""One sheet of a workbook, written out as CSV."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from recsql.errors import RecsqlError
from recsql.messages import quote, some
from recsql.reading.text import BLOCK
from recsql.reading.vocabulary import UNSTORED
from recsql.settings import Column

MAX_UNPACKED = 2**30
MAX_CELLS = 30_000_000
# In a sheet's XML: a cell that holds more than formatting, and a formula that was never computed.
_CELL = rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]+)(\d+)"'
FILLED = re.compile(_CELL + rb"[^>]*(?<!/)>\s*<(?!/)")
UNCOMPUTED = re.compile(
    _CELL + rb'(?![^>]*t="str")[^>]*><(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?'
    rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)


def write_sheet(path: Path, name: str, sheet: Column | None, target: Path) -> list[str]:
    """Returns the sheet's name, then the others'. The default is the first that is not hidden."""
    try:
        packed = zipfile.is_zipfile(path)
        if packed:
            _check_size(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        chosen = _choose(book, name, sheet)
        uncomputed = _survey(path, name, chosen) if packed else []
        cells = book.get_sheet_by_name(chosen, load_merged_cells=False)
        rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        KeyError,
        ElementTree.ParseError,
    ) as error:
        raise RecsqlError(
            f"{name} is no workbook that can be read ({error}).\n"
            "Remove its password if it has one, or save the sheet as CSV."
        ) from error
    if uncomputed:
        height, width = (max(ends) + 1 for ends in zip(*uncomputed, strict=True))
        width = max(width, *map(len, rows[:1]), 0)
        rows += [[] for _ in range(height - len(rows))]
        rows = [[*row, *[""] * (width - len(row))] for row in rows]
        for row, column in uncomputed:
            rows[row][column] = UNSTORED
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return [chosen, *(other for other in book.sheet_names if other != chosen)]


def _cell(value: object) -> object:
    """A workbook stores the id 196 as 196.0."""
    if isinstance(value, CellError):
        return value.value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _choose(book: CalamineWorkbook, name: str, sheet: Column | None) -> str:
    sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in sheets]
    wanted = str(sheet).lower()
    if sheet is None:
        found = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
    else:
        found = [it for it in names if it.lower() == wanted]
        found += [it for at, it in enumerate(names, 1) if str(at) == wanted]
    if not found:
        raise RecsqlError(f"{name} has no sheet {quote(sheet)}. Its sheets are {some(names)}.")
    return found[0]


def _check_size(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise RecsqlError(
                f"{name} unpacks to more than {MAX_UNPACKED // 2**30} GB, which is the limit. "
                "Save the sheet as CSV."
            )


def _survey(path: Path, name: str, sheet: str) -> list[tuple[int, int]]:
    """The row and column of each formula with no stored value, which the reader shows as empty.

    A sheet is read as a full rectangle, so one stray cell far out can ask for all memory.
    """
    uncomputed, columns, last_row = [], {b"A"}, 1
    for block in _blocks(path, sheet):
        filled = FILLED.findall(block)
        columns.update(letters for letters, _ in filled)
        last_row = max([last_row, *(int(row) for _, row in filled)])
        if b"<f" in block or b":f" in block:
            uncomputed += [(int(row) - 1, _column(it) - 1) for it, row in UNCOMPUTED.findall(block)]
    last = max(columns, key=_column)
    if _column(last) * last_row > MAX_CELLS:
        raise RecsqlError(
            f"{name}, sheet {quote(sheet)} reaches to {last.decode()}{last_row}, and the limit "
            f"is {MAX_CELLS:,} cells. Delete stray cells, or save the sheet as CSV."
        )
    return uncomputed


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))


def _blocks(path: Path, sheet: str) -> Iterator[bytes]:
    """A sheet's XML in pieces of whole rows, if the workbook is of the kind that has it."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = {it.get("name"): it.attrib for it in book.iterfind(".//{*}sheet")}[sheet]
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        target = {it.get("Id"): it.attrib["Target"] for it in links}[key]
        with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as file:
            rest = b""
            while more := file.read(BLOCK):
                rows, end, rest = (rest + more).rpartition(b"row>")
                yield rows + end
