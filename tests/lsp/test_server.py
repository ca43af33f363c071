import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.client import path_of
from kognisant_lsp.lsp.protocol import METHODS
from tests.support import swarm
from tests.support.agent import TASK, edits
from tests.support.lsp_client import running_server, wait_for
from tests.support.model_server import calls, says
from tests.support.planned_turn import STEPS, full_pool, plans


@pytest.fixture
def client(project, model):
    (project / "a.txt").write_text("one\n")
    with running_server(project) as made:
        made.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]})
        yield made


def open_document(client, path, text):
    client.notify(
        "textDocument/didOpen", {"textDocument": {"uri": path.as_uri(), "languageId": "", "version": 1, "text": text}}
    )


def test_every_method_of_the_protocol_is_served():
    assert {each.name for each in METHODS if not each.kind.startswith("server")} == set(names.OWN_METHODS)


def test_the_initialize_reply_needs_none_of_the_heavy_libraries():
    program = "import sys, kognisant_lsp.cli.main, kognisant_lsp.lsp.server; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "pygls" in loaded and not loaded & {"pydantic", "httpx", "rich", "cyclopts", "filelock", "rapidfuzz"}


def test_every_bad_message_gets_an_error_and_the_server_goes_on(client):
    for body, code in [
        (b"{oops", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b"{}", -32600),
    ]:
        client.send_bytes(body)
        assert client.response(None)["error"]["code"] == code, body[:9]
    for method, params, code in [
        ("nope", {}, -32601),
        ("textDocument/codeAction", {"range": 1}, -32602),
        ("initialize", {"capabilities": {}}, -32602),
        ("kognisant/turn", None, -32602),
        ("kognisant/turn", [1], -32602),
        ("kognisant/turn", {"message": " "}, -32602),
        ("kognisant/turn", {"message": "x" * 1_000_001}, -32602),
        ("kognisant/turn", {"message": "hi", "sessionId": "../up"}, -32602),
        ("kognisant/turn", {"message": "hi", "focus": {"uri": "file:///a", "range": {"start": -1}}}, -32602),
        ("kognisant/apply", {"proposalId": "x", "hunkIds": "all"}, -32602),
        ("kognisant/preview", {"proposalId": "x", "uri": "y"}, -32602),
        ("workspace/executeCommand", {"command": "kognisant.nope"}, -32602),
        ("workspace/executeCommand", {"command": "kognisant.act", "arguments": [1]}, -32602),
    ]:
        error = client.response(client.begin(method, params))["error"]
        assert error["code"] == code and "\n" not in error["message"] and "data" not in error, (method, error)
    client.notify("textDocument/didChange", {"textDocument": 5})
    client.notify("$/cancelRequest", {"id": [1]})
    client.send(id=77, method="kognisant/status")
    assert client.response(77)["result"]["model"] == "scripted"
    assert client.call("kognisant/turn", {"message": "hi \ud83d", "extra": {"jsonrpc": "2.0"}})["status"] == "completed"


def test_requests_before_initialize_and_after_shutdown_are_refused(project):
    with running_server(project) as client:
        assert client.response(client.begin("kognisant/status", {}))["error"]["code"] == -32002
        client.initialize([project], [])
        assert client.call("shutdown", None) is None
        assert "error" in client.response(client.begin("kognisant/status", {}))
        client.notify("exit", None)
        assert client.process.wait(30) == 0


@pytest.mark.parametrize("how", ["cancelRequest", signal.SIGTERM, signal.SIGINT])
def test_a_stopped_turn_still_answers(client, model, how):
    model.will([model.hold])
    key = client.begin("kognisant/turn", {"message": TASK})
    wait_for(lambda: model.requests)
    if how == "cancelRequest":
        client.notify("$/cancelRequest", {"id": key})
    else:
        client.process.send_signal(how)
    assert client.response(key)["result"]["status"] == "cancelled"


def test_a_cancel_right_behind_the_very_first_turn_is_not_lost(client, model):
    model.will([model.hold])
    key = client.begin("kognisant/turn", {"message": TASK, "turnId": "t"})
    client.notify("kognisant/cancel", {"turnId": "t"})
    assert client.response(key)["result"]["status"] == "cancelled"


