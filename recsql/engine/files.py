"""Output files appear whole or not at all, and never in the place of an input or a database."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from recsql.errors import RecsqlError

# recsql never fetches an extension.
OFFLINE: Mapping[str, Any] = {"autoinstall_known_extensions": False}


def _is_database(path: Path) -> bool:
    """Only DuckDB looks into the file: closing it here would end every lock of this process."""
    if path.suffix == ".wal" and path.with_suffix("").is_file():
        path = path.with_suffix("")
    if not path.stat().st_size:
        return False
    try:
        duckdb.connect(f"duckdb:{path.absolute()}", read_only=True, config={**OFFLINE}).close()
    except duckdb.Error as error:
        return "not a valid DuckDB database" not in str(error)
    return True


def check_folder(target: Path) -> None:
    if not target.parent.is_dir():
        raise RecsqlError(f"Cannot write {target}: there is no folder {target.parent}.")


def check_target(output: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    target = Path(output)
    check_folder(target)
    if target.exists() and not target.is_file():
        raise RecsqlError(f"Cannot write {target}: it is no regular file.")
    for path in (Path(it) for it in inputs if isinstance(it, str | os.PathLike)):
        both_exist = target.exists() and path.exists()
        if target.samefile(path) if both_exist else target.resolve() == path.resolve():
            raise RecsqlError(f"{target} is an input or the database. Name another output file.")
    if target.exists() and _is_database(target.resolve()):
        raise RecsqlError(
            f"{target} belongs to a DuckDB database, which no output replaces. "
            "Name another output file; --db names the database."
        )


@contextmanager
def draft_for(target: Path) -> Iterator[Path]:
    """A free path in a private folder on the same disk."""
    with tempfile.TemporaryDirectory(prefix=".recsql-", dir=target.resolve().parent) as folder:
        yield Path(folder) / "draft"


@contextmanager
def replacing(output: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, which becomes `output` once the writing has succeeded."""
    target = Path(output).resolve()
    with draft_for(target) as draft:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
