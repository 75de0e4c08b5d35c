"""The command line. Every expected failure is printed here."""

import sys
from collections.abc import Callable
from typing import Any

import click

from recsql.cli.terminal import discard, say
from recsql.cli.usage import cli
from recsql.errors import RecsqlError, UsageError


def run(arguments: list[str] | None, interrupted: Callable[[], bool] = bool) -> int:
    """The exit code: 0, 1 for bad data or state, 2 for bad usage, 130 after Ctrl-C.

    Without `arguments` Click takes the process's own, and on Windows expands their wildcards.
    `interrupted` tells of a Ctrl-C that a library has turned into an error of its own.
    """
    sessions: list[Any] = []
    try:
        code = cli.main(arguments, prog_name="recsql", standalone_mode=False, obj=sessions)
        sys.stdout.flush()
    except BaseException as error:
        outcome = sessions[-1].outcome if sessions else ""
        if interrupted() or isinstance(error, click.Abort | KeyboardInterrupt):
            say(f"Interrupted. {outcome or 'No ratings or settings were changed.'}")
            return 130
        return _report(error, outcome)
    return code or 0


def _report(error: BaseException, outcome: str) -> int:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        say(error.format_message())
        return error.exit_code
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "recsql"
        say(f"Error: {error.format_message()}\nSee `{command} --help`.")
        return 2
    if isinstance(error, RecsqlError):
        say("\n".join([f"Error: {error}", *getattr(error, "__notes__", [])]))
        return 2 if isinstance(error, UsageError) else 1
    if not isinstance(error, OSError):
        raise error
    discard(sys.stdout)
    if isinstance(error, BrokenPipeError):
        return 0
    say(f"Error: {error}\n{outcome}".strip())
    return 1