def test_an_editor_that_says_yes_but_skips_the_edit_is_not_believed(client, model, project):
    open_document(client, project / "a.txt", "one\n")
    client.answers["workspace/applyEdit"] = lambda params: {"applied": True}
    model.will(edits("a.txt", "one", "two"))
    proposal = client.call("kognisant/turn", {"message": TASK})["proposal"]
    outcome = client.call("kognisant/apply", {"proposalId": proposal["id"]})
    assert (outcome["applied"], len(outcome["conflicts"])) == ([], 1)
    assert client.call("kognisant/status", {})["proposals"] == [proposal]


def test_two_accepts_at_once_send_one_edit(client, model):
    client.answers["workspace/applyEdit"] = lambda params: {"applied": True}
    model.will(edits("a.txt", "one", "one more"))
    proposal = client.call("kognisant/turn", {"message": TASK})["proposal"]
    keys = [client.begin("kognisant/apply", {"proposalId": proposal["id"]}) for _ in range(2)]
    assert sorted(len(client.response(key)["result"]["applied"]) for key in keys) == [0, 1]
    assert len(client.params_of("workspace/applyEdit")) == 1


def test_settings_change_while_it_runs_and_other_servers_keys_are_ignored(client):
    for settings in ({"kognisant": {"mode": "plan", "max_steps": "many"}}, {"pylsp": {"x": 1}}, None):
        client.notify("workspace/didChangeConfiguration", {"settings": settings})
    client.call("kognisant/turn", {"message": "/mode"})
    status = client.call("kognisant/status", {})
    assert (status["mode"], status["model"]) == ("plan", "scripted")
    (notice,) = [event["text"] for event in client.params_of("kognisant/event") if event["type"] == "notice"]
    assert notice.startswith("the editor's settings: max_steps")


def test_a_folder_that_is_added_opens_to_the_tools(client, model, project):
    (other := project.parent / "other").mkdir()
    (other / "b.txt").write_text("BADGER\n")
    added = {"added": [{"uri": other.as_uri(), "name": "other"}], "removed": []}
    for is_open in (False, True):
        model.will(calls("read_file", path=str(other / "b.txt")))
        client.call("kognisant/turn", {"message": TASK})
        assert ("BADGER" in str(model.requests[-1])) == is_open
        client.notify("workspace/didChangeWorkspaceFolders", {"event": added})


def test_another_first_folder_gets_the_editors_settings_but_nothing_of_the_last_project(client, model, project):
    (other := project.parent / "other").mkdir()
    client.notify("workspace/didChangeConfiguration", {"settings": {"trusted": True}})
    model.will(edits("a.txt", "one", "two"))
    proposal = client.call("kognisant/turn", {"message": TASK})["proposal"]
    added, removed = ([{"uri": each.as_uri(), "name": each.name}] for each in (other, project))
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": added, "removed": removed}})
    status = client.call("kognisant/status", {})
    assert (status["model"], status["trusted"], status["proposals"]) == ("scripted", False, [])
    assert client.params_of("kognisant/event")[-1]["proposalId"] == proposal["id"]
    client.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": removed, "removed": added}})
    assert [each["id"] for each in client.call("kognisant/status", {})["proposals"]] == [proposal["id"]]


def test_the_mode_is_that_of_the_session_asked_about(client):
    result = client.call("kognisant/turn", {"message": "/Mode plan", "sessionId": "one"})
    assert (result["command"], result["mode"], result["autonomy"]) == ("mode", "plan", "draft")
    modes = [client.call("kognisant/status", {"sessionId": each})["mode"] for each in ("one", "two", None)]
    assert modes == ["plan", "execute", "execute"]


def test_a_check_is_in_the_result_only_if_it_ran(client, model):
    client.notify("workspace/didChangeConfiguration", {"settings": {"allow_commands": ["false"]}})
    model.will(edits("a.txt", "one", "two"))
    session = {"sessionId": client.call("kognisant/turn", {"message": TASK})["sessionId"]}
    check = client.call("kognisant/turn", {"message": "/check false", **session})["check"]
    assert (check["command"], check["passed"]) == ("false", False)
    assert client.call("kognisant/turn", {"message": "/mode", **session})["check"] is None


