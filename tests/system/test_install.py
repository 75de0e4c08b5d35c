"""recsql installed outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import DATA, REFERENCE, ROOT


def call(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize("route", ["wheel from the sdist", "git"])
def test_run_works(route):
    if route == "git":
        package = f"git+{ROOT.resolve().as_uri()}"
    else:
        call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
        (package,) = Path("dist").glob("*.whl")
    call(sys.executable, "-m", "venv", "env")
    call("env/bin/pip", "install", "--quiet", package)
    options = "--split-column", "split", "--format", "json", "--report", "report.html"
    metrics = json.loads(call("env/bin/recsql", "run", DATA / "products.csv", *options))
    assert metrics[1]["rmse"] == pytest.approx(REFERENCE["products"]["rmse"]["mean"]["test"])
    assert "<svg" in Path("report.html").read_text(encoding="utf-8")
    assert "commit;" in call("env/bin/recsql", "sql", "--dialect", "postgres", "--source", "t")
