"""Surprise: `run FILE`, `svd FILE`, `tune FILE` (25 cells, 5 folds), or `folds FILE`."""

import csv
import json
import sys
from pathlib import Path
from statistics import mean

from surprise import SVD, BaselineOnly, Dataset, KNNBaseline, Reader, accuracy
from surprise.model_selection import GridSearchCV, train_test_split


def read(path):
    columns = "user item rating timestamp"
    reader = Reader(line_format=columns, sep=",", rating_scale=(0.5, 5), skip_lines=1)
    return Dataset.load_from_file(path, reader)


def run(path, model=None):
    train, test = train_test_split(read(path), test_size=0.2, random_state=0)
    print(
        accuracy.rmse((model or BaselineOnly(verbose=False)).fit(train).test(test), verbose=False)
    )


def tune(path):
    lambdas = [1, 2, 5, 10, 20]
    grid = {"bsl_options": {"reg_u": lambdas, "reg_i": lambdas}, "verbose": [False]}
    search = GridSearchCV(BaselineOnly, grid, measures=["rmse"], cv=5, n_jobs=-1)
    search.fit(read(path))
    print(search.best_score["rmse"])


def folds(path):
    """Mean RMSE over the folds of a file of user, item, rating and fold."""
    with Path(path).open(newline="") as file:
        rows = [(user, item, float(rating), fold) for user, item, rating, fold in csv.reader(file)]
    scale = min(row[2] for row in rows), max(row[2] for row in rows)
    data = Dataset(Reader(rating_scale=scale))
    errors = {"BaselineOnly": [], "SVD": [], "KNNBaseline": []}
    for fold in sorted({row[3] for row in rows}):
        train = data.construct_trainset([row for row in rows if row[3] != fold])
        test = [row[:3] for row in rows if row[3] == fold]
        items = {"name": "pearson_baseline", "user_based": False}
        knn = KNNBaseline(sim_options=items, verbose=False)
        for model in BaselineOnly(verbose=False), SVD(random_state=0), knn:
            predictions = model.fit(train).test(test)
            errors[type(model).__name__].append(accuracy.rmse(predictions, verbose=False))
    print(json.dumps({name: mean(values) for name, values in errors.items()}))


if __name__ == "__main__":
    jobs = {"run": run, "svd": lambda path: run(path, SVD()), "tune": tune, "folds": folds}
    jobs[sys.argv[1]](*sys.argv[2:])
