"""One sheet of a workbook, written out as CSV."""

import csv
import re
import zipfile
import zlib
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from recsql.errors import RecsqlError
from recsql.messages import quote, some
from recsql.reading.text import BLOCK
from recsql.settings import Column

MAX_UNPACKED = 2**30
MAX_CELLS = 30_000_000


def write_sheet(path: Path, name: str, sheet: Column | None, target: Path) -> list[str]:
    """Returns the sheet's name, then the others'. The default is the first that is not hidden."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path, name)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        chosen = _choose(book, name, sheet)
        cells = book.get_sheet_by_name(chosen, load_merged_cells=False)
        rows = cells.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise RecsqlError(
            f"{name} is no workbook that can be read ({error}).\n"
            "Unpack it if it is a zip archive, and remove its password if it has one."
        ) from error
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return [chosen, *(other for other in book.sheet_names if other != chosen)]


def _cell(value: object) -> object:
    """A workbook stores the id 196 as 196.0."""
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
    """A sheet is read as a full rectangle, so one stray cell far out can ask for all memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise RecsqlError(
                f"{name} unpacks to more than {MAX_UNPACKED // 2**30} GB, which is the limit. "
                "Save the sheet as CSV."
            )
        for member in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                continue
            columns, last_row = {b"A"}, 1
            with archive.open(member) as file:
                block = b""
                while more := file.read(BLOCK):
                    block = block[-32:] + more
                    columns.update(re.findall(rb' r="([A-Z]+)', block))
                    last_row = max([last_row, *map(int, re.findall(rb' r="(\d+)"', block))])
            last = max(columns, key=lambda letters: (len(letters), letters))
            width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(last)))
            if width * last_row > MAX_CELLS:
                raise RecsqlError(
                    f"{name} has a sheet that reaches to {last.decode()}{last_row}, and the limit "
                    f"is {MAX_CELLS:,} cells. Delete stray cells, or save the sheet as CSV."
                )
