"""Opens a database file, and puts DuckDB's failures into words."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from recsql.errors import ReadOnlyError, RecsqlError, UsageError
from recsql.files import check_target, replacing
from recsql.settings import whole

# Files are created in this storage format, so that a DuckDB 1.5 shell opens them too.
STORAGE_VERSION = "v1.5.0"


@dataclass(frozen=True)
class Resources:
    """What DuckDB may use. None leaves its own default: all cores, and 80% of the memory."""

    threads: int | None = None
    memory_limit: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            whole("--threads", self.threads, 1, 1024)
        size = r"\d+(\.\d+)? ?[kmgt]i?b"
        if self.memory_limit is not None and not re.fullmatch(size, str(self.memory_limit).lower()):
            raise UsageError(f"--memory-limit is a size such as 4GB, not {self.memory_limit!r}.")

    def settings(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


def is_blank(path: Path) -> bool:
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def create(path: Path) -> bool:
    """Makes an empty database unless there is a file, and says whether it did."""
    if not is_blank(path):
        return False
    check_target(path, [])
    with replacing(path) as draft:
        duckdb.connect(
            str(draft), config={"storage_compatibility_version": STORAGE_VERSION}
        ).close()
    return True


def open_file(path: Path, *, write: bool) -> duckdb.DuckDBPyConnection:
    if is_blank(path):
        raise RecsqlError(
            f"There is no database at {path}. Run `recsql load FILE` first, or name one with --db."
        )
    # DuckDB would open a CSV as a database in memory, and fetch an extension for SQLite.
    with path.open("rb") as file:
        if file.read(12)[8:] != b"DUCK":
            raise RecsqlError(
                f"{path} is not a DuckDB database. --db names the database; "
                "a ratings file goes to `recsql load FILE`."
            )
    try:
        return duckdb.connect(str(path.absolute()), read_only=not write)
    except duckdb.Error as error:
        problem = ReadOnlyError if write else RecsqlError
        if "lock" in str(error).lower().replace("block", ""):
            holder = re.search(r"PID \d+", str(error))
            raise problem(
                f"{path} is locked by another program{f' ({holder[0]})' if holder else ''}, such "
                "as an open DuckDB shell. Close it. A shell started with `duckdb -readonly` lets "
                "recsql read, but not write."
            ) from error
        raise problem(f"Cannot open {path}{' for writing' if write else ''}: {error}") from error


def explained(error: BaseException) -> BaseException | None:
    """What to raise in place of a failure of DuckDB or of the system, if this is one."""
    # Ctrl-C during a query comes as a RuntimeError.
    if isinstance(error, duckdb.InterruptException) or error.args == ("Query interrupted",):
        return KeyboardInterrupt()
    if isinstance(error, duckdb.OutOfMemoryException):
        return RecsqlError(
            f"{str(error).splitlines()[0]}\nRaise --memory-limit, lower --threads, or free disk."
        )
    if isinstance(error, OSError) and error.filename:
        return RecsqlError(f"{error.filename}: {error.strerror}.")
    if isinstance(error, BrokenPipeError):
        return None
    expected = isinstance(error, duckdb.Error | OSError | UnicodeError)
    return RecsqlError(str(error).split("\n\n")[0]) if expected else None
