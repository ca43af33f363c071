import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.lsp_client import running_server
from tests.support.model_server import ModelServer, call_delta, streams


def draft_and_remember(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return streams({"reasoning": "That should be all of it."}, {"content": "Done."})
    number = re.findall(r"part (\d+)", last["content"])[-1]
    write = call_delta("write_file", {"path": f"part{number}.txt", "content": "text\n"})
    return streams(write, call_delta("remember", {"fact": f"Part {number} exists."}, 1), finish="tool_calls")


@pytest.fixture
def model():
    with ModelServer() as server:
        server.otherwise = draft_and_remember
        yield server
        assert not server.faults


def assert_all_is_kept(project, home, model, numbers, session_of):
    with running_server(project) as client:
        client.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]})
        sessions = {
            name: client.call("kognisant/session", {"sessionId": name}) for name in set(map(session_of, numbers))
        }
        facts = client.call("kognisant/turn", {"message": "/memory"})["text"]
        for number in numbers:
            session = sessions[session_of(number)]
            assert ("user", f"Change part {number}.") in [(each["role"], each["text"]) for each in session["entries"]]
            assert f"part{number}.txt" in [file["path"] for file in session["proposal"]["files"]]
            assert f"Part {number} exists." in facts
        for name in sessions:
            assert (
                client.call("kognisant/turn", {"message": "Change part 0.", "sessionId": name})["status"] == "completed"
            )
        assert not [event for event in client.params_of("kognisant/event") if "damaged" in event.get("text", "")]
    thoughts = sum(
        len(json.loads(path.read_text())["entries"]) for path in project.glob(".kognisant/history/*_thinking.json")
    )
    executions = json.loads((home / "self_model.json").read_text())["total_executions"]
    return thoughts - len(sessions), executions - len(sessions)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_200_kills_lose_no_turn_that_was_answered(project, home, model):
    command = [sys.executable, "-m", "tests.lsp.kill_rounds", str(project), model.url, "200"]
    rounds = json.loads(
        subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True).stdout
    )
    answered = [number for each in rounds for number in each]
    assert len(rounds) == 200 and len(answered) > 50
    assert min(assert_all_is_kept(project, home, model, answered, lambda number: f"s{number // 10}")) >= len(answered)


def test_two_servers_on_one_home_project_and_session_lose_no_update(project, home, model):
    def work(numbers):
        with running_server(project) as client:
            client.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]})
            for number in numbers:
                client.call("kognisant/turn", {"message": f"Change part {number}.", "sessionId": "shared"})

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(work, [range(1, 21), range(21, 41)]))
    assert assert_all_is_kept(project, home, model, range(1, 41), lambda number: "shared") == (40, 40)
