"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
from pathlib import Path

import pytest

import kognisant_lsp


@pytest.fixture(scope="module")
def nodes():
    paths = Path(kognisant_lsp.__file__).parent.rglob("*.py")
    return [(path.name, node) for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]


def test_nothing_assigns_to_a_turn(nodes):
    targets = [(name, ast.unparse(node)) for name, node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    assert len(targets) > 1000
    assert not [each for each in targets if each[1].startswith(("turn.", "setup.", "self._turn.", "self._setup."))]


def test_nothing_forces_a_garbage_collection(nodes):
    assert not [name for name, node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node) == "gc.collect"]
