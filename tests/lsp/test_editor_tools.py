import asyncio
import os
import time
from types import SimpleNamespace

import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.lsp import editor
from tests.lsp.editor_support import Plugin, span
from tests.support.lsp_client import running_server, wait_for

A, B = "def total():\n    return 1\n", "from a import total\n\n\nprint(total())\n"
FILES = {"a.py": A, "b.py": B}
RENAMED = {name: text.replace("total", "cost") for name, text in FILES.items()}
TOOLS = {"diagnostics", "definition", "references", "symbols", "rename_symbol"}


@pytest.fixture
def plugin(project, model):
    with running_server(project) as client:
        yield Plugin(client, project, model)


@pytest.mark.parametrize(
    ("abilities", "mode", "offered"),
    [(None, "execute", set()), (["rename", "later"], "execute", {"rename_symbol"}), (["rename"], "plan", set())],
)
def test_only_what_the_client_declares_is_offered(plugin, model, abilities, mode, offered):
    plugin.start(FILES, abilities, mode=mode).call("list_files")
    assert {tool["function"]["name"] for tool in model.requests[0]["tools"]} & TOOLS == offered


def test_a_rename_counts_in_any_encoding_and_keeps_line_ends(plugin):
    text = 's = "é😀"; total = 1\r\nprint("😀", total)\r\n'
    plugin.start({"a.py": text, "b.py": "\ufefffrom a import total"})
    for encoding in ("utf-8", "utf-16", "utf-32"):
        for codec in ("utf-8", "utf-8-sig"):  # With the BOM counted, and without.
            steps = [plugin.every(name, encoding=encoding, codec=codec) for name in FILES]
            plugin.answers(steps=steps, encoding=encoding)
            assert plugin.rename() == "Renamed total to cost in a.py, b.py."
            assert plugin.proposed() == {"a.py": text.replace("total", "cost"), "b.py": "from a import cost"}
            plugin.client.call("kognisant/reject", {"proposalId": plugin.proposal["id"]})
    assert plugin.questions[0]["position"] == {"line": 0, "character": 11}
    assert not plugin.client.params_of("workspace/applyEdit")


def test_a_whole_file_or_part_of_a_word_may_be_replaced_and_a_file_moved(plugin):
    plugin.start({"a.py": A.replace("\n", "\r\n"), "total.py": B})
    move = {"kind": "rename", "uri": plugin.uri("total.py"), "newUri": plugin.uri("cost.py")}
    pieces = [span(0, 14, 15, "c"), span(0, 16, 19, "st"), span(3, 6, 11, "cost"), span(3, 6, 11, "cost")]
    whole = span(0, 0, 0, RENAMED["a.py"], end_line=9)
    plugin.answers(steps=[plugin.edit("a.py", whole), move, plugin.edit("cost.py", *pieces)])
    assert "Moved total.py to cost.py." in plugin.rename()
    assert plugin.proposed() == {"a.py": RENAMED["a.py"].replace("\n", "\r\n"), "cost.py": RENAMED["b.py"]}


def test_one_bad_step_leaves_everything_as_it_was(plugin, project):
    others = {".env": "total=hunter2\n", ".git/x": "total\n", "../out.py": "total\n", "gen/c.py": "total\n"}
    plugin.start({**FILES, **others, ".gitignore": "gen\n", "bin.py": b"total\0"})
    (project / "link.py").symlink_to(".env")
    word = span(0, 0, 5, "cost")

    def move(name, to):
        return {"kind": "rename", "uri": plugin.uri(name), "newUri": plugin.uri(to)}

    for step, words in [
        (plugin.edit(".env", word), "a secrets file"),
        (plugin.edit("link.py", word), "a secrets file"),
        (plugin.edit(".git/x", word), "in .git"),
        (plugin.edit("../out.py", word), "outside the workspace"),
        ({"kind": "edit", "uri": "untitled:1", "edits": [word]}, "outside the workspace"),
        (plugin.edit("gen/c.py", word), "ignored"),
        (plugin.edit("gone.py", word), "does not exist"),
        (plugin.edit("bin.py", word), "binary"),
        (plugin.edit("b.py", span(0, 13, 18, "cost")), "more than the name"),
        (plugin.edit("b.py", span(1, 0, 0, "cost")), "more than the name"),
        (plugin.edit("b.py", span(0, 14, 19, "cost; evil()")), "more than the name"),
        (plugin.edit("b.py", span(0, 14, 19, "cost"), span(0, 16, 19, "st")), "overlap"),
        (plugin.edit("b.py", span(0, 19, 14, "cost")), "overlap"),
        (plugin.edit("b.py", span(-1, 0, 5, "cost")), "could not be read"),
        ({"kind": "delete", "uri": plugin.uri("b.py")}, "would delete b.py"),
        (move("b.py", "a.py"), "already exists"),
        (move("b.py", "../b.py"), "outside the workspace"),
        (move("b.py", "b.pem"), "a secrets file"),
        (move("gen", "made"), "the folder gen"),
    ]:
        plugin.answers(steps=[plugin.every("a.py"), step])
        said = plugin.rename()
        assert said.startswith("Error: ") and words in said and "hunter2" not in said, step
        assert plugin.proposal is None


