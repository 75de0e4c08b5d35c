"""The shape of the code: imports flow one way, and each thing is declared once."""

import ast
import inspect
import pydoc

import pytest
import stub
from support import ROOT, write

import recsql
from recsql.settings import COMMANDS
from recsql.templates import macro_files, sql

# A module imports only from those before it.
FLOW = """errors messages templates options settings warehouse engine reading fitting storage
    answers analysis report commands api cli __main__ __init__""".split()  # noqa: SIM905


def test_imports_flow_one_way():
    backwards = []
    for path in (ROOT / "recsql").rglob("*.py"):
        own = path.relative_to(ROOT / "recsql").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                names = [f"{getattr(node, 'module', '')}.{it.name}".strip(".") for it in node.names]
                used = [name.split(".")[1] for name in names if name.startswith("recsql.")]
                backwards += [(path.name, it) for it in used if FLOW.index(it) > FLOW.index(own)]
    assert backwards == []


def test_two_macros_of_one_name_are_refused(tmp_path):
    (tmp_path / "deep" / "down").mkdir(parents=True)
    write("one.sql", "{% macro twin() %}{% endmacro %}")
    write("deep/down/two.sql", "{%- macro twin() %}{% endmacro %}")
    with pytest.raises(RuntimeError, match=r"twin is in both deep/down/two\.sql and one\.sql"):
        macro_files(tmp_path)


def test_order_and_clean_up_follow_from_what_steps_read():
    def step(name, *reads, inline=False):
        return sql.step(name, "", sql.all_rows, list(reads), inline=inline)

    first = step("first", sql.given("source"))
    left, right = step("left", first), step("right", step("passing", first, inline=True))
    step("unread", first)
    last = step("last", left, right)
    assert [(it["name"], it["frees"]) for it in sql.plan([last, left])] == [
        ("first", []),
        ("left", []),
        ("right", ["first"]),
        ("last", ["right"]),
    ]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_each_option(name):
    function = getattr(recsql.Recommender, name, None) or getattr(recsql, name)
    parameters, shown = inspect.signature(function).parameters, pydoc.render_doc(function)
    for option in COMMANDS[name].values():
        assert parameters[option.name].default == option.default
        assert option.about in shown


def test_the_stub_for_editors_is_current():
    assert stub.PATH.read_text(encoding="utf-8") == stub.text(), "Run `make stub`."
