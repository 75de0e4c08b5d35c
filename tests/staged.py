"""Reads sources as `load` does, without the fit: quick enough for hundreds of files."""

from functools import cache
from types import SimpleNamespace

from recsql.engine.session import Session
from recsql.fitting.intake import Intake, Request
from recsql.messages import Messages
from recsql.settings import Reading, Resources, Split


class Notes(Messages):
    text = ""

    def note(self, text):
        self.text += text + "\n"


@cache
def session():
    return Session(":memory:", Resources(), Notes())


def read(*sources, **options):
    """The (user, item, rating) triples, sorted; the times in the same order; what was said."""
    reader, reading = session(), Reading(**options)
    reader.messages.text = ""
    with reader.command():
        table = Intake(reader, Request(sources, reading), Split()).ratings.source
        rows = reader.tuples(f"select user_id, item_id, rating, rated_at from {table} order by all")
    return SimpleNamespace(
        ratings=[row[:3] for row in rows], times=[row[3] for row in rows], said=reader.messages.text
    )
