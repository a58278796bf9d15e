"""Users keep copies of the notebooks, so those may use only what the manual describes."""

import ast
import re
from pathlib import Path

import pytest

import pisalab
from pisalab.run.declared import shipped

MANUAL = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
CODE_IN_MANUAL = " ".join(re.findall(r"`+([^`]+)`+", MANUAL))
PUBLIC_MODULES = {"pisalab", "pisalab.plots", "pisalab.results", "pisalab.papers"}


def is_described(name):
    return re.search(rf"\b{re.escape(name)}\b", CODE_IN_MANUAL)


@pytest.mark.parametrize("stem", shipped())
def test_a_notebook_uses_only_names_that_the_manual_describes(stem):
    nodes = list(ast.walk(ast.parse("\n".join(shipped()[stem].code))))
    imports = [n for n in nodes if isinstance(n, ast.ImportFrom) and "pisalab" in n.module]
    assert imports and {node.module for node in imports} <= PUBLIC_MODULES
    imported = {alias.name for node in imports for alias in node.names}
    reached = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute)
        and getattr(node.value, "id", "") in {*imported, "show", "sample"}
    }
    assert sorted(name for name in imported | reached if not is_described(name)) == []


def test_every_public_name_is_described_and_has_a_docstring():
    assert [name for name in pisalab.__all__ if not is_described(name)] == []
    assert [name for name in pisalab.__all__ if not getattr(pisalab, name).__doc__] == []
