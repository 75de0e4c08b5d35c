"""Output files appear whole or not at all, and never in the place of an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recsql.errors import RecsqlError


def check_target(output: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    target = Path(output)
    if not target.parent.is_dir():
        raise RecsqlError(f"Cannot write {target}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise RecsqlError(f"Cannot write {target}: it is no regular file.")
    for path in (Path(it) for it in inputs if isinstance(it, str | os.PathLike)):
        both_exist = target.exists() and path.exists()
        if target.samefile(path) if both_exist else target.resolve() == path.resolve():
            raise RecsqlError(f"{target} is an input or the database. Name another output file.")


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
