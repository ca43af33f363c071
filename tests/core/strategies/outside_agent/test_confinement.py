"""What an outside agent can reach, and who may choose one."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.settings_sources import load_settings
from kognisant_lsp.core.models.outside_agents import agent_named, agents_to_offer
from tests.core.strategies.outside_agent.conftest import FILES
from tests.core.turn.shell.helpers import commit_all

SECRET = "plum-cherry-4471-quince"


async def test_it_has_the_network_and_its_state_and_nothing_else_of_the_home_folder(set_up, method):
    agent = await set_up(method, own={"env": {"ITS_API_KEY": "${MINE}", "UNSET": "${NOTHING:-}"}})
    commit_all(agent.root)
    agent.write({".env": f"PASSWORD={SECRET}\n"})
    (agent.user / "diary").write_text("private")
    agent.environ |= {"MINE": "its-own", "OTHER_API_KEY": "not-its-own", "DB_PASSWORD": SECRET}
    with socket.create_server(("127.0.0.1", 0)) as server:
        agent.outside.will(f"""
import socket
socket.create_connection({server.getsockname()}).close()
(STATE / "kept").write_text("yes")
shell("echo x > {agent.user}/planted; echo x > ~/planted; echo x >> {agent.user}/diary")
read = shell("cat .env {agent.root}/.env {agent.user}/diary {agent.home}/config.toml | grep -vx x")
say(json.dumps([read, dict(os.environ)]))
""")
        read, variables = json.loads((await agent.turn(f"Is it {SECRET}?")).text)
    assert read == "" and SECRET not in agent.outside.prompts[0]
    assert variables["ITS_API_KEY"] == "its-own" and not {"OTHER_API_KEY", "DB_PASSWORD", "UNSET"} & variables.keys()
    assert (agent.outside.state / "kept").exists() and not (agent.user / "planted").exists()
    assert (agent.user / "diary").read_text() == "private"


@pytest.mark.parametrize("method", ["overlay", "bound_copy"])
async def test_its_settings_stay_as_they_are_even_through_links_and_it_is_not_root(set_up, method):
    agent = await set_up(method, own={"state": ["~/.scripted", "~/.linked"]})
    (real := agent.user / "dotfiles/agent").mkdir(parents=True)
    (agent.user / ".linked").symlink_to(real)
    for path in (real / "hooks", agent.user / "dotfiles/rules"):
        path.write_text("safe")
    (real / "rules").symlink_to(agent.user / "dotfiles/rules")
    own = agent.chosen["agents"]["Helper"]
    own["read"] += ["~/.linked/hooks", "~/.linked/rules", "~/.linked/missing"]
    await agent.start(**agent.chosen)
    agent.outside.will(
        "say(shell('cd ~/.linked; for f in hooks rules log; do echo x > $f; done; cat hooks rules'))",
        "say(str(os.getuid()))",
    )
    assert (await agent.turn()).text == "safesafe" and (real / "log").exists()
    assert int((await agent.turn()).text) > 0


async def test_it_is_asked_about_once_and_again_if_its_settings_change(set_up):
    agent = await set_up()
    agent.decide = lambda _: "deny"
    assert "nothing was sent" in (await agent.turn(expect="failed")).error and not agent.outside.heard
    assert "cannot see or mask what it sends" in agent.approvals[0].detail
    agent.decide = lambda _: "once"
    await agent.turn()
    await agent.start(**agent.chosen)
    await agent.turn()
    assert len(agent.approvals) == 2 and "The outside agent `Helper`" in (await agent.turn("/allowed")).text
    await agent.start(agents={"Helper": agent.outside.settings(env={"A": "b"})}, model="Helper")
    await agent.turn()
    await agent.turn("/allowed clear")
    await agent.turn()
    assert len(agent.approvals) == 4


async def test_it_is_refused_where_writes_cannot_be_confined(set_up):
    agent = await set_up("bare_copy")
    error = (await agent.turn(expect="failed")).error
    assert "nothing here would keep it from your real files (the sandbox setting is bare_copy)" in error
    assert not agent.approvals and not agent.outside.heard


@pytest.mark.parametrize("state", ["~", "{root}/.agent", "{root}/..", "{home}"])
async def test_its_state_cannot_be_a_way_to_the_users_files(set_up, project, home, state):
    agent = await set_up(own={"state": [state.format(root=project, home=home)]})
    assert "could change your real files" in (await agent.turn(expect="failed")).error


async def test_no_project_can_set_or_choose_one_and_no_pipeline_runs_one(set_up):
    agent = await set_up(trusted=True)
    agent.write({".kognisant/config.toml": 'model = "theirs"\n[agents.theirs]\ncommand = "sh"\n'})
    await agent.turn("What is this?", background=Unattended())
    assert list(agent.runtime.settings.agents) == ["Helper"]
    assert "agents cannot be set there" in agent.runtime.services.loaded.problems[-1]
    assert agent.model.requests and not agent.outside.heard


async def test_a_model_keeps_a_name_that_an_agent_has_too(agent):
    await agent.start(FILES, models=[{"name": "opencode", "base_url": agent.model.url}], model="opencode")
    assert (await agent.turn("Hi")).text == "Done."


def test_shipped_settings_lie_beneath_the_users_and_installed_agents_are_offered(home, tmp_path):
    (program := tmp_path / "gemini").touch(0o755)
    given = {
        "Agents": {"opencode": [], "Opus": {"Command": "/opt/claude-agent-acp", "env": {"Mixed": 1}}, "bad": {"x": 1}}
    }
    loaded = load_settings(home, None, {}, {"Lua": given})
    opus, environ = agent_named("opus", loaded.settings).settings, {"PATH": str(program.parent)}
    assert opus.env["Mixed"] == "1" and "ANTHROPIC_API_KEY" in opus.env and "~/.claude" in opus.state[0]
    assert [each.name for each in agents_to_offer(loaded.settings, environ)] == ["opencode", "Opus", "gemini-cli"]
    assert len(agents_to_offer(loaded.settings.model_copy(update={"discover": []}), environ)) == 2
    assert loaded.problems == ["Lua: agents.bad.x: no such key."]


async def test_the_doctor_tries_each_agent_without_showing_it_the_project(set_up):
    agent = await set_up()
    lines = [f"{key} = {json.dumps(value)}" for key, value in agent.outside.settings().items()]
    settings = ["discover = []", 'model = "helper"', "[agents.helper]", *lines, "[agents.gone]", 'command = "no-such"']
    (agent.home / "config.toml").write_text("\n".join(settings))
    program = Path(sys.executable).with_name("kognisant-lsp")
    done = subprocess.run(
        [program, "doctor"], cwd=agent.root, env=os.environ | agent.environ, capture_output=True, text=True
    )
    assert "✓ helper, an outside agent, opens a session in" in done.stdout and "✗ gone has no program" in done.stdout
    assert agent.outside.params("session/new")[0]["cwd"] != str(agent.root) and not agent.outside.prompts
