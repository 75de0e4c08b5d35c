"""Surprise: `run FILE`, `tune FILE` (25 cells, 5 folds), or `folds FILE` for given folds."""

import csv
import json
import sys
from pathlib import Path
from statistics import mean

from surprise import SVD, BaselineOnly, Dataset, Reader, accuracy
from surprise.model_selection import GridSearchCV, train_test_split


def read(path):
    columns = "user item rating timestamp"
    reader = Reader(line_format=columns, sep=",", rating_scale=(0.5, 5), skip_lines=1)
    return Dataset.load_from_file(path, reader)


def run(path):
    train, test = train_test_split(read(path), test_size=0.2, random_state=0)
    print(accuracy.rmse(BaselineOnly(verbose=False).fit(train).test(test), verbose=False))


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
    errors = {"BaselineOnly": [], "SVD": []}
    for fold in sorted({row[3] for row in rows}):
        train = data.construct_trainset([row for row in rows if row[3] != fold])
        test = [row[:3] for row in rows if row[3] == fold]
        for model in BaselineOnly(verbose=False), SVD(random_state=0):
            predictions = model.fit(train).test(test)
            errors[type(model).__name__].append(accuracy.rmse(predictions, verbose=False))
    print(json.dumps({name: mean(values) for name, values in errors.items()}))


if __name__ == "__main__":
    {"run": run, "tune": tune, "folds": folds}[sys.argv[1]](*sys.argv[2:])
