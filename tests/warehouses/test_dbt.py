"""`sql/` as a dbt package, in a small project that uses it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import yaml
from comparison import RESULTS, assert_equal_results
from support import ROOT, sample


@pytest.fixture
def project():
    shutil.copytree(Path(__file__).parent / "dbt_project", ".", dirs_exist_ok=True)
    Path("packages.yml").write_text(yaml.dump({"packages": [{"local": str(ROOT / "sql")}]}))
    dbt("deps")


def dbt(*arguments, port=0, succeeds=True):
    environment = {**os.environ, "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "PORT": str(port)}
    command = [Path(sys.executable).with_name("dbt"), *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("engine", ["duckdb", "postgres"], indirect=True)
@pytest.mark.parametrize("data", ["movielens", "small"])
def test_build(engine, data, request):
    if data == "small":
        ratings = sample(15, 6, 0.6, prefix="Zoë 美")
        ratings = pd.concat([ratings.assign(item_id=it + ratings.item_id) for it in "aBé"])
        options, ids = {"iterations": 50, "by": "time", "time": "timestamp", "n": 4}, "text"
    else:
        ratings, options, ids = request.getfixturevalue("movielens_ratings"), {}, "int"
    on_duckdb = engine.dialect == "duckdb"
    if on_duckdb:
        engine.connection = duckdb.connect("shop.duckdb")
    else:
        engine.execute("drop schema if exists built cascade")
    engine.put("raw_reviews", ratings, [ids, ids, "decimal(2, 1)", "bigint"])
    if on_duckdb:
        engine.connection.close()
    variables = json.dumps({"options": options})
    dbt(
        "build",
        "--target",
        engine.dialect,
        "--vars",
        variables,
        port=0 if on_duckdb else engine.port,
    )
    if on_duckdb:
        engine.connection = duckdb.connect("shop.duckdb")
    assert_equal_results(engine, ratings, "built", **options)
    assert {path.stem for path in Path("models").glob("*.sql")} == {*RESULTS, "reviews"}


@pytest.mark.usefixtures("project")
def test_argument_errors_come_at_compile_time():
    said = dbt("compile", "--vars", '{"options": {"lamda_user": 3}}', succeeds=False)
    assert "there is no argument `lamda_user`" in said


@pytest.mark.usefixtures("project")
def test_installs_by_git_url():
    shutil.copytree(ROOT / "sql", "origin/sql")
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for arguments in ["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Add"]:
        subprocess.run(["git", "-C", "origin", *arguments], check=True, capture_output=True)
    package = {"git": Path("origin").resolve().as_uri(), "subdirectory": "sql", "revision": "main"}
    Path("packages.yml").write_text(yaml.dump({"packages": [package]}))
    Path("dbt_packages/recsql").unlink()
    dbt("deps")
    assert "lambda_user" in dbt("compile", "--select", "metrics")
