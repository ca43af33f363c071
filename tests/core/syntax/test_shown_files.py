"""A reply with any definitions of the files that were shown."""

import json
from pathlib import Path

import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.syntax.outcomes import Refused
from tests.core.syntax.helpers import PROSE, UNCHANGED, Change, check, table

FIXTURES = Path(__file__).parents[3] / "fixtures"
CART = '''\
RATE = 2


class Cart:
    size = 0

    def add(self, item):
        """Put it in."""
        self.items.append(item)

    @property
    def owner(self):
        return self._owner

    @owner.setter
    def owner(self, name):
        self._owner = name


def total(cart):
    return RATE


print(total(None))
'''
REPORT = "from cart import total\n\n\ndef report(cart):\n    return str(total(cart))\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("def total(cart):\n    return 3", "return RATE", "return 3"),
        ("RATE = 5", "RATE = 2", "RATE = 5"),
        ("def add(self, item):\n    self.items = [item]", ".append(item)", " = [item]"),
        ("    def add(self, item):\n        self.items = [item]", ".append(item)", " = [item]"),
        ("class Cart:\n    # ...\n    def add(self, item):\n        self.items = [item]", ".append(item)", " = [item]"),
        ("@owner.setter\ndef owner(self, name):\n    self._owner = 1", "_owner = name", "_owner = 1"),
        ("class Cart:\n    size = 0\n    year = None", "size = 0\n", "size = 0\n    year = None\n"),
        ("def clear(self):\n    pass", "= name\n", "= name\n\n    def clear(self):\n        pass\n"),
        ("def half():\n    return 1", "RATE\n\n", "RATE\n\n\ndef half():\n    return 1\n\n"),
        (
            "def total(cart):\n    return 3\n\ncart = Cart()\nprint(cart)\ndef test_it(): pass",
            "return RATE",
            "return 3",
        ),
        ("```py\ndef total(cart):\n    return 3\n```\nnot\n```\ndef total(cart):\n  return RATE\n```", "n RATE", "n 3"),
    ],
)
def test_each_definition_finds_its_place_and_nothing_else_changes(code, old, new, line_end):
    files = {"cart.py": CART.replace("\n", line_end), "report.py": REPORT}
    check(files, code if "```" in code else fenced(code), CART.replace(old, new).replace("\n", line_end), guided=True)


