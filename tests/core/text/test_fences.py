import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.text.fences import scan


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```Py title\nb\n```\nc", [("py", ["b"], True)]),
        ("~~~\r\nb\r\n```\r\n~~~", [("", ["b", "```"], True)]),
        ("1. a\n   ```\n   b\n    c\n   ```", [("", ["b", " c"], True)]),
        ("Here: ```go\nb```\n```\nc", [("go", ["b"], True), ("", ["c"], False)]),
        ("```\n```sh\nb\n```", [("sh", ["b"], True)]),
        ("```md\n```sh\nb\n```\n```", [("md", ["```sh", "b", "```"], True)]),
        ("```\n/// ```\n    ```\n```", [("", ["/// ```", "    ```"], True)]),
        (fenced("```\na\u2028b\n```"), [("", ["```", "a\u2028b", "```"], True)]),
        ("Use ```a``` here.", []),
    ],
)
def test_the_blocks_of_a_text(text, blocks):
    assert [(part.opening.language, part.lines, part.is_closed) for part in scan(text) if part.opening] == blocks
