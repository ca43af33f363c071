"""The user works on a file between an accept and the editor's carrying it out."""

import pytest

from tests.support.agent import TASK, edits
from tests.support.lsp_client import running_server, wait_for
from tests.support.model_server import calls, says


@pytest.fixture
def client(project, model):
    """The server asks this editor for diagnostics before the first change, which may take seconds."""
    (project / "a.txt").write_text("one\n")
    capabilities = {
        "experimental": {"kognisant": {"version": 1, "editor": ["diagnostics"]}},
        "workspace": {"workspaceEdit": {"resourceOperations": ["create", "rename", "delete"]}},
    }
    with running_server(project) as made:
        made.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]}, **capabilities)
        yield made


def hold(client, path, version, text):
    document = {"uri": path.as_uri(), "languageId": "", "version": version, "text": text}
    client.notify("textDocument/didOpen", {"textDocument": document})


def accept_with_conflict(client, model, call):
    model.will(call)
    proposal = client.call("kognisant/turn", {"message": TASK})["proposal"]
    assert client.call("kognisant/apply", {"proposalId": proposal["id"]})["applied"] == []
    (pending,) = client.call("kognisant/status", {})["proposals"]
    assert pending["files"][0]["hunks"][0]["conflict"]


@pytest.mark.parametrize(
    ("call", "written"),
    [
        pytest.param(calls("delete_file", path="a.txt"), "a.txt", id="delete"),
        pytest.param(calls("write_file", path="b.txt", content="x\n"), "b.txt", id="create"),
        pytest.param(calls("move_file", path="a.txt", to="b.txt"), "b.txt", id="move"),
    ],
)
def test_nothing_is_sent_over_what_was_written_while_the_server_waited(client, model, project, call, written):
    client.answers["kognisant/lookUp"] = lambda _: (project / written).write_text("mine\n")
    accept_with_conflict(client, model, call)
    assert client.params_of("workspace/applyEdit") == []


def test_a_file_whose_deletion_crossed_a_keystroke_is_put_back(client, model, project):
    path = project / "a.txt"

    def apply(params):
        first, *filling = params["edit"]["documentChanges"]
        if first["kind"] == "delete":
            hold(client, path, 2, "one\nmine\n")
            client.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})
            path.unlink()
        else:
            path.write_text(filling[0]["edits"][0]["newText"])
        return {"applied": True}

    hold(client, path, 1, "one\n")
    client.answers["workspace/applyEdit"] = apply
    accept_with_conflict(client, model, calls("delete_file", path="a.txt"))
    assert path.read_text() == "one\nmine\n"


def test_a_move_on_disk_takes_along_an_edit_that_the_editor_has_not_reported_yet(model, project):
    (project / "a.txt").write_text("one\n")
    model.will(edits("a.txt", "one", "two"), calls("move_file", path="a.txt", to="b.txt"))
    with running_server(project) as client:
        client.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]})
        client.answers["workspace/applyEdit"] = lambda _: {"applied": True}
        proposal = client.call("kognisant/turn", {"message": TASK})["proposal"]
        assert len(client.call("kognisant/apply", {"proposalId": proposal["id"]})["applied"]) == 2
    assert (project / "b.txt").read_text() == "two\n"


def change(client, path, version, text):
    document = {"uri": path.as_uri(), "version": version}
    client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})


@pytest.mark.parametrize("is_written", [True, False], ids=["written", "opened and typed in"])
def test_an_edit_that_lands_on_another_text_of_a_closed_file_is_taken_back(client, model, project, is_written):
    path, lines = project / "a.txt", ["mine\n", "one\n"]

    def apply(params):
        (edit,) = params["edit"]["documentChanges"]
        if edit["textDocument"]["version"] is None:
            if is_written:
                path.write_text("".join(lines))
            hold(client, path, 1, path.read_text())
            change(client, path, 2, "".join(lines))
        for each in reversed(edit["edits"]):
            lines[each["range"]["start"]["line"] : each["range"]["end"]["line"]] = each["newText"].splitlines(True)
        change(client, path, 3, "".join(lines))
        return {"applied": True}

    client.answers["workspace/applyEdit"] = apply
    model.will(edits("a.txt", "one", "two"))
    decision = {"proposalId": client.call("kognisant/turn", {"message": TASK})["proposal"]["id"]}
    assert not client.call("kognisant/apply", decision)["applied"] and lines == ["mine\n", "one\n"]
    assert client.call("kognisant/apply", decision)["applied"] and lines == ["mine\n", "two\n"]


def test_a_closed_file_that_is_written_as_it_is_deleted_is_put_back(client, model, project):
    path = project / "a.txt"

    def apply(params):
        first, *filling = params["edit"]["documentChanges"]
        if first["kind"] == "delete":
            path.write_text("one\nmine\n")
            path.unlink()
        else:
            path.write_text(filling[0]["edits"][0]["newText"])
        return {"applied": True}

    client.answers["workspace/applyEdit"] = apply
    accept_with_conflict(client, model, calls("delete_file", path="a.txt"))
    assert path.read_text() == "one\nmine\n"


def test_a_range_sent_while_the_core_loads_counts_in_the_text_of_that_moment(client, model, project):
    path = project / "a.txt"
    model.will(says("```\ntwo\n```"))
    hold(client, path, 1, "top\n\none\n")
    span = {"start": {"line": 2, "character": 0}, "end": {"line": 3, "character": 0}}
    key = client.begin("kognisant/inline", {"message": "Change it", "focus": {"uri": path.as_uri(), "range": span}})
    change(client, path, 2, "mine\nmore\ntop\n\none\n")
    (hunk,) = client.response(key)["result"]["proposal"]["files"][0]["hunks"]
    assert (hunk["oldLines"], hunk["newLines"]) == (["one"], ["two"])


def test_without_a_plugin_a_hunk_that_the_shown_diff_lacks_is_shown_first(model, project):
    for name in ("a.txt", "b.txt"):
        (project / name).write_text("one\n")
    model.will(edits("a.txt", "one", "two"), edits("b.txt", "one", "two"))
    with running_server(project) as client:
        client.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]}, plugin=False)

        def show_by(command, *arguments):
            shown = len(client.params_of("window/showDocument"))
            client.call("workspace/executeCommand", {"command": command, "arguments": arguments})
            wait_for(lambda: len(client.params_of("window/showDocument")) > shown)

        show_by("kognisant.ask", TASK)
        for text, command in (("two\n", "kognisant.show"), ("one\n", "kognisant.accept")):
            (project / "a.txt").write_text(text)
            client.call("kognisant/status", {})
            show_by(command)
        assert client.params_of("workspace/applyEdit") == []