def test_text_that_changes_while_the_editor_answers_is_never_renamed_by_old_positions(plugin, project):
    # The other `total` moves to just where the first one was.
    texts = ["x.total\ny.total\n", "y.total\nx.total\n"]
    plugin.start({"a.py": A, "b.py": texts[0]})

    def answer_after(change):
        def answer(_):
            texts.reverse()
            change(texts[0])
            return {"outcome": "answered", "steps": [plugin.every("a.py"), plugin.edit("b.py", span(0, 2, 7, "cost"))]}

        return answer

    def save(text):
        (project / "b.py").write_text(text)
        os.utime(project / "b.py", ns=(time.time_ns(),) * 2)

    plugin.answers(answer_after(save))
    assert "changed while the editor was answering" in plugin.rename()
    plugin.open("b.py", texts[0])
    plugin.answers(answer_after(lambda text: plugin.type("b.py", text)))
    assert "changed while the editor was answering" in plugin.rename()
    assert plugin.proposal is None


def test_a_rename_joins_the_draft_and_names_the_uses_that_the_editor_could_not_see(plugin):
    plugin.start({**FILES, "notes.md": "Call total.\n", ".env": "total=hunter2\n"})
    plugin.call("edit_file", path="a.py", old_text="def total():", new_text="import os\n\n\ndef total(tax=0):")
    plugin.call("edit_file", path="b.py", old_text="import total\n", new_text="import total\nfirst = total()\n")
    plugin.call("write_file", path="c.py", content="from a import total\n")
    plugin.answers(steps=[plugin.every(name) for name in FILES])
    assert "only in your draft" in plugin.rename("b.py", line=2)
    assert "only in your draft" in plugin.rename("c.py")
    assert plugin.rename(line=4).splitlines() == [
        "Renamed total to cost in a.py, b.py.",
        "Not renamed, as the editor cannot see your draft. Edit these yourself:",
        "b.py:2: first = total()",
        "c.py:1: from a import total",
        "The language server left these as they are:",
        "notes.md:1: Call total.",
    ]
    assert [question["position"] for question in plugin.questions] == [{"line": 0, "character": 4}]
    assert plugin.proposed()["a.py"] == "import os\n\n\ndef cost(tax=0):\n    return 1\n"
    assert plugin.proposed()["b.py"] == "from a import cost\nfirst = total()\n\n\nprint(cost())\n"


def test_a_rename_of_a_file_that_the_draft_has_moved_is_refused_whole(plugin):
    plugin.start(FILES).call("move_file", path="b.py", to="c.py")
    plugin.answers(steps=[plugin.every(name) for name in FILES])
    assert "Nothing was renamed: your draft has moved or deleted b.py" in plugin.rename()
    assert plugin.proposed() == {"c.py": B}


def test_a_comment_is_passed_over_and_two_things_of_one_name_need_a_line(plugin):
    plugin.start({"a.py": "# the total\ntotal = 1\ndef f(total): ...\n"})

    def answer(question):
        line, start = question["position"].values()
        steps = [plugin.edit("a.py", span(line, start, start + 5, "cost"))]
        return {"outcome": "answered", "steps": steps} if line else {"outcome": "declined", "reason": "Not here."}

    plugin.answers(answer)
    assert plugin.rename().endswith("give line.\na.py:2: total = 1\na.py:3: def f(total): ...")
    assert plugin.rename(line=1) == "Error: The language server says: Not here."
    assert "one name" in plugin.rename(line=3, new_name="a b")
    plugin.rename(symbol="f.total", line=3)
    assert plugin.proposed() == {"a.py": "# the total\ntotal = 1\ndef f(cost): ...\n"}


