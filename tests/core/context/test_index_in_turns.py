"""The map, `@symbol` and the outline tool."""

import pytest

from kognisant_lsp.core.context.usual_check import usual_check
from tests.support.model_server import calls, says

FILES = {
    "shop/cart.py": "class Cart:\n    def subtotal(self, tax: int):\n        return 41\n"
    "\n    def empty(self):\n        pass\n",
    "shop/mail.py": "def send_receipt():\n    pass\n",
    "README.md": "A shop.\n",
}


async def test_the_first_message_gets_a_map_ranked_by_its_words(agent):
    await agent.start(FILES)
    agent.model.will(says("It sends."), says("It sums."))
    await agent.turn("How are receipts sent?")
    assert "shop/mail.py: send_receipt:1" in agent.told()
    assert "README.md" in agent.told()
    assert "subtotal" not in agent.sent()
    await agent.turn("What does the subtotal do?")
    assert agent.sent().count("Project map") == 1


async def test_a_symbol_is_completed_and_attached(agent):
    await agent.start(FILES)
    items = (await agent.runtime.complete("explain @subt")).items
    assert [(each.text, each.detail) for each in items] == [("@Cart.subtotal", "shop/cart.py:2")]
    agent.model.will(says("It is 41."))
    await agent.turn("What does @Cart.subtotal give?")
    assert "lines 2-3 of 6" in agent.told()
    assert "return 41" in agent.told()
    assert "def empty" not in agent.told()
    assert not agent.notices("not attached")


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"path": "shop/cart.py"}, "1-6 class Cart\n2-3   def subtotal(self, tax: int)\n5-6   def empty(self)"),
        ({"query": "sending a receipt"}, "shop/mail.py:1-2 send_receipt"),
        ({}, "Give the path of a file, or a query."),
    ],
)
async def test_the_outline_tool(agent, arguments, result):
    await agent.start(FILES)
    agent.model.will(calls("outline", **arguments), says("Seen."))
    await agent.turn()
    assert agent.told().endswith(result)


UNITTEST = "import unittest\nclass T(unittest.TestCase): pass\n"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"setup.cfg": "\ufeff[tool:pytest]\r\n"}, "pytest -q"),
        ({"requirements-dev.txt": "pytest\n", "tests/test_a.py": UNITTEST}, "pytest -q"),
        ({"tests/test_a.py": "def test_a(): pass\n"}, "pytest -q"),
        ({"tests/test_a.py": UNITTEST}, "python3 -m unittest discover -s tests"),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, "python3 -m unittest"),
        ({"manage.py": "import django\n"}, "python3 manage.py test"),
        ({"package.json": '{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}'}, None),
        ({"package.json": '{"directories": {"test": "t"}}', "Makefile": "all:\ntest: all\n"}, "make test"),
        ({"go.mod": "module m\n", "Makefile": "test:\n"}, "go test ./..."),
        ({"README.md": ""}, None),
    ],
)
async def test_the_test_command_is_found_in_the_projects_own_files(agent, files, command):
    agent.write(files)
    assert usual_check(agent.root) == command
