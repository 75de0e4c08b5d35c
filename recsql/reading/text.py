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
# In order of preference: bytes that are valid UTF-8 are hardly ever anything else.
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


@dataclass
class Text:
    """A text file, and what one fast pass over its bytes showed."""

    path: Path
    encoding: str = "utf_8"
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


def read(path: Path, name: str, scratch_file: Callable[[], Path]) -> Text:
    text = _survey(path, name)
    if text.encoding == "utf_8" and not text.has_mixed_endings:
        return text
    copy = scratch_file()
    try:
        with (
            path.open(encoding=text.encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target, BLOCK)
    except UnicodeError as error:
        raise _not_text(name) from error
    converted = _survey(copy, name)
    converted.encoding = text.encoding
    return converted


def _survey(path: Path, name: str) -> Text:
    text = Text(path)
    endings = set()
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        for block in blocks(file, name):
            if not block.isascii():
                if text.is_ascii:
                    text.is_ascii, text.encoding = False, _encoding(block, name)
                if text.encoding != "utf_8":
                    return text
                try:
                    decoder.decode(block)
                except UnicodeError as error:
                    raise _not_text(name) from error
            if b"\0" in block:
                raise RecsqlError(f"{name} holds NUL bytes, so it is not text. Save it as UTF-8.")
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
    return text


def _encoding(block: bytes, name: str) -> str:
    """Named from the first block that is not ASCII, however late that comes."""
    from charset_normalizer import from_bytes

    # A block may end inside a character: half a UTF-16 unit, or UTF-8 on a very long line.
    sample = block[: len(block) // 2 * 2] if b"\0" in block else block
    if len(sample) >= BLOCK + MAX_LINE:
        sample = sample.rstrip(bytes(range(128, 256)))
    matches = from_bytes(
        sample, cp_isolation=list(ENCODINGS), threshold=100, preemptive_behaviour=False
    )
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    for encoding in ENCODINGS:
        if encoding in possible:
            return encoding
    raise _not_text(name)


def _not_text(name: str) -> RecsqlError:
    return RecsqlError(
        f"{name} is not text in one of {', '.join(ENCODINGS.values())}. Save it as UTF-8."
    )
