"""The ratings of new users, such as one person's export from another site."""

from dataclasses import replace

from recsql.answers import names
from recsql.fitting.intake import Intake, Request
from recsql.reading.sources import Source
from recsql.settings import Reading, Split
from recsql.storage.store import Store
from recsql.templates import sql


def read(store: Store, source: Source, reading: Reading) -> str:
    """A relation with the columns of `ratings`, by the stored ids and on the stored scale."""

    def prepare(staged: str) -> None:
        names.resolve_items(store, staged, strict=True)
        if reading.scale:
            store.session.execute(sql.rescale(staged, reading.scale, store.scale()))

    scaled = replace(reading, scale=reading.scale or store.settings.scale)
    request = Request([source], scaled, one_user=True)
    given = Intake(store.session, request, Split(), stored=store.beside(), prepare=prepare).ratings
    names.warn_unknown(
        store, given.source, "item", store.known("item"), "it says little of a taste"
    )
    return given.source
