"""Sessions, their options, prompts and bad input."""

import base64
import json
import sys
from pathlib import Path

from tests.acp.client import write_settings
from tests.support.agent import TEN_LINES, edits
from tests.support.model_server import calls, event, says, streams
from tests.support.outside_agent import ScriptedAgent

MCP_SERVER = Path(__file__).parents[1] / "core/tools/mcp/sdk_server.py"


def test_a_session_is_listed_and_loaded_by_a_later_process_with_its_proposal(client, start, model, project):
    model.will(calls("read_file", path="a.txt"), edits("a.txt", "row 1", "first"), says("Edited."))
    client.choose = lambda _: "later"
    client.prompt("Change the first row")
    later = start()
    (listed,) = later.call("session/list", cwd=str(project))["sessions"]
    assert (listed["sessionId"], listed["title"]) == (client.session, "Change the first row")
    assert later.call("session/load", sessionId="other", cwd=str(project), mcpServers=[])["code"] == -32002
    assert "modes" in later.call("session/load", sessionId=client.session, cwd=str(project), mcpServers=[])
    later.session = client.session
    assert [each["content"]["text"] for each in later.updates("user_message_chunk")] == ["Change the first row"]
    assert len(later.updates("tool_call")) == 2 and later.said.startswith("Edited.\n\nStill proposed: a.txt")
    later.prompt("/proposal")
    assert "first" in (project / "a.txt").read_text()
    assert later.call("session/close", sessionId=later.session) == {} and later.prompt()["code"] == -32002


def test_commands_are_announced_after_the_answer_and_modes_and_models_are_set(start, model, home, project):
    with (home / "config.toml").open("a") as file:
        file.write(f'[[models]]\nname = "second"\nbase_url = "{model.url}"\ncontext_tokens = 32000\n')
    client = start()
    opened = client.open()
    assert not client.updates("available_commands_update")
    assert [each["currentValue"] for each in opened["configOptions"]] == ["draft", "scripted"]
    announced = client.until(lambda message: "method" in message)["params"]["update"]["availableCommands"]
    assert {"undo", "fix", "proposal"} <= {each["name"] for each in announced}
    client.call("session/set_mode", sessionId=client.session, modeId="full")
    model.will(calls("read_file", path="a.txt"), edits("a.txt", "row 1", "first"))
    client.prompt()
    assert "first" in (project / "a.txt").read_text() and not client.questions
    chosen = client.call("session/set_config_option", sessionId=client.session, configId="model", value="second")
    assert [each["currentValue"] for each in chosen["configOptions"]] == ["full", "second"]
    client.prompt("/mode plan")
    assert client.updates("current_mode_update")[0]["currentModeId"] == "plan"
    client.prompt("Hi")
    assert model.requests[-1]["model"] == "second"
    assert [each["currentValue"] for each in client.open()["configOptions"]] == ["draft", "scripted"]


def test_reasoning_plans_and_calls_are_shown_and_the_answer_loads_nothing(client, model):
    model.will(
        calls("todo", todos=[{"text": "Look", "state": "doing"}]),
        calls("read_file", path="a.txt"),
        streams({"reasoning_content": "Hmm."}, {"content": "See !"}, {"content": "[x](http://a.invalid) <img>"}),
    )
    client.prompt()
    assert client.updates("plan")[0]["entries"] == [{"content": "Look", "priority": "medium", "status": "in_progress"}]
    assert client.updates("agent_thought_chunk")[0]["content"]["text"] == "Hmm."
    read = [each for each in client.updates("tool_call", "tool_call_update") if each.get("kind") == "read"]
    assert (read[0]["sessionUpdate"], read[-1]["status"]) == ("tool_call", "completed")
    assert read[-1]["locations"][0]["path"] == str(client.project / "a.txt")
    assert "![" not in client.said and "\\<img>" in client.said


def test_images_files_selections_and_other_texts_go_with_the_message(client, model, project):
    (project / "b c.txt").write_text("saved\n")
    client.buffers["b c.txt"] = "unsaved words\n"
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
    client.prompt(
        "Compare",
        {"type": "resource_link", "name": "b", "uri": (project / "b c.txt").as_uri()},
        {"type": "resource", "resource": {"uri": f"{(project / 'a.txt').as_uri()}#L3:4", "text": "row 2\nrow 3"}},
        {"type": "resource", "resource": {"uri": "zed:///terminal", "text": "boom"}},
        {"type": "image", "mimeType": "image/png", "data": image},
    )
    sent = json.dumps(model.requests[0]["messages"][-1])
    assert all(each in sent for each in ("unsaved words", "lines 3-4 of 10", "boom", image))


def test_the_clients_mcp_servers_are_used_and_their_calls_asked_about(start, model):
    client = start()
    client.open([{"name": "sums", "command": sys.executable, "args": [str(MCP_SERVER)], "env": []}])
    client.choose = lambda _: "once"

    def call_add(request):
        name = next(tool["function"]["name"] for tool in request["tools"] if tool["function"]["name"].endswith("add"))
        return calls(name, a=40, b=2)

    model.will(call_add)
    client.prompt()
    assert (
        "sums/add" in client.questions[0]["toolCall"]["title"] and "42" in model.requests[-1]["messages"][-1]["content"]
    )


def test_a_cancel_stops_the_model_and_a_failure_is_one_sentence(client, model):
    model.will([event({"content": "Slowly"}), model.hold], 401)
    key = client.begin_prompt("Hi")
    client.until(lambda _: "Slowly" in client.said)
    assert "A turn is running" in client.prompt("Another")["message"]
    client.send(method="session/cancel", params={"sessionId": client.session})
    assert client.answer_to(key) == {"stopReason": "cancelled"} and model.client_left.wait(30)
    assert client.prompt("Hi")["code"] == -32603
    key = client.begin_prompt("Hi")
    client.send(method="session/cancel", params={"sessionId": client.session})
    assert client.answer_to(key)["stopReason"] in ("cancelled", "end_turn")
    assert client.prompt("Hi") == {"stopReason": "end_turn"}


def test_bad_input_gets_an_error_and_the_connection_goes_on(client, project):
    for line, code in ((b"{oops", -32700), (b"[1]", -32600), (b'"' + b"x" * 64_000_000, -32600)):
        client.write_line(line)
        assert client.answer_to(None)["code"] == code
    assert client.call("session/dance")["code"] == -32601
    assert "cwd" in client.call("session/new", cwd="relative", mcpServers=[])["message"]
    assert client.call("session/load", sessionId="../x", cwd=str(project), mcpServers=[])["code"] == -32002
    assert client.call("session/set_mode", sessionId=client.session, modeId="wild")["code"] == -32602
    assert client.prompt({"type": "audio", "data": "", "mimeType": "audio/wav"})["code"] == -32602
    assert client.prompt(" ")["message"] == "The message is empty."
    assert client.call("initialize", protocolVersion=7)["protocolVersion"] == 1
    assert client.prompt("Hi") == {"stopReason": "end_turn"}


def test_an_outside_agent_works_behind_this_door_too(start, model, home, project, tmp_path):
    outside = ScriptedAgent(tmp_path / "state")
    own = "".join(f"{key} = {json.dumps(value)}\n" for key, value in outside.settings().items())
    write_settings(home, model, f'model = "helper"\n[agents.helper]\n{own}')
    outside.will("shell('echo more >> a.txt'); say('Added.')")
    client = start()
    client.open()
    client.choose = lambda question: question["options"][0]["optionId"]
    client.prompt()
    assert (project / "a.txt").read_text() == TEN_LINES + "more\n" and not model.requests
