"""Click's options, from the declarations in `settings`, and those that only the CLI has."""

from collections.abc import Iterable
from pathlib import Path

import click

from recsql.options import FLAG, SWITCH, Option
from recsql.settings import Resources


def parameters(declared: Iterable[Option]) -> list[click.Parameter]:
    """Each is passed on only when given, so that its default and its check stay where they are."""
    return [_parameter(option) for option in declared]


def _parameter(option: Option) -> click.Option:
    kind, flag = option.kind, option.flag
    if kind is FLAG or kind is SWITCH:
        names = [f"{flag}/--no-{flag[2:]}" if kind is SWITCH else flag, option.name]
        return click.Option(names, is_flag=True, default=None, help=option.help)
    return click.Option(
        [flag, option.name],
        type=kind.read,
        metavar=kind.metavar,
        nargs=len(kind.metavar.split()),
        multiple=kind.repeatable,
        help=option.help,
    )


def database(default: str) -> list[click.Parameter]:
    return [
        click.Option(
            ["--db"],
            metavar="PATH",
            envvar="RECSQL_DB",
            help=f"The database (RECSQL_DB).  [default: {default}]",
        ),
        click.Option(
            ["--schema"],
            metavar="NAME",
            envvar="RECSQL_SCHEMA",
            help="The schema of recsql's tables in it (RECSQL_SCHEMA).",
        ),
        *parameters(Resources.declared().values()),
    ]


OUTPUT: list[click.Parameter] = [
    click.Option(
        ["--format"],
        type=click.Choice(["table", "csv", "json"]),
        help="How rows are printed.  [default: table]",
    ),
    click.Option(
        ["-o", "--output"],
        type=Path,
        metavar="FILE",
        help="Write to a .csv, .json or .parquet file.",
    ),
    click.Option(
        ["--raw"],
        is_flag=True,
        default=None,
        help="In CSV, leave text that a spreadsheet would run as it is.",
    ),
]
