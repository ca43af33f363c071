import asyncio
import json
import subprocess
import sys

from kognisant_lsp.core.base.turns import TurnRequest
from tests.core.tools.mcp.helpers import SDK, is_alive, logged, offered, raw, result_of
from tests.support.agent import TASK, eventually
from tests.support.model_server import calls, says


async def test_a_real_servers_tools_are_offered_called_and_kept_for_later_turns(agent, sdk_server):
    await agent.start(mcp_servers={"Sample": sdk_server})
    assert await result_of(agent, "Sample__add", a=2, b=3) == "5"
    assert offered(agent)["Sample__add"]["description"] == "Add two numbers."
    assert offered(agent)["Sample__plot"]["parameters"]["properties"]["point"]["required"] == ["x", "y"]
    assert (agent.seen("tool")[-1].title, agent.seen("tool")[-1].state) == ("Call Sample/add", "done")
    pid = json.loads(await result_of(agent, "Sample__about"))["pid"]

    await result_of(agent, "Sample__plot", point={"x": 1, "y": 2})
    assert "[Image: image/png, 30.0 KB.]" in json.dumps(agent.model.requests[-1])
    long = await result_of(agent, "Sample__say", text="word ", times=400_000)
    assert len(long) < 20_000 and "characters left out" in long
    assert "no such ticket" in await result_of(agent, "Sample__fail")
    assert agent.seen("tool")[-1].state == "failed"
    assert (await result_of(agent, "Sample__add", a="two", b=3)).startswith("Error: ")

    assert json.loads(await result_of(agent, "Sample__about"))["pid"] == pid
    assert offered(agent) == offered(agent, 0)
    listing = (await agent.turn("/tools")).text
    assert "running, with 9 tools" in listing and "`Sample__add`: Add two numbers." in listing

    await result_of(agent, "Sample__grow")
    assert await result_of(agent, "Sample__grown") == "new" and "Sample__grown" in offered(agent)


async def test_a_cancel_ends_a_call_and_tells_the_server(agent, sdk_server, tmp_path):
    await agent.start(mcp_servers={"s": sdk_server})
    agent.model.will(calls("s__wait", folder=str(tmp_path)))
    turn = agent.begin(turn_id="t")
    await eventually((tmp_path / "begun").exists)
    agent.runtime.scheduler.cancel("t")
    assert (await turn).status == "cancelled"
    await eventually((tmp_path / "ended").exists)
    assert await result_of(agent, "s__add", a=1, b=1) == "2"


async def test_calls_from_several_turns_share_one_server_and_do_not_wait_for_each_other(agent, sdk_server, tmp_path):
    def reply(request):
        last = request["messages"][-1]
        first_call = calls("s__wait", folder=str(tmp_path)) if "slow" in last["content"] else calls("s__about")
        return says(last["content"]) if last["role"] == "tool" else first_call

    await agent.start(mcp_servers={"s": sdk_server})
    agent.model.otherwise = reply
    slow, *others = (
        asyncio.create_task(agent.runtime.turn(TurnRequest(f"{TASK} Be {name}.", name))) for name in ("slow", "a", "b")
    )
    assert len({json.loads(result.text)["pid"] for result in await asyncio.gather(*others)}) == 1
    (tmp_path / "go").touch()
    assert (await slow).text == "waited"


async def test_a_server_gets_its_own_variables_and_leaves_no_process(agent, home):
    agent.environ |= {"KOGNISANT_API_KEY": "model-key", "OTHER": "private", "MY_TOKEN": "sesame-42"}
    await agent.start(mcp_servers={"s": SDK | {"env": {"Token": "${MY_TOKEN}", "PORT": 80, "D": "${UNSET:-usual}"}}})
    about = json.loads(await result_of(agent, "s__about"))
    masked = agent.runtime.services.gate.for_storage("sesame-42")  # The model reads the server's answer.
    assert about["env"].items() >= {"Token": masked, "PORT": "80", "D": "usual"}.items()
    assert not {"KOGNISANT_API_KEY", "OTHER", "MY_TOKEN"} & set(about["env"])
    assert about["cwd"] == str((home / "mcp").resolve())

    orphan = await result_of(agent, "s__fork")
    assert "ended with exit code 3" in await result_of(agent, "s__die")
    await eventually(lambda: not is_alive(orphan))
    await eventually(lambda: any("last words ${MY_TOKEN}" in entry for entry in logged(agent)))

    child, pid = await result_of(agent, "s__fork"), json.loads(await result_of(agent, "s__about"))["pid"]
    assert pid != about["pid"] and offered(agent) == offered(agent, 0)
    await agent.runtime.close()
    assert not is_alive(pid)
    await eventually(lambda: not is_alive(child))


async def test_an_http_server_gets_its_headers_past_no_proxy_and_may_restart(agent, http_server, monkeypatch):
    proxy = agent.another_model("proxy")
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.root)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    agent.environ["TOKEN"] = "sesame-42\n"
    await agent.start(mcp_servers={"s": http_server.settings | {"headers": {"Authorization": "Bearer ${env:TOKEN}"}}})
    sent = json.loads(await result_of(agent, "s__about"))["headers"]["authorization"]
    assert sent == agent.runtime.services.gate.for_storage("Bearer sesame-42")
    assert "sent over 20 MB" in await result_of(agent, "s__say", text="word ", times=5_000_000)
    assert "broke off the connection" in await result_of(agent, "s__die")
    http_server.start()
    assert await result_of(agent, "s__add", a=1, b=1) == "2"
    assert not proxy.visits


async def test_an_older_http_server_keeps_a_session_whose_loss_costs_one_call(agent, http_server):
    await agent.start(mcp_servers={"s": http_server.settings | {"url": http_server.settings["url"] + "?older"}})
    assert json.loads(await result_of(agent, "s__about"))["headers"]["mcp-session-id"]
    http_server.start()
    assert "the next one starts afresh" in await result_of(agent, "s__add", a=1, b=1)
    assert await result_of(agent, "s__add", a=1, b=1) == "2"


async def test_a_greeting_and_a_rewrite_start_nothing(agent):
    await agent.start({"a.py": "x = 1\n"}, mcp_servers={"s": raw()})
    await agent.turn("hi")
    agent.model.will(says("x = 2"))
    assert (await agent.turn("Make it 2", style="rewrite", focus=agent.focus("a.py", 0, 1))).proposal
    assert "not started; it starts when it is needed" in (await agent.turn("/tools")).text


def test_the_sdk_is_not_imported_with_the_runtime():
    code = "import sys, kognisant_lsp.core.runtime; sys.exit(bool({'mcp', 'httpx2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


async def test_a_changed_or_removed_server_is_ended(agent):
    await agent.start(mcp_servers={"s": raw()})
    first = (await result_of(agent, "s__act")).split()[0]
    await agent.runtime.configure("the test", {"mcp_servers": {"s": raw(2)}})
    second = (await result_of(agent, "s__act")).split()[0]
    await agent.runtime.configure("the test", {"mcp_servers": {"s": raw(2, disabled=True)}})
    assert "There is no tool s__act" in await result_of(agent, "s__act")
    assert first != second and not offered(agent)
    await eventually(lambda: not is_alive(first) and not is_alive(second))


async def test_an_older_servers_new_tool_is_offered_from_the_next_turn(agent):
    await agent.start(mcp_servers={"s": raw()})
    await result_of(agent, "s__act", how="grow")
    await agent.turn()
    assert list(offered(agent)) == ["s__act", "s__grown"]
