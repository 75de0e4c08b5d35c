"""The model and the split again, in NumPy and hashlib: independent answers for the tests."""

import hashlib
from types import SimpleNamespace

import numpy as np
import pandas as pd

P = 2147483647


def id_keys(seed, side, key):
    digest = hashlib.md5(f"{seed}:{side}:{key}".encode()).hexdigest()
    return int(digest[:8], 16) % P, int(digest[8:16], 16) % P


def hashes(ratings, seed=0, by="rating"):
    users = {key: id_keys(seed, "u", key) for key in set(ratings.user_id)}
    items = {key: id_keys(seed, "i", key) for key in set(ratings.item_id)}
    pairs = [(users[u], items[i]) for u, i in zip(ratings.user_id, ratings.item_id, strict=True)]
    return np.array([u[0] if by == "user" else (u[0] * i[0] + u[1] + i[1]) % P for u, i in pairs])


def fit(ratings, lambda_user="auto", lambda_item="auto", iterations=10, recenter=True):
    u, users = pd.factorize(ratings.user_id)
    i, items = pd.factorize(ratings.item_id)
    mu = ratings.rating.mean()
    rest = ratings.rating.to_numpy() - mu
    counts = np.bincount(u), np.bincount(i)
    given = lambda_user, lambda_item
    upcoming = [3.0 if value == "auto" else value for value in given]
    b_user, b_item = np.zeros(len(users)), np.zeros(len(items))
    for _ in range(iterations):
        lambdas, before = upcoming, np.concatenate([b_user, b_item])
        b_user = np.bincount(u, rest - b_item[i]) / (counts[0] + lambdas[0])
        b_item = np.bincount(i, rest - b_user[u]) / (counts[1] + lambdas[1])
        if recenter and any(lambdas):
            shift = lambdas[1] * b_item.sum() - lambdas[0] * b_user.sum()
            shift /= lambdas[0] * len(users) + lambdas[1] * len(items)
            b_user, b_item = b_user + shift, b_item - shift
        df = [(n / (n + value)).sum() for n, value in zip(counts, lambdas, strict=True)]
        noise = ((rest - b_user[u] - b_item[i]) ** 2).sum() / max(len(rest) - sum(df), 1)
        upcoming = [
            np.clip(noise * side_df / (bias**2).sum(), 0.1, 1000) if value == "auto" else value
            for value, side_df, bias in zip(given, df, (b_user, b_item), strict=True)
        ]
    return SimpleNamespace(
        mu=mu,
        users=pd.Series(b_user, users),
        items=pd.Series(b_item, items),
        lambdas=lambdas,
        noise=noise,
        last_change=np.sqrt(np.mean((np.concatenate([b_user, b_item]) - before) ** 2)),
        scale=(ratings.rating.min(), ratings.rating.max()),
    )


def errors(model, ratings):
    score = model.mu + ratings.user_id.map(model.users).fillna(0)
    score += ratings.item_id.map(model.items).fillna(0)
    return score.clip(*model.scale) - ratings.rating


def rmse(model, ratings):
    return np.sqrt(np.mean(errors(model, ratings) ** 2))


def fold_rmses(ratings, folds, **settings):
    """`folds` gives each rating's fold."""
    return [
        rmse(fit(ratings[folds != fold], **settings), ratings[folds == fold])
        for fold in np.unique(folds)
    ]


def top_items(ratings, item_biases, n):
    """Each user's best unrated items, by looking at every item."""
    order = sorted(item_biases.items(), key=lambda it: (-round(it[1], 10), it[0].encode()))
    rated = ratings.groupby("user_id").item_id.agg(set)
    best = {user: [it for it, _ in order if it not in seen][:n] for user, seen in rated.items()}
    return {user: items for user, items in best.items() if items}
