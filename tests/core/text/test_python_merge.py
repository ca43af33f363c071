import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.text.python_merge import ShownFile, merged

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


def shown(name, text, *spans):
    lines = split_lines(text)
    return ShownFile(name, lines, spans or (range(len(lines)),))


def after(code, request="", cart=CART):
    reply = code if "```" in code else f"```python\n{code}\n```"
    return merged(reply, [shown("cart.py", cart), shown("report.py", REPORT)], request)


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
def test_each_piece_finds_its_place_and_nothing_else_changes(code, old, new, line_end):
    expected = CART.replace(old, new).replace("\n", line_end)
    assert after(code, cart=CART.replace("\n", line_end)) == {"cart.py": expected}


def test_one_reply_changes_two_files_and_the_import_between_them_is_added():
    texts = after("# cart.py\ndef fee():\n    return math.pi\n\n# report.py\ndef report(cart):\n    return fee()")
    assert texts["cart.py"].startswith("import math\n")
    assert "def fee():" in texts["cart.py"]
    assert (
        texts["report.py"] == "from cart import total\nfrom cart import fee\n\n\ndef report(cart):\n    return fee()\n"
    )


def test_a_new_constant_comes_with_the_function_that_uses_it():
    texts = after("FEE = 1\n\ndef total(cart):\n    return FEE")
    assert texts["cart.py"].startswith("RATE = 2\n\nFEE = 1\n\n\nclass")


def test_the_same_code_again_is_no_change():
    assert after(CART.replace('"""', "'''")) == {}


def test_code_that_the_model_never_saw_is_not_replaced():
    file = shown("cart.py", CART, range(19, 21))
    assert merged("```\ndef add(self, item):\n    pass\n```", [file], "") == {}


def test_a_renamed_function_goes_only_once_nothing_uses_it():
    renamed = "def describe(cart):\n    return str(total(cart))"
    assert after(renamed, "Rename report to describe") == {"report.py": REPORT.replace("report", "describe")}
    assert "def total" in after("def amount(cart):\n    return RATE", "Rename total to amount")["cart.py"]


def test_an_import_alone_does_not_keep_a_renamed_function():
    texts = {"a.py": "def old():\n    return 1\n", "b.py": "from a import old\n\n\ndef use():\n    return old()\n"}
    files = [ShownFile(name, split_lines(text), (range(9),)) for name, text in texts.items()]
    reply = "```\ndef new():\n    return 1\n\ndef use():\n    return new()\n```"
    assert merged(reply, files, "Rename old to new") == {
        name: text.replace("old", "new") for name, text in texts.items()
    }


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def total(cart:\n    return 3", "not valid Python"),
        ("def total(cart):\n    return imagined(cart)", "imagined is not defined"),
        ("def total(cart):\n    # ... rest of the code\n    pass", "stands in for code"),
    ],
)
def test_unusable_code_is_refused(code, said):
    with pytest.raises(Refusal, match=said):
        after(code)
