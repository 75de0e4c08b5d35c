"""Reads sources as `load` does, without the fit: quick enough for hundreds of files."""

from functools import cache
from types import SimpleNamespace

from recsql.engine.connection import Resources
from recsql.engine.session import Session
from recsql.fitting import duplicates
from recsql.messages import Messages
from recsql.reading.staging import Staging
from recsql.settings import Reading
from recsql.templates import sql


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
        staging = Staging(reader, reading)
        for source in sources:
            staging.add(source)
        staging.finish()
        table = staging.table
        if repeated := duplicates.find(reader, sql.in_order([], table), reading.duplicates):
            table = f"({sql.settled(table, repeated.table)})"
        rows = reader.tuples(f"select user_id, item_id, rating, rated_at from {table} order by all")
    return SimpleNamespace(
        ratings=[row[:3] for row in rows], times=[row[3] for row in rows], said=reader.messages.text
    )