SHOP = {"cart.py": CART, "report.py": REPORT}
SHAPES = (
    "class Disc:\n    def size(self):\n        return self.r\n\n"
    "\nclass Box:\n    def size(self):\n        return self.w\n"
)
STUBS = "@overload\ndef read(v: int) -> int: ...\n@overload\ndef read(v: str) -> str: ...\ndef read(v):\n    return v\n"
VIEW = '@app.get("/me")\n@needs_login\ndef me():\n    return 1\n'
RENAMED = {"a.py": "def old():\n    return 1\n", "b.py": "from a import old\n\n\ndef use():\n    return old()\n"}
SUMS = "export function sum(a, b) {\n  return a - b;\n}\n\nexport function half(a) {\n  return a / 2;\n}\n"
GO = 'package m\n\nfunc (a A) Name() string {\n\treturn "a"\n}\n\nfunc (b *B) Name() string {\n\treturn "b"\n}\n'
JAVA = "class A {\n  int f(int a) {\n    return 1;\n  }\n\n  int f(long a) {\n    return 2;\n  }\n}\n"
RUST = (
    "impl Debug for A {\n    fn fmt(&self) {\n        a();\n    }\n}\n\n"
    "impl Display for A {\n    fn fmt(&self) {\n        b();\n    }\n}\n"
)
CASES = {
    "two files, and the import between them": (
        SHOP,
        "# cart.py\ndef fee():\n    return math.pi\n\n# report.py\ndef report(cart):\n    return fee()",
        {
            "cart.py": "import math\n\n" + CART.replace("RATE\n\n", "RATE\n\n\ndef fee():\n    return math.pi\n\n"),
            "report.py": "from cart import total\nfrom cart import fee\n\n\ndef report(cart):\n    return fee()\n",
        },
    ),
    "a constant that a function needs": (
        SHOP,
        "FEE = 1\n\ndef total(cart):\n    return FEE",
        CART.replace("= 2\n", "= 2\n\nFEE = 1\n").replace("return RATE", "return FEE"),
    ),
    "the same code in other quotes": (SHOP, CART.replace('"""', "'''"), UNCHANGED),
    "code that was never shown": (
        {"cart.py": CART.replace("def total", "«def total").replace("n RATE\n", "n RATE\n»")},
        "def add(self, item):\n    return 1",
        UNCHANGED,
    ),
    "a rename": (
        SHOP,
        "def describe(cart):\n    return str(total(cart))",
        {"report.py": Change("report", "describe", "Replaces `report`")},
        "Rename report to describe",
    ),
    "a rename of what is still used": (
        SHOP,
        "def amount(cart):\n    return RATE",
        Change("n RATE\n", "n RATE\n\n\ndef amount(cart):\n    return RATE\n"),
        "Rename total to amount",
    ),
    "a rename with its import": (
        RENAMED,
        "def new():\n    return 1\n\ndef use():\n    return new()",
        {name: text.replace("old", "new") for name, text in RENAMED.items()},
        "Rename old to new",
    ),
    "a replaced call deletes nothing": (
        {"a.py": "def slow():\n    return 1\n\n\ndef fast():\n    return 1\n\n\ndef go():\n    return slow()\n"},
        "def go():\n    return fast()",
        Change("return slow", "return fast"),
        "In go, replace slow with fast.",
    ),
    "a removal that is asked for": (
        {"a.py": "def one():\n    return 1\n\n\ndef go():\n    return one()\n"},
        "def go():\n    return 1",
        "def go():\n    return 1\n",
        "Inline one into go.",
    ),
    "a new method in its class, and again alone": (
        {"a.py": "class Box:\n    def size(self):\n        return 1\n"},
        "class Box:\n    def area(self):\n        return 2\n\ndef area(self):\n    return 2",
        "class Box:\n    def size(self):\n        return 1\n\n    def area(self):\n        return 2\n",
    ),
    "broken code": (SHOP, "def total(cart:\n    return 3", Refused("not valid Python")),
    "an undefined name": (SHOP, "def total(cart):\n    return imagined(cart)", Refused("imagined is not defined")),
    "a placeholder": (SHOP, "def total(cart):\n    # ... rest of the code\n    pass", Refused("stands in for code")),
    "the class that is named": (
        {"a.py": SHAPES},
        "def size(self):\n    return 2",
        Change("self.w", "2"),
        "Fix Box.size",
    ),
    "no class is named": ({"a.py": SHAPES}, "def size(self):\n    return 2", Refused("more than one"), "Fix size"),
    "a new class with a known method": (
        {"a.py": SHAPES},
        "class Dot:\n    def size(self):\n        return 0",
        SHAPES + "\n\nclass Dot:\n    def size(self):\n        return 0\n",
    ),
    "overloads, all given": ({"a.py": STUBS}, STUBS.replace("return v", "return -v"), Change("return v", "return -v")),
    "overloads, one given": ({"a.py": STUBS}, "def read(v):\n    return -v", Change("return v", "return -v")),
    "a setter without its decorator": (
        SHOP,
        "def owner(self, name):\n    self._owner = 1",
        Change("r = name", "r = 1"),
    ),
    "decorators left out": ({"a.py": VIEW}, "def me():\n    return 2", Change("1", "2", "Keeps `@needs_login`")),
    "one decorator left out": ({"a.py": VIEW}, '@app.get("/me")\ndef me():\n    return 2', Refused("@needs_login")),
    "a decorator that is to go": (
        {"a.py": VIEW},
        '@app.get("/me")\ndef me():\n    return 1',
        Change("@needs_login\n", "", "Removes `@needs_login`"),
        "Remove needs_login from me",
    ),
    "an example with the module's variable": (
        SHOP,
        "```\ndef total(cart):\n    return 3\n```\nExample:\n```\nRATE = 9\nprint(total(RATE))\n```",
        Change("return RATE", "return 3"),
    ),
    "an ellipsis for a method": (
        SHOP,
        "class Cart:\n    size = 1\n\n    def add(self, item):\n        ...\n",
        Change("size = 0", "size = 1"),
    ),
    "a static method": (
        {"a.py": "class A:\n    @staticmethod\n    def f(x):\n        return 1\n"},
        "@staticmethod\ndef f(x):\n    return 2",
        Change("1", "2"),
    ),
    "a nested function": (
        {"a.py": "def f():\n    def g():\n        return 1\n    return g\n"},
        "def g():\n    return 2",
        Change("1", "2"),
    ),
    "a conditional function": (
        {"a.py": "if A:\n    def g():\n        return 1\n"},
        "def g():\n    return 2",
        Change("1", "2"),
    ),
    "a string is not indented": (
        {"a.py": "class A:\n    def f(self):\n        return 1\n"},
        'def f(self):\n    return """x\ny"""',
        Change("1", '"""x\ny"""'),
    ),
    "one function of JavaScript": ({"a.js": SUMS}, "export function sum(a, b) {\n  return a + b;\n}", Change("-", "+")),
    "a lost export": ({"a.js": SUMS}, "function sum(a, b) {\n  return a + b;\n}", Change("-", "+")),
    "Go's receiver": ({"a.go": GO}, 'func (b *B) Name() string {\n  return "c"\n}', Change('"b"', '"c"')),
    "Java's overload": ({"A.java": JAVA}, "int f(long a) {\n  return 3;\n}", Change("2", "3")),
    "Java's unknown overload": ({"A.java": JAVA}, "int f(char a) {\n  return 3;\n}", Refused("more than one")),
    "Rust's trait": (
        {"a.rs": RUST},
        "impl Display for A {\n    fn fmt(&self) {\n        c();\n    }\n}",
        Change("b()", "c()"),
    ),
    "Rust with no trait": ({"a.rs": RUST}, "fn fmt(&self) {\n    c();\n}", Refused("more than one")),
    "two versions": (
        {"a.js": SUMS},
        "```\nfunction half() { a(); }\n```\nOr:\n```\nfunction half() { b(); }\n```",
        Refused("give one"),
    ),
    "a diff": (
        SHOP,
        "```diff\n--- a/report.py\n+++ b/report.py\n@@ -5 +5 @@\n-    return str(total(cart))\n+    return 1\n```",
        {"report.py": Change("str(total(cart))", "1")},
    ),
    "only a statement": (SHOP, "return 3", Refused("no definition")),
}


