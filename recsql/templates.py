"""Calls the Jinja macros of `sql/`, and supplies what dbt would."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

from recsql.errors import UsageError

PACKAGE = Path(__file__).parent
# A wheel holds the macros inside the package; a checkout has them beside it.
SQL = PACKAGE / "_sql" if (PACKAGE / "_sql").is_dir() else PACKAGE.parent / "sql"


class _Returned(Exception):  # noqa: N818
    """How dbt's `return()` leaves a macro."""


def _return(value: object) -> NoReturn:
    raise _Returned(value)


def _refuse(message: str) -> NoReturn:
    raise UsageError(message)


@cache
def _files() -> dict[str, str]:
    """The file of each macro, so that a command compiles only those that it calls."""
    return {
        name: path.relative_to(SQL).as_posix()
        for path in SQL.glob("*/*.sql")
        for name in re.findall(r"{% macro (\w+)", path.read_text(encoding="utf-8"))
    }


def _compiled(dialect: str) -> jinja2.BytecodeCache | None:
    """Compiled macros are kept beside Python's own bytecode: compiling outlasts a small fit."""
    folder = PACKAGE / "__pycache__"
    if not os.access(folder if folder.exists() else PACKAGE, os.W_OK):
        return None
    folder.mkdir(exist_ok=True)
    return jinja2.FileSystemBytecodeCache(str(folder), f"{dialect}-%s.jinja")


class Macros:
    """The `recsql` namespace of the macros, for one engine: `Macros("duckdb").id_keys(...)`."""

    def __init__(self, dialect: str) -> None:
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(SQL),
            bytecode_cache=_compiled(dialect),
            extensions=["jinja2.ext.do"],
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals |= {
            "recsql": self,
            "return": _return,
            "target": SimpleNamespace(type=dialect),
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
        }

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _files():
            raise AttributeError(name)
        macro = getattr(self._environment.get_template(_files()[name]).module, name)

        def call(*args: object, **kwargs: object) -> object:
            try:
                return macro(*args, **kwargs).strip()
            except _Returned as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call


sql = Macros("duckdb")
