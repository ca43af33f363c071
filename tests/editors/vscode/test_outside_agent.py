import pytest
from playwright.sync_api import expect

from tests.editors.nvim_plugin.replies import CART
from tests.support.outside_agent import ScriptedAgent

pytestmark = pytest.mark.xdist_group("vscode")


def test_an_outside_agent_is_picked_agreed_to_and_its_change_accepted(open_window, project, tmp_path):
    outside = ScriptedAgent(tmp_path / "state")
    outside.will(f"shell('sed -i s/495/595/ {CART}'); say('Raised it.')")
    saved = (project / CART).read_text()
    window = open_window({"kognisant.agents": {"helper": outside.settings()}})
    window.wait_until_idle()
    window.open(CART)
    window.open_chat()
    window.chat.get_by_title("Choose a model").click()
    window.pick("helper")
    expect(window.status).to_contain_text("helper · idle")
    window.say("Raise the shipping")
    expect(window.chat.get_by_text("Kognisant cannot see or mask what it sends.")).to_be_visible()
    window.chat.get_by_role("button", name="Yes").click()
    expect(window.transcript).to_contain_text("Raised it.")
    assert (project / CART).read_text() == saved
    window.proposal.get_by_role("button", name="Accept all").click()
    window.expect_buffer(CART, saved.replace("495", "595"))
