"""What is taken out of a reply, and how it is fitted into a passage."""

import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.syntax.outcomes import Refused
from tests.core.syntax.helpers import PROSE, UNCHANGED, check, table

OLD, NEW = "def f(x):\n    return x+1\n", "def f(x):\n    return x + 1\n"
G = "def g():\n    return 2\n"
FILE = f"import os\n\n\n«{OLD}»\n\n{G}"
FIXED = f"import os\n\n\n{NEW}\n\n{G}"
CLASS = "class A:\n    def e(self):\n        return 0\n\n«    def f(self):\n        return 1\n»"
METHOD = "def f(self):\n    return 2\n"
CLASS_FIXED = "class A:\n    def e(self):\n        return 0\n\n    def f(self):\n        return 2\n"
JS = "function f() {\n«  a();\n»}\n"
SAME_FIX = {
    "bare": NEW,
    "fenced": fenced(NEW, "python"),
    "tildes": f"~~~\n{NEW}~~~",
    "fence not closed": f"```python\n{NEW}",
    "fence not opened": f"{NEW}```",
    "fence closed on the last line": f"```python\n{NEW.rstrip()}```\nDone.",
    "fence in a list": "1. Use:\n   ```py\n   def f(x):\n       return x + 1\n   ```\n",
    "chatter around a fence": f"Sure:\n{fenced(NEW)}\nIt is tidier.",
    "chatter around bare code": f"Here is the code:\n\n{NEW}\nI added spaces.\n- They help",
    "old code first": f"Before:\n{fenced(OLD)}\nAfter:\n{fenced(NEW)}",
    "an example in a second fence": f"{fenced(NEW)}\nUse:\n{fenced('f(1)')}",
    "an example in the same fence": f"{NEW}\n# Example\nx = 3\nprint(f(x))\n",
    "a diff beside it": f"{fenced('-' + OLD, 'diff')}\n{fenced(NEW)}",
    "the whole file": FIXED,
    "a changed neighbour": f"{NEW}\ndef g():\n    return 3\n",
    "an import that is not used": f"import sys\n{NEW}",
    "a margin": "    def f(x):\n        return x + 1\n",
    "tabs": NEW.replace("    ", "\t"),
    "CRLF": NEW.replace("\n", "\r\n"),
}


@pytest.mark.parametrize(**table(SAME_FIX))
def test_only_the_code_reaches_the_file(case):
    check({"a.py": FILE}, case, FIXED)


DOCUMENTED = 'def f(x):\n    """Use:\n\n    ```\n    f(1)\n    ```\n    """\n    return x+1\n'
HELPER, CALLER = "def h(x):\n    return x+1\n", "def f(x):\n    return h(x)\n"
PYTHON = {
    "unchanged": (f"«{OLD}»", fenced(OLD), UNCHANGED),
    "unchanged, with an example": (f"«{OLD}»", f"{fenced(OLD)}\n{fenced('print(f(1))')}", UNCHANGED),
    "a fence in a new docstring": (f"«{OLD}»", DOCUMENTED, DOCUMENTED),
    "a fence in a fenced docstring": (f"«{OLD}»", f"```python\n{DOCUMENTED}```", DOCUMENTED),
    "a helper in its own fence": (f"«{OLD}»", f"{fenced(HELPER)}\nThen:\n{fenced(CALLER)}", f"{HELPER}\n\n{CALLER}"),
    "constants that it needs": (
        f"«{OLD}»",
        "A = 1\ndef f(x):\n    return B\nB = A\nf(1)\n",
        "A = 1\n\n\ndef f(x):\n    return B\n\nB = A\n",
    ),
    "an import": (
        FILE,
        "import re\n\ndef f(x):\n    return re\n",
        f"import os\nimport re\n\n\ndef f(x):\n    return re\n\n\n{G}",
    ),
    "an import in its own fence": (
        '"""Doc."""\n«x = 1\n»',
        f"{fenced('import re')}\n{fenced('x = re')}",
        '"""Doc."""\n\nimport re\n\nx = re\n',
    ),
    "an import that another function has": (
        "def g():\n    import re\n«x = 1\n»",
        "import re\nx = re\n",
        "import re\n\n\ndef g():\n    import re\nx = re\n",
    ),
    "a future import": (
        "import os\n«x = 1\n»",
        "from __future__ import annotations\nx = 2\n",
        "from __future__ import annotations\nimport os\nx = 2\n",
    ),
    "Any with no import": (
        f"#!/bin/python\n«{OLD}»",
        OLD.replace("(x)", "(x: Any)"),
        "#!/bin/python\n\nfrom typing import Any\n\n\n" + OLD.replace("(x)", "(x: Any)"),
    ),
    "Counter with no import": ("«x = 1\n»", "x = Counter()", "from collections import Counter\n\nx = Counter()\n"),
    "a method": (CLASS, METHOD, CLASS_FIXED),
    "a method in its class": (CLASS, "class A:\n    def f(self):\n        return 2\n", CLASS_FIXED),
    "a method and its sibling": (CLASS, f"{METHOD}\ndef e(self):\n    return 0\n", CLASS_FIXED),
    "the whole class": (CLASS, CLASS_FIXED, CLASS_FIXED),
    "one method of a selected class": ("«" + CLASS.replace("«", ""), METHOD, CLASS_FIXED),
    "a selected class with one method": (
        "«" + CLASS.replace("«", ""),
        "class A:\n    def f(self):\n        return 2\n",
        CLASS_FIXED,
    ),
    "one function of a selected file": (f"«import os\n\n\n{OLD}\n\n{G}»", NEW, FIXED),
    "one function, and no other": (f"«import os\n\n\n{OLD}»", NEW, f"import os\n\n\n{NEW}"),
    "a function is removed": (f"«{OLD}\n\n{G}»", OLD, OLD, "remove g"),
    "the unused ones are removed": (f"«{OLD}\n\n{G}»", OLD, OLD, "Delete the unused functions."),
    "a function is only left out": (f"«{OLD}\n\n{G}»", OLD, UNCHANGED, "remove the call of g"),
    "CRLF, no final newline": ("a = 1\r\n«b = 2»", "b = 3\nc = 4\n", "a = 1\r\nb = 3\r\nc = 4"),
    "blank lines at the edges": ("«\na = 1\n\n»b = 2\n", "a = 3", "\na = 3\n\nb = 2\n"),
    "inserted in a body": ("def f():\n«»\n", "return 1", "def f():\n    return 1\n\n"),
    "inserted with its context": ("a = 1\n«»b = 2\n", "a = 1\n<CURSOR>\nx = 0\nb = 2\n", "a = 1\nx = 0\nb = 2\n"),
    "inserted after an open last line": ("a = 1«»", "x = 0\n", "a = 1\nx = 0"),
    "an inserted import": ("«»a = 1\n", "import os\n", "import os\na = 1\n"),
}


