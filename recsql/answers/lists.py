"""`recommend`: each user's best items."""

from collections.abc import Sequence

from recsql.answers import names
from recsql.answers.asking import Asking
from recsql.answers.names import Id, id_text
from recsql.settings import Recommending
from recsql.templates import sql


def recommend(asking: Asking, users: Sequence[Id] | None, options: Recommending) -> str:
    """For the users named; without any, for the new users, or else for everyone."""
    session, store, named = asking.session, asking.store, None
    wanted = asking.known("user")
    if users is not None:
        wanted = named = session.table(sql.listed_users(list(dict.fromkeys(map(id_text, users)))))
        names.resolve_users(store, named)
        names.warn_unknown(store, named, "user", asking.known("user"), "its bias is taken as 0")
    elif asking.new_ratings:
        wanted = f"({sql.users_of(asking.new_ratings)})"
    session.messages.progress("Ranking")
    question = vars(options) | {
        "wanted": sql.given(wanted),
        "seen": sql.given(asking.ratings),
        "eligible": None,
        "clip": store.settings.fit.clip,
    }
    step = sql.list_step(question, asking.data, asking.fitted, session.prefix())
    return str(sql.titled(sql.chain(step), store.at, named))
