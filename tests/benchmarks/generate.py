"""Seeded ratings with long-tailed users and items and with tastes, written as CSV.

python generate.py NAME SEED PATH
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

GENRES = 20


@dataclass(frozen=True)
class Shape:
    ratings: int
    users: int
    items: int
    text_ids: bool = False
    shuffled: bool = False
    # The share of a user's choices that follow their taste.
    taste: float = 0.6


SHAPES = {
    "100k": Shape(100_000, 700, 9_000),
    "1m": Shape(1_000_000, 6_000, 3_700),
    "10m": Shape(10_000_000, 70_000, 11_000),
    "sparse": Shape(5_000_000, 1_500_000, 400_000),
    "1m-tasteless": Shape(1_000_000, 6_000, 3_700, taste=0),
    "10m-text": Shape(10_000_000, 70_000, 11_000, text_ids=True),
    "10m-shuffled": Shape(10_000_000, 70_000, 11_000, shuffled=True),
    "100m": Shape(100_000_000, 480_000, 18_000),
}


def long_tail(rng, weights, size):
    """Draws from the ids 0, 1, ... in proportion to their weights."""
    counts = rng.multinomial(size, weights / weights.sum())
    return rng.permutation(np.repeat(np.arange(len(weights)), counts))


def genres_of(users, items):
    """An item's genre, and a user's two favourite ones. Popularity is independent of both."""
    return items % GENRES, (users % GENRES, users // GENRES % GENRES)


def drawn_pairs(rng, shape, size):
    """Users and items whose activity is log-normal. Most draws come from a favourite genre."""
    activity, popularity = (rng.lognormal(sigma=1.3, size=it) for it in (shape.users, shape.items))
    users, items = long_tail(rng, activity, size), long_tail(rng, popularity, size)
    genre, favourites = genres_of(users, np.arange(shape.items))
    wanted = np.where(rng.random(size) < 0.5, *favourites)
    wanted[rng.random(size) >= shape.taste] = -1
    for each in range(GENRES):
        among, places = np.flatnonzero(genre == each), np.flatnonzero(wanted == each)
        items[places] = among[long_tail(rng, popularity[among], len(places))]
    return users * shape.items + items


def distinct_pairs(rng, shape):
    """Sorted codes `user * items + item`. Every user and item has at least one rating."""
    everyone = np.arange(max(shape.users, shape.items))
    pairs = np.sort(everyone % shape.users * shape.items + rng.permutation(everyone) % shape.items)
    both = np.sort(np.concatenate([pairs, drawn_pairs(rng, shape, 2 * shape.ratings)]))
    both = both[np.concatenate([[True], both[1:] != both[:-1]])]
    spare = np.ones(len(both), dtype=bool)
    spare[np.searchsorted(both, pairs)] = False
    dropped = rng.choice(np.flatnonzero(spare), len(both) - shape.ratings, replace=False)
    return np.delete(both, dropped)


def ratings(shape, seed):
    """Half stars from 0.5 to 5: a mean, two biases, a taste for genres and noise."""
    rng = np.random.default_rng(seed)
    pairs = distinct_pairs(rng, shape)
    if shape.shuffled:
        rng.shuffle(pairs)
    user, item = np.divmod(pairs, shape.items)
    genre, favourites = genres_of(user, item)
    score = (
        3.5
        + shape.taste * (((genre == favourites[0]) | (genre == favourites[1])) - 0.5)
        + rng.normal(0, 0.4, shape.users)[user]
        + rng.normal(0, 0.5, shape.items)[item]
        + rng.normal(0, 0.85, len(pairs))
    )
    return pd.DataFrame(
        {
            "user": user + 1,
            "item": item + 1,
            "rating": np.clip(np.round(score * 2) / 2, 0.5, 5),
            "timestamp": rng.integers(10**9, 17 * 10**8, len(pairs)),
        }
    )


def write_shape(name, seed, path):
    table = duckdb.from_df(ratings(SHAPES[name], seed))
    if SHAPES[name].text_ids:
        table = table.project(
            """'A' || upper(md5("user"::text)[:13]) as "user",
            'B' || upper(md5(item::text)[:9]) as item, rating, timestamp"""
        )
    table.write_csv(str(path))


def write_awkward(name, seed, path):
    """Files that stress something other than the number of ratings."""
    rng = np.random.default_rng(seed)
    if name == "matrix":
        cells = np.where(rng.random((20_000, 1_000)) < 0.3, rng.integers(1, 6, (20_000, 1_000)), 0)
        frame = pd.DataFrame(cells).add_prefix("item ").astype(str).replace("0", "")
        frame.rename_axis("user").to_csv(path)
        return
    frame = ratings(SHAPES["100k" if name == "workbook" else "1m"], seed)
    many = np.arange(10_000, 110_000)
    if name == "workbook":
        frame.to_excel(path, index=False, engine="openpyxl")
    elif name == "heavy-user":
        pd.concat([frame, frame[: len(many)].assign(user=1, item=many)]).to_csv(path, index=False)
    elif name == "popular-item":
        everyone = pd.DataFrame({"user": [*frame.user.unique(), *many], "item": 0, "rating": 4})
        pd.concat([frame, everyone]).astype({"timestamp": "Int64"}).to_csv(path, index=False)
    elif name == "duplicates":
        pd.concat([frame, frame[::10].assign(rating=3)]).to_csv(path, index=False)
    elif name == "untidy":
        frame["user"] = "Zoë " + frame.user.astype(str)
        frame["timestamp"] = pd.to_datetime(frame.timestamp, unit="s")
        style = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
        frame.to_csv(path, index=False, encoding="cp1252", lineterminator="\r\n", **style)
    elif name == "json":
        frame.to_json(path, orient="records", lines=True)
    else:
        duckdb.from_df(frame).write_parquet(str(path))


if __name__ == "__main__":
    name, seed, path = sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])
    draft = path.with_name(f"draft-{path.name}")
    (write_shape if name in SHAPES else write_awkward)(name, seed, draft)
    draft.replace(path)
