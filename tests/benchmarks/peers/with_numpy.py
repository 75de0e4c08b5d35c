"""A careful pandas + NumPy script: `run FILE`. Fixed lambdas, 10 iterations, one model."""

import sys

import numpy as np
import pandas as pd


def run(path):
    ratings = pd.read_csv(path, header=0, names=["user", "item", "rating", "timestamp"])
    user, users = pd.factorize(ratings.user)
    item, items = pd.factorize(ratings.item)
    pairs = np.sort(user * len(items) + item)
    if (pairs[1:] == pairs[:-1]).any():
        sys.exit("A pair is rated twice.")
    rating = ratings.rating.to_numpy()
    test = np.random.default_rng(0).random(len(rating)) < 0.2
    u, i, r = user[~test], item[~test], rating[~test]
    mu = r.mean()
    n_user, n_item = np.bincount(u, minlength=len(users)), np.bincount(i, minlength=len(items))
    s_user, s_item = np.bincount(u, r - mu, len(users)), np.bincount(i, r - mu, len(items))
    b_item = np.zeros(len(items))
    for _ in range(10):
        b_user = (s_user - np.bincount(u, b_item[i], len(users))) / (n_user + 15)
        b_item = (s_item - np.bincount(i, b_user[u], len(items))) / (n_item + 10)
    score = (mu + b_user[user[test]] + b_item[item[test]]).clip(r.min(), r.max())
    print(np.sqrt(np.mean((score - rating[test]) ** 2)))


if __name__ == "__main__":
    run(sys.argv[2])
