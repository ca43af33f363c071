"""What the scripted model says about the sample project."""

import shlex
import sys
import threading

from tests.editors.nvim_plugin.editor import PATIENCE_SECONDS
from tests.support.model_server import call_delta, says, streams

CART, RECEIPT, TESTS = "shop/cart.py", "shop/receipt.py", "tests/test_cart.py"
BUGGY, FIXED = "total += item.price\n", "total += item.price * item.quantity\n"
PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"


def subtotal_with(line):
    head = 'def subtotal(items):\n    """The cost of all the items, each times its quantity."""\n    total = 0\n'
    return says("```python\n", head, f"    for item in items:\n        {line}    return total\n", "```")


def edit(path, old, new):
    return "edit_file", {"path": path, "old_text": old, "new_text": new}


def step(*tool_calls):
    deltas = (call_delta(name, arguments, index) for index, (name, arguments) in enumerate(tool_calls))
    return streams(*deltas, finish="tool_calls")


def three_files():
    return step(
        edit(CART, "SHIPPING = 495", "SHIPPING = 595"),
        edit(CART, BUGGY, FIXED),
        edit(RECEIPT, "Total: {total(items)} cents", "Total: {total(items) / 100:.2f}"),
        edit(TESTS, "def test_members_ship_free", "def test_members_always_ship_free"),
    )


def a_fix_an_aside_and_a_test():
    test = 'def test_two_teas():\n    assert subtotal([Item("tea", 350, 2)]) == 700\n\n\ndef test_members'
    return step(edit(CART, BUGGY, FIXED), edit(CART, "= 495", "= 595"), edit(TESTS, "def test_members", test))


class Gate:
    """Put inside a reply to hold it there, so that the user can act while the turn runs."""

    def __init__(self):
        self._opened = threading.Event()

    def __call__(self):
        self._opened.wait(PATIENCE_SECONDS)

    def open(self):
        self._opened.set()
