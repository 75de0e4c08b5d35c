"""LensKit's bias model: `run FILE`, or `recommend FILE OUT` for every user's top 10."""

import sys

import numpy as np
import pandas as pd
from lenskit.basic import BiasModel, BiasScorer
from lenskit.data import from_interactions_df


def read(path):
    names = ["user_id", "item_id", "rating", "timestamp"]
    return pd.read_csv(path, header=0, names=names, engine="pyarrow")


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


def recommend(path, output):
    from lenskit import batch, topn_pipeline

    data = from_interactions_df(read(path))
    pipeline = topn_pipeline(BiasScorer(damping={"user": 15, "item": 10}))
    pipeline.train(data)
    batch.recommend(pipeline, data.users.ids(), 10).to_df().to_parquet(output)


if __name__ == "__main__":
    {"run": run, "recommend": recommend}[sys.argv[1]](*sys.argv[2:])
