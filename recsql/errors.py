"""Every expected failure. The CLI prints them in one place."""


class RecsqlError(Exception):
    """Bad data or state. The message gives the cause and what mends it."""


class UsageError(RecsqlError, ValueError):
    """An option that is wrong whatever the data."""


class ReadOnlyError(RecsqlError):
    """The database must be written, and cannot be."""
