"""Signing in to an MCP server with OAuth."""

import contextlib
import json
import sys

import pytest

from kognisant_lsp.core.base.errors import NobodyToAsk
from tests.core.tools.mcp.helpers import offered, result_of
from tests.core.tools.mcp.oauth_server import OAuthServer
from tests.support.agent import eventually

BROWSER = "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1]).close()\n"


@pytest.fixture
async def desk(agent, tmp_path):
    """A server that wants a sign-in, and a browser in which the user signs in at once."""
    (tmp_path / "browser.py").write_text(BROWSER)
    agent.environ["BROWSER"] = f"{sys.executable} {tmp_path / 'browser.py'} %s"
    with contextlib.closing(OAuthServer()) as server:
        await agent.start(mcp_servers={"desk": server.settings}, allow_mcp_tools=["*"])
        yield server


async def test_a_sign_in_is_asked_for_kept_masked_refreshed_and_forgotten(agent, desk, home):
    def agree(approval):
        assert approval.detail.startswith(f"{desk.root}/authorize?") and desk.paths[-1] != "/authorize"
        return "once"

    agent.decide = agree
    assert (await result_of(agent, "desk__whoami")).count("MASKED_SECRET_") == 2
    (stored,) = (home / "sign_ins").glob("*.json")
    assert json.loads(stored.read_text())["version"] == 1 and not stored.stat().st_mode & 0o077
    files = [path for path in (*home.rglob("*"), *agent.root.rglob("*")) if path.is_file()]
    assert [path for path in files if desk.refresh_token.encode() in path.read_bytes()] == [stored]

    await agent.start(mcp_servers={"desk": desk.settings}, allow_mcp_tools=["*"])
    assert desk.refresh_token not in agent.runtime.services.gate.for_storage(desk.refresh_token)
    desk.access_token = "expired"
    assert (await result_of(agent, "desk__whoami")).count("MASKED_SECRET_") == 2
    assert desk.grants == ["authorization_code", "refresh_token"] and len(agent.approvals) == 1

    desk.access_token = desk.refresh_token = "revoked"
    assert "You hold" in await result_of(agent, "desk__whoami") and len(agent.approvals) == 2

    await agent.turn("/tools reset")
    assert desk.refresh_token not in stored.read_text()
    assert "You hold" in await result_of(agent, "desk__whoami") and len(agent.approvals) == 3


async def test_without_a_yes_nothing_is_opened(agent, desk):
    def nobody(approval):
        raise NobodyToAsk("Nobody is there.")

    await agent.turn(background=agent)
    assert not agent.approvals and set(desk.paths) == {"/mcp"} and agent.notices("wants you to sign in")
    agent.decide = nobody
    await agent.turn()
    agent.decide = lambda approval: "deny"
    await agent.turn()
    await agent.turn()
    assert len(agent.approvals) == 2 and "/authorize" not in desk.paths and not offered(agent)
    assert "you declined to sign in" in (await agent.turn("/tools")).text


async def test_a_sign_in_that_fails_or_is_cancelled_is_offered_again(agent, desk):
    desk.user_consents = False
    await agent.turn()
    assert agent.notices("signing in failed") and not offered(agent)

    browser, agent.environ["BROWSER"] = agent.environ["BROWSER"], "true"
    turn = agent.begin(turn_id="t")
    await eventually(lambda: len(agent.approvals) == 2)
    agent.runtime.scheduler.cancel("t")
    assert (await turn).status == "cancelled"

    desk.user_consents, agent.environ["BROWSER"] = True, browser
    assert "You hold" in await result_of(agent, "desk__whoami")


async def test_a_server_with_its_own_header_is_not_signed_in_to(agent, desk):
    await agent.start(mcp_servers={"desk": desk.settings | {"headers": {"authorization": "Bearer wrong"}}})
    await agent.turn()
    assert agent.notices("refused access (HTTP 401), so check its headers") and set(desk.paths) == {"/mcp"}
