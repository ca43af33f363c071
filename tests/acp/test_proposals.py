"""From a proposal to the editor's text."""

import json

import pytest

from tests.acp.client import write_settings
from tests.support.agent import TEN_LINES, edits
from tests.support.model_server import calls, says

CHANGED = TEN_LINES.replace("row 1", "first").replace("row 8", "last")


def two_edits(model):
    read = calls("read_file", path="a.txt")
    model.will(read, edits("a.txt", "row 1", "first"), edits("a.txt", "row 8", "last"), says("Edited."))


def typing(client, text, then="accept"):
    def choose(_):
        client.buffers["a.txt"] = text
        return then

    return choose


def test_unsaved_text_is_read_and_checked_and_typing_after_the_proposal_is_kept(client, model, home, project):
    write_settings(home, model, 'check_command = "grep -q unsaved a.txt && grep -q first a.txt"')
    client.buffers["a.txt"] = TEN_LINES + "unsaved\n"
    two_edits(model)

    def choose(question):
        if not question["toolCall"]["title"].startswith("Proposal"):  # The check asks, where nothing confines it.
            return "once"
        assert (project / "a.txt").read_text() == TEN_LINES and not client.writes
        return typing(client, f"typed\n{TEN_LINES}unsaved\n")(question)

    client.choose = choose
    assert client.prompt() == {"stopReason": "end_turn"}
    call = client.questions[-1]["toolCall"]
    assert "unsaved" in json.dumps(model.requests[1]) and "check passed" in call["title"]
    assert call["content"][-1]["newText"] == CHANGED + "unsaved\n"
    assert (project / "a.txt").read_text() == f"typed\n{CHANGED}unsaved\n" and "Applied 2 hunks." in client.said
    methods = [each["method"] for each in client.received if each.get("method", "").startswith("fs/")]
    assert methods[(at := methods.index("fs/write_text_file")) - 1] == methods[at + 1] == "fs/read_text_file"
    client.prompt("/undo")
    assert (project / "a.txt").read_text() == f"typed\n{TEN_LINES}unsaved\n"


def test_a_conflict_is_never_written_and_stays_proposed(client, model, project):
    two_edits(model)
    client.choose = typing(client, TEN_LINES.replace("row 8", "mine"))
    client.prompt()
    assert (project / "a.txt").read_text() == CHANGED.replace("last", "mine") and "1 conflict" in client.said
    client.choose = lambda _: "reject"
    client.prompt("/proposal")
    assert [each["optionId"] for each in client.questions[-1]["options"]] == ["reject", "later"] and not client.writes
    client.prompt("/proposal")
    assert client.said == "No proposal is pending."


@pytest.mark.parametrize("keystrokes", [1, 2, 3, 99])
def test_typing_between_any_two_reads_is_never_lost(client, model, project, keystrokes):
    two_edits(model)
    typed, read = [], client.read

    def type_then_read(path):
        if client.questions and not client.writes and len(typed) < keystrokes:
            typed.append(f"typed {len(typed)}\n")
            client.buffers["a.txt"] = TEN_LINES + "".join(typed)
        return read(path)

    client.read = type_then_read
    client.prompt()
    assert read(project / "a.txt") == (TEN_LINES if keystrokes == 99 else CHANGED) + "".join(typed)


def test_hunks_can_be_decided_one_by_one_and_the_model_hears_of_it(client, model, project):
    two_edits(model)
    choices = iter(["each", "reject", "accept"])
    client.choose = lambda _: next(choices)
    client.prompt()
    assert (project / "a.txt").read_text() == TEN_LINES.replace("row 8", "last")
    assert "-row 1\n+first" in client.questions[1]["toolCall"]["content"][-1]["content"]["text"]
    client.prompt("Why?")
    assert "rejected" in json.dumps(model.requests[-1]["messages"][-1]) and len(client.questions) == 3


@pytest.mark.parametrize("editor", ["raw", "converts and restores", "converts"])
def test_a_bom_and_line_ends_survive_whatever_the_editor_does_with_them(client, model, project, editor):
    def spelled(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode()

    (project / "a.txt").write_bytes(spelled(TEN_LINES))
    if editor != "raw":
        client.read = lambda path: path.read_text("utf-8-sig") + "unsaved\n" * (not client.writes)
    if editor == "converts and restores":
        client.write = lambda path, text: path.write_bytes(spelled(text)) and None
    two_edits(model)
    client.prompt()
    assert (project / "a.txt").read_bytes() == spelled(CHANGED + "unsaved\n" * (editor != "raw"))
    assert client.said.endswith("Edited.\n\nApplied 2 hunks.")


@pytest.mark.parametrize(
    ("editor", "said"), [("ignores", "did not take the edit"), ("refuses", "did not write"), ("formats", "formatter")]
)
def test_the_text_that_is_read_back_says_whether_the_edit_arrived(client, model, project, editor, said):
    two_edits(model)
    client.write = {
        "ignores": lambda path, text: None,
        "refuses": lambda path, text: project.write_text(text),
        "formats": lambda path, text: path.write_text(text.replace("first", "First")) and None,
    }[editor]
    client.prompt()
    assert (
        said in client.said and ("Still proposed" in client.said) == (editor != "formats") and len(client.writes) == 1
    )


@pytest.mark.parametrize("options", [{"abilities": {}}, {"name": "CodeCompanion.nvim"}])
def test_an_editor_whose_buffers_cannot_be_seen_is_never_written_through(start, model, project, options):
    client = start(**options)
    client.open()
    two_edits(model)
    client.prompt()
    assert (project / "a.txt").read_text() == CHANGED and not client.writes


def test_files_are_created_moved_and_deleted_but_not_one_that_was_typed_in(client, model, project):
    for name in ("old.txt", "gone.txt"):
        (project / name).write_text(f"{name}\n")
    model.will(
        calls("write_file", path="new.txt", content="new\n"),
        calls("write_file", path="deep/er.txt", content="deeper\n"),
        calls("move_file", path="old.txt", to="moved.txt"),
        calls("delete_file", path="gone.txt"),
        calls("delete_file", path="a.txt"),
    )
    client.buffers["old.txt"] = "old, unsaved\n"
    client.choose = typing(client, TEN_LINES + "typed\n")
    client.prompt()
    texts = {path.name: path.read_text() for path in project.rglob("*.txt")}
    assert texts == {"a.txt": TEN_LINES, "new.txt": "new\n", "er.txt": "deeper\n", "moved.txt": "old, unsaved\n"}


def test_a_cancel_at_the_question_writes_nothing_and_keeps_the_proposal(client, model, project):
    two_edits(model)
    client.choose = lambda _: client.send(method="session/cancel", params={"sessionId": client.session})
    assert client.prompt() == {"stopReason": "cancelled"} and (project / "a.txt").read_text() == TEN_LINES
    client.choose = lambda _: "accept"
    client.prompt("/proposal")
    assert (project / "a.txt").read_text() == CHANGED
