"""`implicit`, with its defaults: `lists MODEL FILE OUT` writes every user's top 10."""

import os
import sys

# As its docs advise: its own threads use the cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender, TFIDFRecommender
from likes import Likes

MODELS = {
    "als": lambda: AlternatingLeastSquares(random_state=0),
    "cosine": CosineRecommender,
    "tfidf": TFIDFRecommender,
    "bm25": BM25Recommender,
}


def lists(name, path, output):
    data, model = Likes(path), MODELS[name]()
    model.fit(data.liked, show_progress=False)
    users = np.arange(len(data.users))
    # It leaves out the items that the matrix holds. Those that a user disliked weigh nothing.
    items, _ = model.recommend(users, data.liked_among_rated, N=10)
    data.write(users, items, output)


if __name__ == "__main__":
    lists(*sys.argv[2:])
