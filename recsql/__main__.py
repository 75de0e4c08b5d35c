"""The process: its signals and its standard streams. It imports little until Ctrl-C is in hand."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

INTERRUPTED = 130


def main() -> None:
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    def pass_on(unraisable: "sys.UnraisableHookArgs") -> None:
        """Python swallows what a finalizer raises, and the command goes on to its end."""
        if not isinstance(unraisable.exc_value, KeyboardInterrupt):
            sys.__unraisablehook__(unraisable)
        signal.signal(signal.SIGINT, interrupt)

    # A command is short-lived: collecting garbage, as it runs, costs more than it frees.
    gc.disable()
    sys.unraisablehook = pass_on
    code = None
    try:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, interrupt)
        _open_streams()
        from recsql.cli import run

        code = run(None, lambda: interrupted)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    except BaseException:
        if not interrupted:
            raise
        if code is None:
            code = INTERRUPTED
            os.write(2, b"Interrupted. Nothing was stored.\n")
    # All is closed and flushed, so the interpreter need not take itself apart.
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def _open_streams() -> None:
    """A closed stream is an empty one. Left closed, its number would go to the next file opened."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


if __name__ == "__main__":
    main()
