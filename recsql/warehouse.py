"""The whole pipeline as a script, for ratings that stay in their warehouse."""

import re
from collections.abc import Mapping
from typing import Any

from recsql.options import refuse, require, takes
from recsql.settings import (
    COMMANDS,
    DIALECT,
    MODELS,
    NAME,
    Dialect,
    Fit,
    Ranking,
    Script,
    Split,
    Taste,
    name_parts,
)
from recsql.templates import Macros

# What a quoted name cannot hold: Spark substitutes ${...} anywhere, and BigQuery reads escapes.
UNQUOTABLE = {"spark": r"\$\{|[;\\]", "bigquery": r"[`\\]"}


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Every option, with its default where it is not given."""
    script = Script.among(options)
    split = Split.asked(options, given=script.split_column is not None)
    require(script.time or not split.needs_times, f"--by {split.by} needs --time COLUMN.")
    if "score" in MODELS[Ranking.among(options).model]:
        refuse(options, Taste.declared(), "goes with --model personal.")
    return vars(script) | vars(split) | vars(Fit.among(options)) | vars(Ranking.among(options))


@takes(COMMANDS["sql"])
def sql(dialect: Dialect, source: str, **options: Any) -> list[str]:
    """The statements that build every result in `schema` from the table `source`, in order."""
    DIALECT.checked("--dialect", dialect)
    NAME.checked("--source", source)
    merged = checked_options(options)
    schema = merged["schema"]
    for name in source, *(merged[it] for it in Script.declared() if isinstance(merged[it], str)):
        forbidden = re.search(UNQUOTABLE.get(dialect, r"\x00") + r"|[\x00-\x1f]", name)
        require(name and not forbidden, f"{name!r} cannot be a name in a {dialect} script.")
    macros = Macros(dialect)
    table, home = ([macros.stored_name(it) for it in name_parts(name)] for name in (source, schema))
    require(
        table and 1 <= len(home) <= 2, "--source is [schema.]table; --schema is [catalog.]schema."
    )
    name = table[-1].lower()
    taken = name in macros.table_results(source, "", merged) or name.startswith("recsql_")
    require(
        not taken or (len(table) > 1 and table[-2].lower() != home[-1].lower()),
        f"The script makes a table called {name} itself. "
        "Name the source with its schema, and build in another --schema.",
    )
    return list(macros.script(table, home, merged))
