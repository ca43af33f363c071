import asyncio
import socket
import sys

import pytest

from kognisant_lsp.core.base.turns import TurnRequest
from tests.core.tools.mcp.helpers import SDK, is_alive, logged, offered, raw, result_of
from tests.support.agent import TASK, eventually
from tests.support.model_server import Response, calls, says


def python(code, **settings):
    return {"command": sys.executable, "args": ["-c", code], **settings}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": "no-such-program -y"}, "no program no-such-program -y to run (its arguments belong in args)"),
        (python("raise SystemExit('bad flag')"), "ended with exit code 1"),
        (python("while True: print('y')"), "messages that answer nothing"),
        (python("import os, time; os.close(1); time.sleep(300)"), "closed its output"),
        (raw(5001), "lists over 5,000 tools"),
        (raw(cwd="nowhere"), "has no folder"),
        (raw(env={"A": "\0"}), "could not be run"),
        (raw(env={"A": "${MISSING}"}), "needs the variable MISSING, which is not set"),
        (raw(env={"A": "${KOGNISANT_API_KEY}"}), "a model's key, which no server is given"),
    ],
)
async def test_a_server_that_will_not_start_costs_one_notice(agent, settings, cause, caplog):
    agent.environ["KOGNISANT_API_KEY"] = "model-key"
    await agent.start(mcp_servers={"bad": settings, "good": raw()})
    assert " act " in await result_of(agent, "good__act")
    await agent.turn()
    (notice,) = agent.notices("MCP")
    assert notice.startswith("The MCP server bad ") and cause in notice
    assert list(offered(agent)) == ["good__act"] and not caplog.records


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(401, b"no"), "refused access"),
        (Response(404, b"no"), "HTTP 404"),
        (Response(200, b"<html>", {"Content-Type": "text/html"}), "answered with an error"),
        (None, "cannot be reached"),
    ],
)
async def test_an_address_with_no_mcp_server_costs_one_notice(agent, answer, cause, caplog):
    other = agent.another_model("other")
    other.pages["/mcp?key=sesame"] = answer
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        root = other.root if answer else f"http://127.0.0.1:{unheard.getsockname()[1]}"
        await agent.start(mcp_servers={"s": {"url": f"{root}/mcp?key=sesame"}})
        await agent.turn()
    (notice,) = agent.notices("MCP")
    listing = (await agent.turn("/tools")).text
    assert cause in notice and cause in listing and "sesame" not in notice + listing and not caplog.records


async def test_a_server_that_was_mended_starts_in_the_next_turn(agent):
    await agent.start(mcp_servers={"s": raw(cwd="later")})
    await agent.turn()
    (agent.root / "later").mkdir()
    assert " act " in await result_of(agent, "s__act")


async def test_a_silent_server_holds_up_only_one_turn(agent):
    await agent.start(mcp_servers={"s": python("import time; time.sleep(300)", start_seconds=0.3)})
    await agent.turn()
    await agent.turn()
    assert len(agent.notices("gave no answer in 0.3 s")) == 1
    assert len([event for event in agent.seen("progress") if "Starting the MCP server" in event.line]) == 1


async def test_a_cancel_does_not_wait_for_a_start_and_the_end_leaves_no_process(agent, tmp_path):
    code = f"import os, time; os.mkdir({str(tmp_path)!r} + f'/pid-{{os.getpid()}}'); time.sleep(300)"
    await agent.start(mcp_servers={"s": python(code, start_seconds=300)})
    turn = agent.begin(turn_id="t")
    (mark,) = await eventually(lambda: list(tmp_path.glob("pid-*")))
    agent.runtime.scheduler.cancel("t")
    assert (await turn).status == "cancelled"
    await agent.runtime.close()
    assert not is_alive(mark.name.removeprefix("pid-"))


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("one line", "sent over 20 MB"),
        ("stderr", "sent over 20 MB"),
        ("stray lines", "messages that answer nothing"),
        ("notifications", "messages that answer nothing"),
        ("freeze", "gave no answer in 2 s"),
    ],
)
async def test_a_flood_or_a_stall_costs_one_call(agent, how, cause, caplog):
    await agent.start(mcp_servers={"s": raw(call_seconds=2 if how == "freeze" else 60)})
    pid = (await result_of(agent, "s__act")).split()[0]
    assert cause in await result_of(agent, "s__act", how=how)
    assert " act " in await result_of(agent, "s__act")
    await eventually(lambda: not is_alive(pid))
    assert len("".join(logged(agent))) < 6000 and not agent.notices("MCP") and not caplog.records


async def test_a_stalled_call_does_not_take_another_with_it(agent, tmp_path):
    def reply(request):
        last = request["messages"][-1]
        folder = tmp_path / last["content"].split()[-1]
        return says(last["content"]) if last["role"] == "tool" else calls("s__wait", folder=str(folder))

    async def begin(name):
        (tmp_path / name).mkdir()
        turn = asyncio.create_task(agent.runtime.turn(TurnRequest(f"{TASK} {name}", name)))
        await eventually((tmp_path / name / "begun").exists)
        return turn

    await agent.start(mcp_servers={"s": SDK | {"call_seconds": 5}})
    agent.model.otherwise = reply
    first = await begin("first")
    await asyncio.sleep(2.5)
    second = await begin("second")
    assert "gave no answer" in (await first).text
    (tmp_path / "second" / "go").touch()
    assert (await second).text == "waited"


async def test_a_bad_answer_or_chatter_does_not_cost_the_server_its_life(agent):
    await agent.start(mcp_servers={"s": raw()})
    pid = (await result_of(agent, "s__act")).split()[0]
    assert "an answer that is not MCP" in await result_of(agent, "s__act", how="nonsense")
    assert await result_of(agent, "s__act", how="half") == "cut \ufffd"
    for _ in range(8):
        assert (await result_of(agent, "s__act", how="chatter")).startswith(pid)
    printed = [entry for entry in logged(agent) if "printed" in entry]
    assert "A banner that is not JSON" in printed[0] and len(printed) <= 5
