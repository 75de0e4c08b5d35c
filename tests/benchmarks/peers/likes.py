"""What the peers share: a CSV of user, item and rating as matrices, and the file of lists."""

import numpy as np
import pandas as pd
from scipy import sparse


class Likes:
    """As in recsql, a like is a rating of at least the mean."""

    def __init__(self, path):
        frame = pd.read_csv(path, engine="pyarrow")
        user, self.users = pd.factorize(frame.iloc[:, 0])
        item, self.items = pd.factorize(frame.iloc[:, 1])
        rating = frame.iloc[:, 2].to_numpy()
        liked = (rating >= rating.mean() - 1e-9).astype(np.float32)
        self.liked_among_rated = sparse.csr_matrix((liked, (user, item)))
        self.liked = self.liked_among_rated.copy()
        self.liked.eliminate_zeros()

    def write(self, users, items, path):
        """`items` has a row per user, the best first, and -1 where a list is short."""
        row, place = np.nonzero(items >= 0)
        lists = {"user_id": self.users[users[row]], "item_id": self.items[items[row, place]]}
        pd.DataFrame(lists | {"rank": place + 1}).to_parquet(path)
