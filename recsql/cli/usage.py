"""The commands: their options, their help, and the method that each one calls."""

import sys
from pathlib import Path
from typing import Any

import click

from recsql.cli import parameters as options
from recsql.cli.parameters import flag, option
from recsql.cli.terminal import Terminal
from recsql.settings import (
    DEFAULT_DATABASE,
    DEFAULT_MODEL,
    SCRIPT_SCHEMA,
    TUNING_FOLDS,
    Dialect,
    require,
)

INPUTS = ("test", "items", "pairs", "ratings", "against")
stored_rows = options.group(options.database(), options.output)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


def _call(
    method: str, *arguments: Any, default_db: str | None = DEFAULT_DATABASE, **values: Any
) -> None:
    """Calls a method of `Commands` with the options that were given, and prints its rows."""
    from recsql.cli.output import Output, Printing
    from recsql.engine.connection import Resources
    from recsql.engine.files import check_target
    from recsql.engine.session import Session

    given = _given(values)
    database = given.pop("db", default_db)
    require(database != "", "--db needs a path.")
    resources = Resources(given.pop("threads", None), given.pop("memory_limit", None))
    to = Output(**{name: given.pop(name) for name in ("format", "output", "raw") if name in given})
    if to.output:
        files = arguments if method in ("load", "run") else ()
        check_target(to.output, [database, given.get("report"), *files, *map(given.get, INPUTS)])
    session = Session(database or ":memory:", resources, Terminal(), shared=True)
    try:
        commands = Printing(session, given.pop("schema", None), to, keep=database is not None)
        getattr(commands, method)(*arguments, **given)
    except BrokenPipeError:
        # Click would take this for a failure; the reader has merely seen enough.
        raise click.exceptions.Exit from None
    finally:
        session.close()


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="recsql")
def cli() -> None:
    """A recommender that lives in the database.

    \b
    Example:
      recsql run ratings.csv
      recsql load ratings.csv --items movies.csv
      recsql recommend 196
    """


@cli.command()
@options.load
@options.split
@options.fit
@options.evaluate
@option("--report", type=Path, metavar="FILE", about="Also write the HTML report.")
@options.database("none is kept")
@options.output
def run(files: tuple[str, ...], **values: Any) -> None:
    """Load, split, fit and evaluate in one go.

    \b
    Example:
      recsql run ratings.csv
      recsql run ratings.csv --by time --report report.html
    """
    _call("run", *files, default_db=None, **values)


@cli.command()
@options.load
@stored_rows
def load(files: tuple[str, ...], **values: Any) -> None:
    """Read ratings into the database, and fit them.

    FILES are delimited text, Parquet, JSON or workbooks, long or wide; - is standard input.

    \b
    Example:
      recsql load ratings.csv --items movies.csv
      recsql load survey.xlsx --missing "Not seen" --append
    """
    _call("load", *files, **values)


@cli.command()
@options.split
@stored_rows
def split(**values: Any) -> None:
    """Choose which ratings are held out for testing.

    \b
    Example:
      recsql split --by within-user --test-size 0.25 --seed 7
    """
    _call("split", **values)


@cli.command()
@options.fit
@stored_rows
def fit(**values: Any) -> None:
    """Store settings, and fit with them.

    An option that is not given takes its default.

    \b
    Example:
      recsql fit --lambda-user 15 --lambda-item 10 --iterations 20
    """
    _call("fit", **values)


@cli.command()
@options.evaluate
@stored_rows
def evaluate(**values: Any) -> None:
    """Show each model's RMSE and MAE.

    \b
    Example:
      recsql evaluate --folds 5
    """
    _call("evaluate", **values)


@cli.command()
@options.side
@flag("--train", about="From the fit on the training rows.")
@stored_rows
def biases(side: str, **values: Any) -> None:
    """List the users' or the items' biases, the highest first.

    \b
    Example:
      recsql biases items -o items.csv
    """
    _call("biases", side, **values)


@cli.command()
@click.argument("user", required=False)
@click.argument("item", required=False)
@option("--pairs", metavar="FILE", about="A file of users and items; one row out per row in.")
@options.new_ratings
@options.model
@stored_rows
def predict(user: str | None, item: str | None, **values: Any) -> None:
    """Predict a user's rating of an item, given by id or title.

    \b
    Example:
      recsql predict 196 "Toy Story (1995)"
      recsql predict --pairs pairs.csv -o predictions.csv
      recsql predict --ratings mine.csv "Toy Story"
    """
    if item is None and values["ratings"]:
        user, item = None, user
    _call("predict", user, item, **values)


@cli.command()
@click.argument("users", nargs=-1)
@flag("--all", about="For every user.")
@options.new_ratings
@options.ranking
@stored_rows
def recommend(users: tuple[str, ...], **values: Any) -> None:
    """List the best items that users have not rated.

    \b
    Example:
      recsql recommend 196 -n 5
      recsql recommend --all -o top10.parquet
      recsql recommend --ratings mine.csv
    """
    _call("recommend", *users, **values)


@cli.command()
@options.grid
@option(
    "--folds",
    type=int,
    metavar="K",
    about="Folds of the training rows; 0 sorts by test RMSE.",
    shown=TUNING_FOLDS,
)
@flag("--apply", about="Store the winner, and fit with it.")
@stored_rows
def tune(**values: Any) -> None:
    """Compare lambdas by cross-validation.

    The fit's other options are the stored ones, unless they are given.

    \b
    Example:
      recsql tune --lambda-user 1,3,10 --lambda-item 1,3,10 --apply
    """
    _call("tune", **values)


@cli.command()
@options.side
@option("--repeats", type=int, metavar="N", about="Show the spread over N seeds.")
@option("--against", metavar="FILE", about="A file that gives the second split.")
@options.split_column
@option(
    "--model",
    type=click.Choice(["plain", "regularized"]),
    about="Whose biases.",
    shown=DEFAULT_MODEL,
)
@stored_rows
def stability(side: str, **values: Any) -> None:
    """Show how far each bias moves between splits.

    \b
    Example:
      recsql stability items --repeats 10
    """
    _call("stability", side, **values)


@cli.command()
@option("-o", "--output", type=Path, metavar="FILE", required=True, about="The HTML file.")
@options.database()
def report(output: Path, **values: Any) -> None:
    """Write one HTML page that explains the result.

    \b
    Example:
      recsql report -o report.html
    """
    _call("report", output, **values)


@cli.command()
@option("--dialect", type=options.choice(Dialect), required=True, about="The warehouse.")
@option("--source", metavar="TABLE", required=True, about="The table of ratings.")
@option("--schema", metavar="NAME", about="Where the results are built.", shown=SCRIPT_SCHEMA)
@options.source_columns
@options.split
@options.fit
@options.ranking
def sql(**values: Any) -> None:
    """Print the pipeline as a script for a warehouse.

    \b
    Example:
      recsql sql --dialect postgres --source reviews --item product_id | psql -v ON_ERROR_STOP=1
    """
    from recsql import warehouse

    script = "".join(f"{statement};\n" for statement in warehouse.sql(**_given(values)))
    sys.stdout.write(script.replace(";\n--", ";\n\n--"))
