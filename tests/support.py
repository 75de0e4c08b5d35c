"""Paths, sample data and ways to call recsql that the tests share."""

import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recsql.cli import run
from recsql.cli.usage import cli as commands

ROOT = Path(__file__).parent.parent
DATA = ROOT / "data"
REAL = ROOT.parent / "shared" / "data"
REFERENCE = json.loads((ROOT / "tests" / "reference.json").read_text())
RECSQL = [sys.executable, "-m", "recsql"]
COLUMNS = ["user_id", "item_id", "rating", "timestamp"]


def real(name):
    if not (REAL / name).exists():
        pytest.skip(f"the data set {name} is not in {REAL}")
    return REAL / name


def read_real(name):
    text = {"user_id": str, "item_id": str}
    if name == "movietweetings":
        path = real("movietweetings/ratings.dat")
        return pd.read_csv(path, sep="::", names=COLUMNS, dtype=text, engine="python")
    return pd.read_csv(real(f"{name}/ratings.csv"), header=0, names=COLUMNS, dtype=text)


def sample(users=40, items=25, density=0.4, seed=0, mean=3.3, prefix=""):
    """Half stars, with biases, noise and distinct times."""
    rng = np.random.default_rng(seed)
    u, i = np.nonzero(rng.random((users, items)) < density * rng.uniform(0.1, 1.9, (users, 1)))
    score = mean + rng.normal(0, 0.5, users)[u] + rng.normal(0, 0.6, items)[i]
    return pd.DataFrame(
        {
            "user_id": [f"{prefix}u{at}" for at in u],
            "item_id": [f"{prefix}i{at}" for at in i],
            "rating": np.clip(np.round(2 * (score + rng.normal(0, 0.7, len(u)))) / 2, 0.5, 5),
            "timestamp": 1_600_000_000 + 7001 * rng.permutation(len(u)),
        }
    )


def options_of(command):
    return {
        name for it in commands.commands[command].params for name in it.opts + it.secondary_opts
    }


def assert_options_exist(command, message):
    """Each option that a message names is this command's, or stands in another's command line."""
    for other, words in re.findall(r"`recsql (\w+)([^`]*)`", message):
        assert_options_exist(other, words)
    named = re.findall(r"(?<![\w\"-])--[a-z][a-z-]*", re.sub("`recsql [^`]*`", "", message))
    assert set(named) <= options_of(command), message


def tasteful(users=60, items=40, seed=0):
    """Two camps of users, who mostly rate and like their own half of the items."""
    ratings = sample(users, items, 0.5, seed)
    own = ratings.user_id.str[1:].astype(int) % 2 == ratings.item_id.str[1:].astype(int) % 2
    ratings["rating"] = (ratings.rating + np.where(own, 1, -1.5)).clip(0.5, 5)
    return ratings[own | (np.arange(len(ratings)) % 3 == 0)].reset_index(drop=True)


def cli(*arguments, code=0):
    """Runs a command in this process, and checks its exit code."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        returned = run([str(argument) for argument in arguments])
    out.flush()
    assert code in (returned, None), err.getvalue()
    if "--help`" not in err.getvalue():
        assert_options_exist(arguments[0], err.getvalue())
    return SimpleNamespace(code=returned, out=out.buffer.getvalue().decode(), err=err.getvalue())


def rows(*arguments):
    return pd.DataFrame(json.loads(cli(*arguments, "--format", "json").out))


def refusal(*arguments, code=1):
    result = cli(*arguments, code=code)
    assert result.out == ""
    return result.err


def process(*arguments, **options):
    command = [*RECSQL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def row_of(metrics, model="regularized", split="test"):
    """A model's row of `evaluate`."""
    found = metrics[(metrics.model == model) & (metrics.get("split", split) == split)]
    assert len(found) == 1
    return found.iloc[0]


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def assert_same(left, right, keys, tolerance=1e-9):
    """The same rows in any order, so a missing one fails too."""
    left, right = (
        it.sort_values(keys).reset_index(drop=True) for it in (left, right[left.columns])
    )
    assert len(left) > 0
    left, right = (
        it.astype(object).where(it.notna(), np.nan).infer_objects() for it in (left, right)
    )
    pd.testing.assert_frame_equal(left, right, check_dtype=False, rtol=0, atol=tolerance)