def test_places_are_numbered_as_the_draft_has_them_and_keep_secrets(plugin, project):
    plugin.start({**FILES, ".env": "total=hunter2\n", "../lib.py": "total = 'private'\n"})
    plugin.call("edit_file", path="b.py", old_text="from a import total", new_text="import os\nfrom a import x, total")
    places = [("b.py", 0), ("b.py", 3), (".env", 0), ("../lib.py", 0), (".git/x", 0)]
    problems = [plugin.finding(*place, severity="error", message=f"bad\n{place[0]}") for place in places]
    plugin.answers(findings=[plugin.finding(*place) for place in places], diagnostics=problems)
    assert plugin.call("references", path="b.py", symbol="total", line=5).splitlines() == [
        f"{project.parent}/lib.py:1 [outside the workspace]",
        "b.py:1: from a import total [before your edit]",
        "b.py:5: print(total())",
        "[In your draft, which the editor cannot see:]",
        "b.py:2: from a import x, total",
    ]
    assert plugin.questions[-1]["position"] == {"line": 3, "character": 6}
    assert plugin.call("diagnostics").splitlines() == [
        "b.py:1: error: bad b.py [before your edit]",
        "b.py:5: error: bad b.py",
        "[Files that are not open in the editor may not have been checked.]",
        "[This is without your draft's edits, which the editor cannot see.]",
    ]
    assert plugin.call("symbols", path="b.py").endswith("5: print(total())\n[What your draft adds is not listed.]")
    for tool in ("symbols", "diagnostics", "definition"):
        assert "may hold secrets" in plugin.call(tool, path=".env", symbol="total")


def test_no_server_or_a_bad_answer_costs_one_call(plugin):
    plugin.start(FILES)
    for answer, words in [
        ({"outcome": "noServer"}, "No language server offers definition for b.py"),
        ({"outcome": "timedOut"}, "did not answer in time"),
        (None, "could not be read"),
        ({"outcome": "answered", "findings": "many"}, "could not be read"),
    ]:
        asked = len(plugin.questions)
        plugin.answers(lambda _, answer=answer: answer)
        assert words in plugin.call("definition", path="b.py", symbol="total")
        assert len(plugin.questions) == asked + 1


async def test_an_editor_that_never_answers_is_given_up_on(project, monkeypatch):
    monkeypatch.setattr(editor, "PATIENCE_SECONDS", 0.01)
    silent = SimpleNamespace(ask=lambda *_: asyncio.Future())
    documents = SimpleNamespace(client=SimpleNamespace(abilities={"symbols"}))
    with pytest.raises(Refusal, match="did not answer in time"):
        await editor.editor_of(silent, documents, Buffers(), Folders([project])).symbols(project / "a.py")


def test_new_errors_are_offered_once_the_whole_proposal_is_decided(plugin):
    plugin.start({"a.py": A, "b.py": B})
    errors = [plugin.finding("b.py", 3, severity="error", message="old")]
    plugin.answers(lambda _: {"outcome": "answered", "diagnostics": errors, "checked": [plugin.uri("b.py")]})
    plugin.client.answers["workspace/applyEdit"] = lambda _: {"applied": True}
    plugin.call("edit_file", path="a.py", old_text="total", new_text="cost")
    plugin.call("edit_file", path="b.py", old_text="print", new_text="repr")
    first, second = ([file["hunks"][0]["id"]] for file in plugin.proposal["files"])
    plugin.client.call("kognisant/apply", {"proposalId": plugin.proposal["id"], "hunkIds": first})
    errors.append(plugin.finding("b.py", 0, severity="error", message="a has no total"))
    time.sleep(1.5)
    assert len(plugin.questions) == 1
    plugin.client.call("kognisant/reject", {"proposalId": plugin.proposal["id"], "hunkIds": second})
    assert wait_for(lambda: plugin.client.params_of("kognisant/newErrors")) == [
        {
            "summary": "1 new error in b.py since the change was applied.",
            "message": "Fix the errors that the last change caused.\n```\nb.py:1: a has no total\n```",
        }
    ]
