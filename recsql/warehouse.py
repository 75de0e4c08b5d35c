"""The whole pipeline as a script, for ratings that stay in their warehouse."""

import re
from typing import Unpack

from recsql.options import ScriptOptions, check_names, part
from recsql.settings import (
    SCRIPT_SCHEMA,
    Dialect,
    Fit,
    Ranking,
    SourceColumns,
    Split,
    name_parts,
    one_of,
    require,
    split_from,
)
from recsql.templates import Macros

# What a quoted name cannot hold: Spark substitutes ${...} anywhere, and BigQuery reads escapes.
UNQUOTABLE = {"spark": r"\$\{|[;\\]", "bigquery": r"[`\\]"}


def sql(
    dialect: Dialect, source: str, *, schema: str = SCRIPT_SCHEMA, **options: Unpack[ScriptOptions]
) -> list[str]:
    """The statements that build every result in `schema` from the table `source`, in order."""
    check_names(options, ScriptOptions)
    one_of("--dialect", dialect, Dialect)
    columns = SourceColumns(**part(options, SourceColumns))
    split = split_from(part(options, Split), given=columns.split_column is not None)
    require(columns.time or split.by != "time", "--by time needs --time COLUMN.")
    fit, ranking = Fit(**part(options, Fit)), Ranking(**part(options, Ranking))
    merged = vars(columns) | vars(split) | vars(fit) | vars(ranking)

    for name in source, schema, *filter(None, vars(columns).values()):
        forbidden = re.search(UNQUOTABLE.get(dialect, r"\x00") + r"|[\x00-\x1f]", name)
        require(name and not forbidden, f"{name!r} cannot be a name in a {dialect} script.")
    macros = Macros(dialect)
    table, home = ([macros.stored_name(it) for it in name_parts(name)] for name in (source, schema))
    require(
        table and 1 <= len(home) <= 2, "--source is [schema.]table; --schema is [catalog.]schema."
    )
    name = table[-1].lower()
    taken = name in macros.results("", merged) or name.startswith("recsql_")
    require(
        not taken or (len(table) > 1 and table[-2].lower() != home[-1].lower()),
        f"The script makes a table called {name} itself. "
        "Name the source with its schema, and build in another --schema.",
    )
    return list(macros.script(table, home, merged))
