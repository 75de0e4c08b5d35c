"""The commands: their arguments, their help, and the method that each one calls."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from recsql.cli.parameters import OUTPUT, database, parameters
from recsql.cli.terminal import Terminal, discard
from recsql.options import SOURCE, require
from recsql.settings import COMMANDS, DEFAULT_DATABASE, ITEMS, Dialect, Resources, Side

STORED_ROWS = [*database(DEFAULT_DATABASE), *OUTPUT]
FILES = click.Argument(["files"], nargs=-1)
SIDE = click.Argument(["side"], type=click.Choice(get_args(Side)))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


def _call(*arguments: Any, default_db: str | None = DEFAULT_DATABASE, **values: Any) -> None:
    """Calls this command's method with the options that were given, and prints its rows."""
    from recsql.cli.output import Output, Printing
    from recsql.engine.files import check_target
    from recsql.engine.session import Session

    context, given = click.get_current_context(), _given(values)
    name, path, schema = (
        str(context.command.name),
        given.pop("db", default_db),
        given.pop("schema", None),
    )
    require(path != "", "--db needs a path.")
    typed = context.get_parameter_source("schema") == click.core.ParameterSource.COMMANDLINE
    require(path or not typed, "--schema needs a database. Name it with --db.")
    resources = Resources(**{it: given.pop(it) for it in Resources.given(given)})
    to = Output(**{it: given.pop(it) for it in ("format", "output", "raw") if it in given})
    if to.output:
        inputs = [
            given.get(it.name) for it in COMMANDS[name].values() if it.kind in (SOURCE, ITEMS)
        ]
        files = arguments if FILES in context.command.params else ()
        check_target(to.output, [path, given.get("report"), *files, *inputs])
    session = Session(path or ":memory:", resources, Terminal(), shared=True)
    context.obj.append(session)
    try:
        getattr(Printing(session, schema, to, keep=path is not None), name)(*arguments, **given)
    except BrokenPipeError:
        # Click would take this for a failure; the reader has merely seen enough.
        discard(sys.stdout)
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


def command(
    *own: click.Parameter, shared: list[click.Parameter] = STORED_ROWS
) -> Callable[[Callable[..., None]], click.Command]:
    """A command with its `own` parameters, its options from `settings`, and the `shared` ones."""

    def register(function: Callable[..., None]) -> click.Command:
        declared = parameters(COMMANDS[function.__name__].values())
        return cli.command(params=[*own, *declared, *shared])(function)

    return register


@command(FILES, shared=[*database("none is kept"), *OUTPUT])
def run(files: tuple[str, ...], **values: Any) -> None:
    """Load, split, fit and evaluate in one go.

    \b
    Example:
      recsql run ratings.csv
      recsql run ratings.csv --by time --report report.html
    """
    _call(*files, default_db=None, **values)


@command(FILES)
def load(files: tuple[str, ...], **values: Any) -> None:
    """Read ratings into the database, and fit them.

    FILES are delimited text, Parquet, JSON or workbooks, long or wide; - is standard input.

    \b
    Example:
      recsql load ratings.csv --items movies.csv
      recsql load survey.xlsx --missing "Not seen" --append
    """
    _call(*files, **values)


@command()
def split(**values: Any) -> None:
    """Choose which ratings are held out for testing.

    \b
    Example:
      recsql split --by within-user --test-size 0.25 --seed 7
    """
    _call(**values)


@command()
def fit(**values: Any) -> None:
    """Store settings, and fit with them.

    An option that is not given takes its default.

    \b
    Example:
      recsql fit --lambda-user 15 --lambda-item 10 --iterations 20
    """
    _call(**values)


@command()
def evaluate(**values: Any) -> None:
    """Show each model's RMSE and MAE, or how good its lists are.

    \b
    Example:
      recsql evaluate --folds 5
      recsql evaluate --ranking
    """
    _call(**values)


@command(SIDE)
def biases(side: str, **values: Any) -> None:
    """List the users' or the items' biases, the highest first.

    \b
    Example:
      recsql biases items -o items.csv
    """
    _call(side, **values)


@command(click.Argument(["pair"], nargs=-1, metavar="[USER] [ITEM]"))
def predict(pair: tuple[str, ...], **values: Any) -> None:
    """Predict a user's rating of an item, given by id or title.

    \b
    Example:
      recsql predict 196 "Toy Story (1995)"
      recsql predict --pairs pairs.csv -o predictions.csv
      recsql predict --ratings mine.csv "Toy Story"
    """
    user = [None] if len(pair) == 1 and values["ratings"] else []
    require(
        len(pair) + len(user) == 2 or values["pairs"],
        "Give a user and an item, or else --pairs FILE.",
    )
    _call(*user, *pair, **values)


@command(click.Argument(["users"], nargs=-1))
def recommend(users: tuple[str, ...], **values: Any) -> None:
    """List the items that fit a user's taste, each with its reason.

    \b
    Example:
      recsql recommend 196 -n 5
      recsql recommend 196 --where "genres like '%Horror%'"
      recsql recommend --all -o top10.parquet
      recsql recommend --ratings mine.csv
    """
    _call(*users, **values)


@command(click.Argument(["items"], nargs=-1))
def similar(items: tuple[str, ...], **values: Any) -> None:
    """List what people who liked an item also liked.

    \b
    Example:
      recsql similar "Toy Story" -n 5
      recsql similar --all --into also_liked
    """
    _call(*items, **values)


@command()
def tune(**values: Any) -> None:
    """Compare lambdas, or the settings of the lists, by cross-validation.

    The fit's other options are the stored ones, unless they are given.

    \b
    Example:
      recsql tune --lambda-user 1,3,10 --lambda-item 1,3,10 --apply
    """
    _call(**values)


@command(SIDE)
def stability(side: str, **values: Any) -> None:
    """Show how far each bias moves between splits.

    \b
    Example:
      recsql stability items --repeats 10
    """
    _call(side, **values)


@command(
    click.Option(
        ["-o", "--output"], type=Path, metavar="FILE", required=True, help="The HTML file."
    ),
    shared=database(DEFAULT_DATABASE),
)
def report(output: Path, **values: Any) -> None:
    """Write one HTML page that explains the result.

    \b
    Example:
      recsql report -o report.html
    """
    _call(output, **values)


@command(
    click.Option(
        ["--dialect"], type=click.Choice(get_args(Dialect)), required=True, help="The warehouse."
    ),
    click.Option(["--source"], metavar="TABLE", required=True, help="The table of ratings."),
    shared=[],
)
def sql(**values: Any) -> None:
    """Print the pipeline as a script for a warehouse.

    \b
    Example:
      recsql sql --dialect postgres --source reviews --item product_id | psql -v ON_ERROR_STOP=1
    """
    from recsql import warehouse

    script = "".join(f"{statement};\n" for statement in warehouse.sql(**_given(values)))
    try:
        sys.stdout.write(script.replace(";\n--", ";\n\n--"))
    except BrokenPipeError:
        discard(sys.stdout)