def test_the_inspector_method_gives_the_address_that_its_command_shows(client):
    url = client.call("kognisant/inspector", {})["url"]
    assert (
        url.startswith("http://127.0.0.1:") and url in client.call("kognisant/turn", {"message": "/inspector"})["text"]
    )


def test_no_front_door_reaches_through_the_facade():
    reaching = re.compile(r"runtime\.(services|sessions|commands|proposals|scheduler|prefiller|automation)\b")
    package = Path(names.__file__).parents[1]
    files = [path for door in ("lsp", "cli", "web") for path in (package / door).rglob("*.py")]
    assert files and [path.name for path in files if reaching.search(path.read_text("utf-8"))] == []


def test_an_approval_that_the_client_cannot_answer_is_a_no(client, model):
    client.notify("workspace/didChangeConfiguration", {"settings": {"autonomy": "ask"}})
    model.will(edits("a.txt", "one", "two"))
    assert client.call("kognisant/turn", {"message": TASK})["proposal"] is None
    assert [each["kind"] for each in client.params_of("kognisant/approve")] == ["edit"]


def test_an_action_of_the_users_own_is_offered_and_leads_to_a_proposal(client, model, project):
    client.notify(
        "workspace/didChangeConfiguration", {"settings": {"actions": [{"title": "Shout", "prompt": "Use capitals."}]}}
    )
    client.call("kognisant/turn", {"message": "/mode"})
    open_document(client, project / "a.txt", "one\n")
    span = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}
    params = {"textDocument": {"uri": (project / "a.txt").as_uri()}, "range": span, "context": {"diagnostics": []}}
    (action,) = [each for each in client.call("textDocument/codeAction", params) if "Shout" in each["title"]]
    model.will(says("```\nONE\n```"))
    client.call("workspace/executeCommand", action["command"])
    (result,) = wait_for(lambda: client.params_of("kognisant/turnEnded"))
    preview = client.call(
        "kognisant/preview", {"proposalId": result["proposal"]["id"], "uri": params["textDocument"]["uri"]}
    )
    assert preview == {"current": "one\n", "proposed": "ONE\n"} and "Use capitals." in str(model.requests)


def test_a_buffer_that_is_no_file_fails_inline_chat_but_not_chat(client):
    params = {"message": "hi", "focus": {"uri": "untitled:1"}}
    assert "save it first" in client.call("kognisant/inline", params)["error"]
    assert client.call("kognisant/turn", params)["status"] == "completed"


def test_an_editor_with_no_plugin_follows_a_swarm_on_its_progress_line(project, model):
    (project / "a.txt").write_text("one\n")
    work = {"Count on": edits("a.txt", "one", "two"), "Look around": calls("list_files")}
    model.otherwise = swarm.swarm(swarm.plans(a="Count on", b=("Look around", "a")), work)
    with running_server(project) as client:
        settings = {"models": [{"name": "scripted", "base_url": model.url}]}
        client.initialize([project], settings, plugin=False, window={"workDoneProgress": True})
        client.call("workspace/executeCommand", {"command": names.ASK, "arguments": ["/agent Do both"]})
        (shown,) = wait_for(lambda: client.params_of("window/showDocument"))
        assert "# a.txt line 1: Count on" in path_of(shown["uri"]).read_text()
        assert "🐝 1 of 2 tasks · Look around" in [each["value"]["message"] for each in client.params_of("$/progress")]


def test_an_editor_with_no_plugin_sees_the_to_do_in_hand_and_the_cost_on_its_progress_line(project, model):
    model.will(plans("done", "doing"), calls("list_files"))
    with running_server(project) as client:
        client.initialize([project], {"models": full_pool(model)}, plugin=False, window={"workDoneProgress": True})
        client.call("workspace/executeCommand", {"command": names.ASK, "arguments": [TASK]})
        wait_for(lambda: any(each["value"]["kind"] == "end" for each in client.params_of("$/progress")))
        *lines, last = [each["value"]["message"] for each in client.params_of("$/progress")]
        assert any(line.startswith(f"2/2 {STEPS[1]} · ") for line in lines)
        assert last.startswith("completed · ") and " out" in last
