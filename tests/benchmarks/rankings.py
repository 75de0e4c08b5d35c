"""nDCG@10 of recsql's lists and of the peers', on the same rows. Prints JSON.

python rankings.py FILE BY PEERS_PYTHON
"""

import json
import sys
import tempfile
from itertools import chain, islice
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1]))

import numpy as np
import oracle
import pandas as pd
from harness import HERE, output
from scipy import sparse

import recsql

PEERS = {
    "LensKit": ["lenskit", "ranked"],
    **{
        name: ["implicit", "lists", name.lower().replace("-", "")]
        for name in ("ALS", "cosine", "TF-IDF", "BM25")
    },
}


def ease(likes, users, penalty, most=5000, depth=2000):
    """{user: items, the best first}, among the most liked items."""
    items = likes.item_id.value_counts().index[:most]
    likes, everyone = likes[likes.item_id.isin(items)], pd.Index(likes.user_id.unique())
    cells = everyone.get_indexer(likes.user_id), items.get_indexer(likes.item_id)
    matrix = sparse.csr_array((np.ones(len(likes)), cells), (len(everyone), len(items)))
    inverse = np.linalg.inv((matrix.T @ matrix).toarray() + penalty * np.eye(len(items)))
    weights = np.eye(len(items)) - inverse / np.diag(inverse)
    asked = everyone.intersection(users)
    scores = matrix[everyone.get_indexer(asked)] @ weights
    return {
        user: items[np.argsort(-row)[:depth]]
        for user, row in zip(asked, scores, strict=True)
        if row.any()
    }


def main(path, by, python):
    implicit = "lastfm" in path
    with recsql.connect() as db:
        ours = db.run(path, by=by, ranking=True, implicit=implicit).set_index("model").ndcg
        # The prefix keeps the ids as text for the peers.
        rows = db.query("select 'x' || columns('_id'), rating, split from split_ratings")
    rows.columns = ["user_id", "item_id", "rating", "split"]
    if implicit:
        rows["rating"] = 1
    train, test = (rows[rows.split == side].drop(columns="split") for side in ("train", "test"))
    likes, test_likes = (it[it.rating >= train.rating.mean() - 1e-9] for it in (train, test))
    wanted, rated = (dict(it.groupby("user_id").item_id.agg(set)) for it in (test_likes, train))
    popular = list(likes.item_id.value_counts().index)

    def ndcg(lists):
        """As in recsql, rated items are left out, and a short list is filled with popular ones."""

        def full(user):
            taken = set(rated.get(user, ()))
            offers = chain(lists.get(user, ()), popular)
            return list(islice((it for it in offers if it not in taken and not taken.add(it)), 10))

        return oracle.ranking_metrics({user: full(user) for user in wanted}, wanted, 1)[3]

    found = {"recsql": ours["personal"], "popular": ours["popular"]}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "train.csv", Path(folder) / "lists.parquet"
        train.to_csv(source, index=False)
        for name, (peer, *words) in PEERS.items():
            output(python, HERE / "peers" / f"with_{peer}.py", *words, source, target)
            with recsql.connect() as reader:
                lists = reader.connection.execute(f"from '{target}' order by rank").df()
            found[name] = ndcg(dict(lists.groupby("user_id").item_id.agg(list)))
    found["EASE"] = max(ndcg(ease(likes, list(wanted), it)) for it in (30, 100, 300))
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