@pytest.mark.parametrize(**table(CASES))
def test_definitions_of_shown_files(case):
    files, code, *rest = case
    check(files, code if "```" in code else fenced(code), *rest, guided=True)


def test_a_later_reply_corrects_an_earlier_one():
    replies = [fenced("RATE = 3\n\ndef total(cart):\n    return 1"), fenced("def total(cart):\n    return 2")]
    check(SHOP, replies, CART.replace("= 2", "= 3").replace("return RATE", "return 2"), guided=True)


def test_a_later_block_corrects_an_earlier_one_only_where_a_failing_check_will_judge_it():
    first = "def helper():\n    return 1\n\ndef total(cart):\n    return helper()"
    last = "def total(cart):\n    return 2"
    reply = f"{fenced(first)}\nWait, that is wrong:\n{fenced(last)}"
    check(SHOP, reply, Refused("give one"), guided=True)
    check(SHOP, reply, CART.replace("return RATE", "return 2"), guided=True, is_tested=True)
    check(SHOP, fenced(f"{first}\n\n{last}"), Refused("give one"), guided=True, is_tested=True)


def test_words_alone_are_an_answer():
    check(SHOP, "The total is right already.", PROSE, guided=True)


def test_a_recorded_reply_of_a_small_model_is_placed():
    rows = (FIXTURES / "recordings/smollm3-reasoning.sse").read_text("utf-8").split("\n")
    chunks = [json.loads(row[6:]) for row in rows if row.startswith("data: {")]
    reply = "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"])
    cart = (
        "def subtotal(items):\n    total = 0\n    for item in items:\n        total += item.price\n    return total\n"
    )
    for guided in (False, True):
        check({"cart.py": cart}, reply, Change("item.price", "item.price * item.quantity"), guided=guided)
