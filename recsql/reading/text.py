"""From a file's bytes to UTF-8 with one kind of line ending, in place where it is that already."""

import codecs
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from recsql.errors import RecsqlError

# A block this small stays in the processor's cache for the several looks taken at it.
BLOCK = 2**17
MAX_LINE = 2 * 2**20
# The detector's names are the web's, where they stand for Windows' wider character sets.
WIDER = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}


class _NotUtf8Error(Exception):
    """Its argument is the first block that is not UTF-8 text."""


@dataclass
class Text:
    """A text file, and what one fast pass over its bytes showed."""

    path: Path
    encoding: str = "UTF-8"
    is_ascii: bool = True
    has_quotes: bool = False
    has_spaces: bool = False
    has_tabs: bool = False
    has_mixed_endings: bool = False
    line_count: int = 0

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            yield from file

    def blocks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from blocks(file, self.path.name)

    def count_empty_lines(self, rows: int) -> int:
        """DuckDB passes over these without a word. There are none if `rows` fill every line."""
        if rows >= self.line_count:
            return 0
        return sum(len(re.findall(rb"\n(?=\r?\n)", b"\n" + block)) for block in self.blocks())


def is_json(start: bytes) -> bool:
    opening = rb"\s*(\[\s*([\[{\]]|$)|\{\s*[\"}])"
    return bool(re.match(opening, start.removeprefix(codecs.BOM_UTF8)))


def blocks(file: BufferedIOBase, name: str) -> Iterator[bytes]:
    """The file in pieces that end where a line ends. Only JSON may be all on one line."""
    limited = None
    while block := file.read(BLOCK):
        limited = not is_json(block) if limited is None else limited
        rest = file.readline(MAX_LINE)
        if limited and len(rest) == MAX_LINE and b"\r" not in rest:
            raise RecsqlError(
                f"{name} has a line of more than {MAX_LINE // 2**20} MB, which is the limit."
            )
        yield block + rest


def read(
    path: Path, name: str, scratch_file: Callable[[], Path], encoding: str | None = None
) -> Text:
    """Bytes that are valid UTF-8 are hardly ever anything else, so `encoding` is for the others."""
    text = Text(path)
    try:
        _survey(text, name)
    except _NotUtf8Error as error:
        encoding = encoding or _encoding(error.args[0], text, name)
    else:
        if not text.has_mixed_endings:
            return text
        encoding = text.encoding
    converted = Text(scratch_file(), encoding)
    try:
        with (
            path.open(encoding=WIDER.get(encoding, encoding)) as source,
            converted.path.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target, BLOCK)
        _survey(converted, name)
    except (UnicodeError, _NotUtf8Error) as error:
        raise _not_text(name, encoding) from error
    return converted


def _survey(text: Text, name: str) -> None:
    endings = set()
    decoder = codecs.getincrementaldecoder("utf-8")()
    with text.path.open("rb") as file:
        for block in blocks(file, name):
            if b"\0" in block:
                raise _NotUtf8Error(block)
            if not block.isascii():
                try:
                    decoder.decode(block, final=not file.peek(1))
                except UnicodeError as error:
                    raise _NotUtf8Error(block) from error
                text.is_ascii = False
            text.has_quotes |= b'"' in block
            text.has_spaces |= b" " in block
            text.has_tabs |= b"\t" in block
            ends = block.count(b"\n")
            text.line_count += ends + (not block.endswith(b"\n"))
            if b"\r" in block:
                both = block.count(b"\r\n")
                endings.add("crlf")
                text.has_mixed_endings |= not block.count(b"\r") == ends == both
            elif ends:
                endings.add("lf")
    text.has_mixed_endings |= len(endings) > 1


def _encoding(block: bytes, before: Text, name: str) -> str:
    """Named from the first block that is not UTF-8, however late that comes."""
    from chardetng_py import detect  # type: ignore[import-untyped]

    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    # In any other encoding, the sound part of a damaged UTF-8 file would be garbage.
    wide = re.findall("[^\0-\x7f]", block.decode(errors="replace"))
    if not before.is_ascii or wide.count("\ufffd") < len(wide) / 3:
        raise _not_text(name, "UTF-8")
    return str(detect(block))


def _not_text(name: str, encoding: str) -> RecsqlError:
    return RecsqlError(
        f"{name} is not text, or not all in {encoding}.\n"
        "Name its encoding with --encoding, or save it as UTF-8."
    )