@pytest.mark.parametrize(**table(PYTHON))
def test_python(case):
    check({"a.py": case[0]}, *case[1:])


GUIDE = "Run it:\n\n```sh\nmake\n```\n\nThen wait.\n"
OTHERS = {
    "echoed braces": ("a.js", JS, "function f() {\n  b();\n}\n", "function f() {\n  b();\n}\n"),
    "its own brace": ("a.js", JS, "if (x) {\n  b();\n}\n", "function f() {\n  if (x) {\n    b();\n  }\n}\n"),
    "an import": (
        "a.js",
        "import a from 'a';\n«f();\n»",
        "import b from 'b';\nb();",
        "import a from 'a';\nimport b from 'b';\nb();\n",
    ),
    "an import in other quotes": (
        "a.js",
        "import a from 'a';\n«f();\n»",
        'import a from "a"\na();',
        "import a from 'a';\na();\n",
    ),
    "a grouped import": ("a.go", 'import (\n\t"fmt"\n)\n«a()\n»', 'import "fmt"\nb()', 'import (\n\t"fmt"\n)\nb()\n'),
    "two spaces for a tab": ("a.go", "{\n«\ta()\n»}\n", "if x {\n  b()\n}", "{\n\tif x {\n\t\tb()\n\t}\n}\n"),
    "a label": ("a.go", "«a()\nfor {\n}\n»", "a()\nLoop:\nfor {\n}\n", "a()\nLoop:\nfor {\n}\n"),
    "a sentence in a comment": (
        "a.c",
        "«int x;\n»",
        "/*\nThe count.\n*/\nint x;\nDone.",
        "/*\nThe count.\n*/\nint x;\n",
    ),
    "inserted two deep": ("a.js", "a {\n  b {\n«»  }\n}\n", "c();", "a {\n  b {\n    c();\n  }\n}\n"),
    "sentences": ("a.md", "«Teh end.\n»", "Here is the text:\nThe end.", "The end.\n"),
    "a new fence in prose": ("a.md", "«Run make, then wait.\n»", fenced(GUIDE), GUIDE),
    "prose in a fence": ("a.md", f"«{GUIDE.replace('it', 'ti')}»", f"Sure:\n```markdown\n{GUIDE}```\nBetter.", GUIDE),
    "bare fences within one": ("a.md", "«A\n```\nb\n```\nC\n»", "```\nA\n```\nb\n```\nD\n```", "A\n```\nb\n```\nD\n"),
    "prose that starts like an import": (
        "a.md",
        "T\n\n«x\n»",
        fenced("import duty\nis due"),
        "T\n\nimport duty\nis due\n",
    ),
    "inserted prose in a fence": ("a.md", "T\n\n«»", "```\nNew words.\n```", "T\n\nNew words.\n"),
    "a long line": ("a.js", "«a\n»", "~" * 500_000 + "`", Refused("too long")),
}


@pytest.mark.parametrize(**table(OTHERS))
def test_other_languages_and_documents(case):
    check({case[0]: case[1]}, *case[2:])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("def f(x:\n    return x\n", "not valid Python"),
        ("def f(x):\n    # ... existing code ...\n", "stands in for code"),
        ("print(f(1))\n", "no definition in place of f"),
        ("def g():\n    return 3\n", "no definition in place of f"),
    ],
)
def test_code_that_would_do_harm_is_refused(reply, words):
    check({"a.py": FILE}, reply, Refused(words))


@pytest.mark.parametrize("name", ["notes.txt", "code.py"])
@pytest.mark.parametrize("reply", ["", "```\n```", "```text\n\n```\n", "```"])
def test_fences_around_nothing_are_no_new_text(name, reply):
    check({name: "one\n"}, reply, PROSE)


def test_a_bare_fence_around_all_of_a_text_is_taken_off_however_much_has_changed():
    check({"notes.txt": "one\ntwo\n"}, "```\n3\n```", "3\n")
