import os
import time

import pytest

from kognisant_lsp.core.workspace.buffers import Buffer, Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.index import builder, folder_search
from kognisant_lsp.core.workspace.index.code_index import CodeIndex
from kognisant_lsp.core.workspace.index.terms import query_of

FILES = {
    "shop/cart.py": "LIMIT = 5\n\nclass Cart:\n    def add_item(self, item):\n        self.items.append(item)\n",
    "web/headers.ts": "export function parseHeaders(text: string) {\n  return text.split(';');\n}\n",
    "tax/rate.go": "package tax\n\n// For exports it is zero.\nfunc Rate() int {\n\treturn 20\n}\n",
    "tests/test_cart.py": "def test_add_item():\n    assert add_item\n",
    "examples/demo.py": "def add_item(item):\n    print(item)\n",
    **{f"filler/f{n}.py": f"def step(value):\n    return value + {n}\n" for n in range(12)},
}


class Project:
    def __init__(self, root, home):
        self.root, self.buffers, self.index = root, Buffers(), CodeIndex(Folders([root]), home)
        self.draft = Draft(self.buffers)

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())

    def build(self):
        self.index.database_of(self.root).parent.mkdir(parents=True, exist_ok=True)
        builder.update(self.root, self.index.database_of(self.root))

    def found(self, words, seconds=5):
        return [hit.entry.name for hit in self.index.search(self.draft, query_of((words, 1)), seconds) if hit.score]


@pytest.fixture(params=["cold", "stored", "stored, and too large to list"])
def code(request, project, home, monkeypatch):
    made = Project(project, home)
    made.index.close()  # So that no build starts but the test's own.
    made.write(FILES)
    if request.param != "cold":
        made.build()
    if "large" in request.param:
        monkeypatch.setattr(folder_search, "MOST_LISTED", 3)
    return made


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("adding items", "Cart.add_item"),
        ("the header is parsed wrongly", "parseHeaders"),
        ("PARSE_HEADERS", "parseHeaders"),
        ("tax on an export", "Rate"),
        ("raise the limit", "LIMIT"),
    ],
)
def test_split_names_paths_and_text_lead_to_a_definition(code, words, best):
    assert code.found(words)[0] == best
    assert "test_add_item" not in code.found(words)


def test_names_are_looked_up_whole_or_by_their_start(code):
    assert [hit.entry.file for hit in code.index.named(code.draft, ["add_item"], 5)] == [
        "shop/cart.py",
        "examples/demo.py",
    ]
    assert [hit.entry.span for hit in code.index.named(code.draft, ["Cart.add_item"], 5)] == [range(3, 5)]
    assert [hit.entry.name for hit in code.index.starting_with(code.draft, "parsehe", 5)] == ["parseHeaders"]


def test_the_draft_unsaved_text_and_the_disk_count_as_they_are_now(code):
    code.draft.write(code.root / "shop/refund.py", ("def refund_order():\n", "    pass\n"))
    code.draft.delete(code.root / "web/headers.ts")
    code.buffers.update(code.root / "tax/rate.go", Buffer("", 1, ("package tax\n", "func Duty() {}\n")))
    code.write({"shop/cart.py": "\ufeff\r\n\r\ndef add_items_twice():\r\n    pass\r\n"})
    assert code.found("refund") == ["refund_order"]
    assert code.found("headers") == []
    assert code.found("duty rate") == ["Duty"]
    assert [(hit.entry.name, hit.entry.head) for hit in code.index.named(code.draft, ["add_items_twice"], 5)] == [
        ("add_items_twice", 2)
    ]


def test_a_file_that_is_hidden_since_or_reached_by_a_link_is_not_found(code):
    code.write({".aiignore": "web/\n"})
    (code.root / "link.ts").symlink_to("web/headers.ts")
    assert code.found("parse headers") == []


def test_the_stored_index_holds_no_text_and_parses_only_changed_content(project, home, monkeypatch):
    code = Project(project, home)
    code.write({**FILES, "keys.py": "def connect():\n    return 'correcthorsebattery'\n"})
    code.build()
    assert b"correcthorse" not in b"".join(each.read_bytes() for each in home.glob("index/v1/*"))
    parsed, real = [], builder.entries_of
    monkeypatch.setattr(builder, "entries_of", lambda name, lines: parsed.append(name) or real(name, lines))
    os.utime(project / "shop/cart.py", (1, 1))
    code.write({"keys.py": "def disconnect():\n    pass\n"})
    (project / "web/headers.ts").unlink()
    code.build()
    assert parsed == ["keys.py"]
    code.index.close()
    assert (code.found("disconnect"), code.found("headers")) == (["disconnect"], [])


@pytest.mark.parametrize("left_there", [None, b"no database" * 500])
def test_a_search_that_runs_out_of_time_answers_and_has_the_index_built_behind_it(project, home, left_there):
    code = Project(project, home)
    code.write({**FILES, "zz/last.py": "def other():\n    return 'needle'\n"})
    if left_there:
        code.index.database_of(project).parent.mkdir(parents=True)
        code.index.database_of(project).write_bytes(left_there)
    try:
        assert code.found("needle", seconds=0) == []
        deadline = time.monotonic() + 60
        while not code.found("needle", seconds=0) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert code.found("needle", seconds=0) == ["other"]
    finally:
        code.index.close()
