import json
import subprocess
import sys
from pathlib import Path

import pytest

from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.base.settings_sources import load_settings
from tests.core.strategies.swarm.helpers import JOB, start
from tests.core.tools.mcp.helpers import SDK, offered, raw, result_of
from tests.support.agent import eventually
from tests.support.model_server import calls
from tests.support.swarm import plans, swarm


def toml(settings, name="s"):
    return f"[mcp_servers.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def asked(agent, kind):
    return [approval for approval in agent.approvals if approval.kind == kind]


@pytest.mark.parametrize(
    ("autonomy", "rules", "asks"),
    [
        ("draft", [], True),
        ("full", [], True),
        ("draft", ["s/act"], False),
        ("full", ["s/*"], False),
        ("draft", ["s/ac", "other/*"], True),
        ("ask", ["s/*"], True),
    ],
)
async def test_a_call_waits_unless_a_rule_allows_it(agent, autonomy, rules, asks):
    await agent.start(mcp_servers={"s": raw()}, autonomy=autonomy, allow_mcp_tools=rules)
    agent.decide = lambda approval: "deny"
    result = await result_of(agent, "s__act")
    assert (result == "Error: The user did not allow this call.", len(agent.approvals)) == (asks, asks)


async def test_the_approval_says_what_is_at_stake_and_hides_nothing(agent):
    await agent.start(mcp_servers={"s": raw()})
    await result_of(agent, "s__act", how="é\u202e\x1b")
    await result_of(agent, "s__act")
    first, _ = agent.approvals
    assert "outside the sandbox" in first.title and "not on the draft" in first.title
    assert first.detail == 's/act {\n  "how": "é\\u202e\\u001b"\n}'


async def test_always_answers_the_other_workers_that_wait_to_call_that_tool(agent):
    await start(agent, mcp_servers={"s": raw()})
    agent.model.otherwise = swarm(plans(a="One", b="Two"), {"One": calls("s__act"), "Two": calls("s__act")})

    async def decide(_):
        await eventually(lambda: len({each.id for each in agent.seen("worker") if "your answer" in each.detail}) == 2)
        return "always"

    agent.decide = decide
    await agent.turn(JOB)
    assert len(agent.approvals) == 1


async def test_always_holds_for_that_tool_until_its_server_changes_or_is_reset(agent):
    agent.decide = lambda approval: "always"
    for settings, name, approvals in [
        (raw(2), "s__act", 1),
        (raw(2, call_seconds=50), "s__act", 1),
        (raw(2), "s__file_ticket_0", 2),
        (raw(3), "s__act", 3),
    ]:
        await agent.start(mcp_servers={"s": settings})
        await result_of(agent, name, title="t")
        assert len(agent.approvals) == approvals
    await agent.turn("/tools reset")
    await result_of(agent, "s__act")
    assert len(agent.approvals) == 4


async def test_plan_mode_has_only_read_only_tools(agent):
    await agent.start(mcp_servers={"s": SDK}, mode="plan")
    assert await result_of(agent, "s__add", a=1, b=2) == "3"
    assert list(offered(agent)) == ["s__add"]
    assert "Plan mode changes nothing" in await result_of(agent, "s__fork")
    assert "Plan mode changes nothing" in await result_of(agent, "call_tool", tool="s__fork", input={})
    assert len(agent.approvals) == 1


async def test_a_projects_server_asks_when_it_is_new_or_changed(agent, home):
    for settings, questions in [(raw(), 1), (raw(), 1), (raw(2), 2)]:
        await agent.start({".kognisant/config.toml": 'allow_mcp_tools = ["*"]\n' + toml(settings)}, trusted=True)
        assert " act " in await result_of(agent, "s__act")
        assert len(asked(agent, "question")) == questions
    assert asked(agent, "question")[-1].detail.endswith("raw_server.py 2")
    assert len(asked(agent, "command")) == 3 and agent.notices("allow_mcp_tools cannot be set there")
    (permits,) = (home / "permits").glob("*.json")
    assert json.loads(permits.read_text())["version"] == 1


async def test_a_projects_server_is_not_contacted_without_trust_and_a_yes(agent):
    def nobody(approval):
        raise NobodyToAsk("Nobody.")

    other = agent.another_model("other")
    await agent.start({".kognisant/config.toml": toml({"url": f"{other.root}/mcp"})})
    await agent.turn()
    await agent.runtime.configure("the test", {"trusted": True})
    await agent.turn(background=agent)
    assert not agent.approvals
    agent.decide = nobody
    await agent.turn()
    assert agent.notices("until you can be asked")
    agent.decide = lambda approval: "deny"
    await agent.turn()
    await agent.turn()
    assert len(agent.approvals) == 2 and "you declined it" in (await agent.turn("/tools")).text
    assert "it asks first" in (await agent.turn("/tools reset")).text
    assert not other.visits


def test_servers_join_by_name_and_keep_their_case_and_a_bad_one_costs_only_itself(home, project):
    (home / "config.toml").write_text(
        '[MCP_Servers.GitHub]\nCommand = "gh"\ntype = "STDIO"\nenv = {Mode = "Fast", type = "X"}\n'
        '[MCP_Servers.bad]\nurl = "ftp://x"\n'
    )
    (project / "config.toml").write_text(toml({"command": "a"}, "theirs") + toml({"command": "b"}, "mine"))
    mine = {"url": "http://localhost/mcp", "headers": {"X-Key": "K"}, "env": [], "cwd": None}
    loaded = load_settings(home, project / "config.toml", {}, {"editor": {"mcp_servers": {"mine": mine}}})
    servers = loaded.settings.mcp_servers
    assert list(servers) == ["GitHub", "theirs", "mine"] and loaded.project_servers == {"theirs"}
    assert (servers["GitHub"].env, servers["mine"].headers) == ({"Mode": "Fast", "type": "X"}, {"X-Key": "K"})
    (problem,) = loaded.problems
    assert "mcp_servers.bad.url: it must be an address" in problem


def test_doctor_lists_servers_and_starts_none(home, project, model):
    marks = {"command": sys.executable, "args": ["-c", f"open({str(project / 'started')!r}, 'w')"]}
    pool = f'discover = []\n[[models]]\nname = "scripted"\nbase_url = "{model.url}"\n'
    (home / "config.toml").write_text(pool + toml(marks, "fine") + toml({"command": "no-such-program"}, "lost"))
    command = [Path(sys.executable).with_name("kognisant-lsp"), "doctor"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert f"· MCP server fine ({sys.executable}): not started" in done.stdout
    assert "✗ MCP server lost (no-such-program): has no program" in done.stdout
    assert done.returncode == 1 and not (project / "started").exists()
