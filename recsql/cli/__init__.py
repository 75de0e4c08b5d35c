"""The command line. Every expected failure is printed here."""

import gc
import io
import os
import sys

import click

from recsql.cli.terminal import say
from recsql.cli.usage import cli
from recsql.errors import RecsqlError, UsageError


def main() -> None:
    # A command is short-lived: collecting garbage, as it runs or ends, costs more than it frees.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """The exit code: 0, 1 for bad data or state, 2 for bad usage, 130 after Ctrl-C."""
    try:
        code = cli.main(arguments, prog_name="recsql", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "recsql"
        say(f"Error: {error.format_message()}\nSee `{command} --help`.")
        return 2
    except RecsqlError as error:
        say("\n".join([f"Error: {error}", *getattr(error, "__notes__", [])]))
        return 2 if isinstance(error, UsageError) else 1
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return 130
    except OSError as error:
        # Python would fail once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {error}")
            return 1
        return 0
    return code or 0
