"""The user works on a file between an accept and the editor's carrying it out."""

import pytest

from tests.support.agent import TASK, edits
from tests.support.lsp_client import running_server
from tests.support.model_server import calls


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
