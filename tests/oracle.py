"""The models and the split again, in NumPy and hashlib: independent answers for the tests."""

import hashlib
import math
from collections import defaultdict
from itertools import islice, permutations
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


def newest_first(ratings):
    """With each rating's hash `h` and time `t`. One without a time is the newest."""
    times = ratings.timestamp.fillna(np.inf) if "timestamp" in ratings else 0
    ordered = ratings.assign(h=hashes(ratings), t=times)
    return ordered.sort_values(["user_id", "t", "h"], ascending=[True, False, True])


def baskets(ratings, most):
    for _, theirs in newest_first(ratings).groupby("user_id"):
        runs = np.arange(len(theirs)) * math.ceil(len(theirs) / most) // len(theirs)
        yield from (basket for _, basket in theirs.groupby(runs))


def best(values, n):
    """The `n` largest positive of {id: value}, as pairs. Ties go by the id's bytes."""
    positive = [(key, value) for key, value in values.items() if round(value, 10) > 0]
    return sorted(positive, key=lambda it: (-round(it[1], 10), it[0].encode()))[:n]


def personal(ratings, liked_from=None, similar_items=50):
    threshold = (ratings.rating.mean() if liked_from is None else liked_from) - 1e-9
    likes = ratings[ratings.rating >= threshold]
    items = pd.Index(sorted(set(ratings.item_id)))
    n_likes = likes.item_id.value_counts().reindex(items, fill_value=0)
    together, with_any = defaultdict(lambda: np.zeros(len(items))), np.zeros(len(items))
    for basket in baskets(likes, 40):
        members, weight = items.get_indexer(basket.item_id), 1 / math.sqrt(len(basket))
        with_any[members] += weight * (len(basket) - 1)
        for member in members[basket.h.to_numpy() % n_likes.to_numpy()[members] < 500]:
            together[member][members[members != member]] += weight
    similar = {}
    for member, row in together.items():
        if row.any():
            (others,) = np.nonzero(row)
            surplus = row[others] / row.sum() - with_any[others] / with_any.sum()
            kept, n = (
                best(dict(zip(items[others], surplus, strict=True)), similar_items),
                n_likes.iloc[member],
            )
            total = sum(value for _, value in kept)
            similar[items[member]] = [(other, value / total * n / (n + 5)) for other, value in kept]
    popular = sorted(items, key=lambda item: (-n_likes[item], item.encode()))
    return SimpleNamespace(threshold=threshold, similar=similar, popular=popular)


def personal_lists(
    model, ratings, n=10, recency=20, eligible=None, include_rated=False, users=None
):
    """{user: [(item, score, because)]}, by looking at every item."""
    lists, likes = {}, newest_first(ratings[ratings.rating >= model.threshold])
    likes, rated = dict(list(likes.groupby("user_id"))), ratings.groupby("user_id").item_id.agg(set)
    for user in rated.index if users is None else users:
        barred = set() if include_rated else rated.get(user, set())
        parts, theirs = defaultdict(dict), likes.get(user)
        for like in [] if theirs is None else theirs[:100].itertuples():
            factor = recency / (recency + (theirs.t.to_numpy() > like.t).sum()) if recency else 1
            for other, weight in model.similar.get(like.item_id, []):
                if other not in barred and (eligible is None or other in eligible):
                    parts[other][like.item_id] = factor * weight
        scores = {item: sum(added.values()) for item, added in parts.items()}
        picks = [(item, score, best(parts[item], 1)[0][0]) for item, score in best(scores, n)]
        taken = barred | {item for item, _, _ in picks}
        filling = (
            it for it in model.popular if it not in taken and (eligible is None or it in eligible)
        )
        lists[user] = picks + [(item, 0, None) for item in islice(filling, n - len(picks))]
    return lists


def ranking_metrics(lists, test_likes, n_items, n=10):
    """lists: {user: [item]}. test_likes: {user: {item}}."""
    rows = []
    for user, liked in test_likes.items():
        hits = [item in liked for item in lists[user]]
        gains = 1 / np.log2(np.arange(n) + 2)
        ndcg = gains[: len(hits)] @ hits / gains[: len(liked)].sum()
        rows.append([sum(hits) / n, sum(hits) / len(liked), ndcg, any(hits)])
    listed = {item for user in test_likes for item in lists[user]}
    return [len(rows), *np.mean(rows, axis=0), len(listed) / n_items]


def neighbors(ratings, **settings):
    """A function from a user and an item to the neighbor offset."""
    model = fit(ratings, **settings)
    score = model.mu + ratings.user_id.map(model.users) + ratings.item_id.map(model.items)
    ratings, counts = ratings.assign(e=ratings.rating - score), dict(ratings.item_id.value_counts())

    def products(most):
        """{i: {j: each user's e_i * e_j}}, from about `most` ratings of i."""
        found = defaultdict(lambda: defaultdict(list))
        for members in cut:
            for (i, e_i, h), (j, e_j, _) in permutations(members, 2):
                if h % counts[i] < most:
                    found[i][j].append(e_i * e_j)
        return found

    cut = [list(zip(it.item_id, it.e, it.h, strict=True)) for it in baskets(ratings, 100)]
    agreements = [
        a * b
        for row in products(30).values()
        for it in row.values()
        for a, b in permutations(it, 2)
    ]
    trust = np.clip(100 * np.mean(agreements or [0]) / model.noise**2, 0, 1)
    kept = {
        i: best(
            {j: trust * sum(it) / (model.noise * (len(it) + 100)) for j, it in row.items()}, 100
        )
        for i, row in products(2000).items()
    }
    residuals = ratings.set_index(["user_id", "item_id"]).e.to_dict()

    def offset(user, item):
        rated = [(s, residuals[user, j]) for j, s in kept.get(item, []) if (user, j) in residuals]
        return sum(s * e for s, e in rated) / (sum(s for s, _ in rated) + 0.5)

    return offset
