"""recsql's objects in a database: finds them, checks whose they are, and writes them."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from recsql.engine.session import Session
from recsql.errors import RecsqlError
from recsql.fitting.splitting import empty_side
from recsql.messages import some
from recsql.settings import Fit, Settings, Split, require
from recsql.templates import sql

FORMAT_VERSION = 1


class Store:
    """One schema of a database, as a command finds it. `settings` is None before the first load."""

    def __init__(self, session: Session, schema: str | None, *, loading: bool = False) -> None:
        require(schema != "", "--schema needs a name.")
        self.session = session
        catalog, current = session.tuples("select current_database(), current_schema()")[0]
        self._objects = session.rows(sql.existing_objects())
        homes = [
            row.schema_name
            for row in self._objects
            if row.name == "recsql_settings" and not row.temporary
        ]
        if schema is None and current not in homes and homes:
            if len(homes) > 1:
                raise RecsqlError(f"Ratings are in the schemas {some(homes)}. Pass --schema.")
            schema = homes[0]
        self.schema: str = schema or current
        # Python names objects in full. Stored SQL leaves out the catalog, which is the file's
        # name, and a schema with a catalog's name, which DuckDB would find ambiguous.
        self.at = f"{sql.quoted(catalog)}.{sql.quoted(self.schema)}."
        bare = self.schema.lower() in ("main", "temp", "system", catalog.lower())
        self._within = "" if bare else f"{sql.quoted(self.schema)}."
        self.ratings = f"{self.at}ratings"
        self.sides = f"{self.at}recsql_sides"

        self._refuse_hidden()
        self.written = False
        self.settings: Settings | None = None
        if self.schema.lower() in map(str.lower, homes):
            self.settings = self._read_settings()
        elif not loading:
            where = f"The schema {self.schema}" if schema else session.path or "The database"
            raise RecsqlError(f"{where} holds no ratings of recsql's. Run `recsql load` first.")

    @property
    def current(self) -> Settings:
        return self.settings or Settings()

    def _read_settings(self) -> Settings:
        row = self.session.row(f"select * from {self.at}recsql_settings")
        if row.format_version > FORMAT_VERSION:
            raise RecsqlError(
                f"This database has format {row.format_version}, from a newer recsql; "
                f"this one reads format {FORMAT_VERSION}. Upgrade recsql."
            )
        stored = json.loads(row.settings)
        return Settings(Split(**stored["split"]), Fit(**stored["fit"]))

    def _refuse_hidden(self) -> None:
        """A view that names `ratings` would read the caller's temporary table of that name."""
        hiding = [row.name for row in self._objects if row.temporary]
        if hiding and not self._within:
            raise RecsqlError(
                f"The temporary table or registered DataFrame {some(hiding)} hides recsql's own. "
                "Rename it, or give recsql a schema of its own with --schema recsql."
            )

    def refuse_foreign(self) -> None:
        """recsql replaces only what it made, which it knows by the comment.

        The shell's refit replaces `recsql_fit`, comment and all, so once the schema is recsql's,
        names that start with `recsql_` are too.
        """
        foreign = [
            row.name
            for row in self._objects + self.session.rows(sql.existing_macros())
            if row.schema_name.lower() == self.schema.lower()
            and not row.temporary
            and not (row.comment or "").startswith(sql.mark())
            and not (self.settings and row.name.startswith("recsql_"))
        ]
        if foreign:
            raise RecsqlError(
                f"The schema {self.schema} holds {some(foreign)}, which recsql did not create "
                "and will not replace. Give recsql a schema of its own, such as --schema recsql."
            )

    def is_current(self) -> bool:
        return bool(self.session.value(f"select is_current from {self.at}recsql_status"))

    def fitted(self, fitted_on: str) -> Mapping[str, Any]:
        """A stored fit's relations, as the scoring macros take them."""
        return dict(sql.stored_fit(self.at, fitted_on, self.current.fit.clip))

    def training_fit(self) -> Mapping[str, Any]:
        """The stored training fit, for a command that cannot do without one."""
        fitted = self.fitted("train")
        if not self.session.count(fitted["model"]):
            raise empty_side("train", self.current.split)
        return fitted

    def write(self, changes: Sequence[str], settings: Settings) -> None:
        """Makes the changes, and the views for the settings, in one transaction."""
        session = self.session
        session.messages.progress("Storing")
        with ExitStack() as after, session.transaction():
            if self.settings is None:
                session.execute(f"create schema if not exists {self.at[:-1]}")
                session.execute(*sql.create_tables(self.at))
            session.execute(*changes)
            if settings != self.settings:
                # DuckDB binds a new macro by the search path, not by the macro's own schema.
                path = session.value("select current_setting('search_path')")
                after.callback(session.set, {"search_path": path})
                session.set({"search_path": self.at[:-1]})
                stored = json.dumps(asdict(settings))
                session.execute(
                    *sql.create_views(self.at, self._within, settings, stored, FORMAT_VERSION)
                )
        self.settings, self.written = settings, True
