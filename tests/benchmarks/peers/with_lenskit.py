"""LensKit. `run FILE` tests its bias model. `lists FILE OUT` writes each top 10 by item-kNN, and
`ranked FILE OUT` enough of each list to leave out the disliked items afterwards."""

import sys

import numpy as np
import pandas as pd
from lenskit.basic import BiasModel
from lenskit.data import from_interactions_df


def read(path):
    names = ["user_id", "item_id", "rating", "timestamp"]
    return pd.read_csv(path, engine="pyarrow").set_axis(names, axis="columns")


def run(path):
    """Scores the test rows in one vectorized step, which is LensKit at its fastest."""
    ratings = read(path)
    held_out = np.random.default_rng(0).random(len(ratings)) < 0.2
    train, test = ratings[~held_out], ratings[held_out]
    model = BiasModel.learn(from_interactions_df(train), damping={"user": 15, "item": 10})
    score = np.full(len(test), model.global_bias)
    for ids, vocabulary, biases in [
        (test.user_id, model.users, model.user_biases),
        (test.item_id, model.items, model.item_biases),
    ]:
        numbers = vocabulary.numbers(ids.to_numpy(), missing="negative")
        score += np.where(numbers >= 0, biases[numbers], 0)
    error = score.clip(train.rating.min(), train.rating.max()) - test.rating
    print(np.sqrt(np.mean(error**2)))


def lists(path, output, deep=False):
    from lenskit import batch, topn_pipeline
    from lenskit.knn import ItemKNNScorer

    ratings = pd.read_csv(path, engine="pyarrow").iloc[:, :3]
    ratings.columns = ["user_id", "item_id", "rating"]
    liked = ratings.rating >= ratings.rating.mean() - 1e-9
    data = from_interactions_df(ratings.loc[liked, ["user_id", "item_id"]])
    pipeline = topn_pipeline(ItemKNNScorer(feedback="implicit"))
    pipeline.train(data)
    n = 10 + (int((~liked).groupby(ratings.user_id).sum().max()) if deep else 0)
    batch.recommend(pipeline, data.users.ids(), n).to_df().to_parquet(output)


if __name__ == "__main__":
    jobs = {"run": run, "lists": lists, "ranked": lambda *files: lists(*files, deep=True)}
    jobs[sys.argv[1]](*sys.argv[2:])
