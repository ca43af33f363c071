import json

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.replies import Gate, code, edits, last_message
from tests.support.model_server import END, call_delta, calls, event, says
from tests.support.planned_turn import CHOICES, QUESTION, STEPS, asks, full_pool, plans

pytestmark = pytest.mark.xdist_group("vscode")
CART = "shop/cart.py"
SHIPPING = (CART, "SHIPPING = 495", "SHIPPING = 395")


def test_turns_show_reasoning_tools_to_dos_and_cost_and_take_messages_and_answers_meanwhile(open_window, model):
    window = open_window({"kognisant.models": full_pool(model)})
    window.wait_until_idle()
    thinking, writing = Gate(), Gate()
    arguments = json.dumps({"path": "NOTES.md", "content": "Prices are cents.\n"})
    rest = {"tool_calls": [{"index": 0, "function": {"arguments": arguments[30:]}}]}
    model.will(
        [
            event({"reasoning_content": "The subtotal is in the cart module. I should read that file first. Then"}),
            thinking,
            *calls("read_file", path=CART),
        ],
        [event(call_delta("write_file", arguments[:30])), writing, event(rest), event({}, "tool_calls"), END],
        says("It is **here**:\n\n", code("def subtotal(items): ...")),
    )
    window.open_chat()
    window.type("Write a note on @shop/rec")
    expect(window.chat.get_by_role("option")).to_have_text(["@shop/receipt.py"])
    window.press("Tab")
    expect(window.prompt).to_have_value("Write a note on @shop/receipt.py ")
    window.press("Enter")

    first_step = window.transcript.get_by_role("listitem").first
    expect(first_step).to_have_text("The subtotal is in the cart module.")
    expect(window.status).to_contain_text("scripted · execute")
    assert "def receipt(items)" in last_message(model)
    window.say("and keep it short")
    expect(window.transcript).to_contain_text("and keep it short")
    thinking.set()
    expect(window.transcript).to_contain_text("writing NOTES.md")
    expect(window.transcript).to_contain_text("Thought for")
    expect(window.transcript.get_by_text("The subtotal is in")).to_be_hidden()
    writing.set()

    expect(window.transcript.locator("pre .hljs-keyword")).to_have_text("def")
    expect(window.transcript.locator(".reflect .valence.positive")).to_have_text("+5")
    expect(window.status).to_contain_text("scripted · idle · +5")
    assert "and keep it short" in json.dumps(model.requests[-1])
    expect(window.transcript.locator("strong")).to_have_text(["here"])
    expect(window.chat.locator("[aria-live=polite]")).to_contain_text("It is")

    window.press("Control+Alt+o")
    expect(window.transcript.get_by_text("The subtotal is in")).to_be_visible()
    window.transcript.get_by_role("button", name=f"Read {CART}").click()
    expect(window.active_tab).to_have_text("cart.py")

    window.new_session()
    expect(window.transcript).not_to_contain_text("It is")
    expect(window.chat.locator(".cost")).to_be_empty()
    model.will(plans("doing", "pending"), asks(), plans("done", "doing"), asks(), says("Changed."))
    window.say("Change the tax rate")
    question, todos = window.chat.locator(".card.question"), window.transcript.locator(".todos li")
    expect(question.get_by_role("button")).to_have_text(CHOICES)
    expect(window.transcript).to_contain_text(QUESTION)
    expect(window.status).to_contain_text("waiting for you")
    expect(todos).to_have_text([f"doing: {STEPS[0]}", f"pending: {STEPS[1]}"])

    question.get_by_role("button", name=CHOICES[1]).click()
    expect(todos).to_have_text([f"done: {STEPS[0]}", f"doing: {STEPS[1]}"])
    assert any(CHOICES[1] in each["content"] for each in model.requests[-1]["messages"] if each["role"] == "user")
    expect(question).to_be_visible()
    window.say("Neither: 12 percent")
    expect(window.chat.locator(".cost")).to_contain_text(" out")
    assert "Neither: 12 percent" in last_message(model)
    expect(window.chat.locator(".card.question, .tool")).to_have_count(0)
    expect(window.status).to_contain_text("idle")


def test_escape_cancels_and_an_approval_waits_without_taking_the_keyboard(window, model, project):
    before = (project / CART).read_text()
    model.will(edits(SHIPPING), [event({"content": "Half way"}), model.hold])
    window.open_chat()
    window.say("Lower the shipping")
    expect(window.transcript).to_contain_text("Half way")
    window.press("Escape")
    expect(window.transcript).to_contain_text("Stopped.")
    assert model.client_left.wait(60)
    expect(window.proposal).to_have_count(0)
    window.expect_buffer(CART, before)

    window.open_chat()
    window.type("/auto")
    expect(window.chat.get_by_role("option")).to_contain_text(["/autonomy"])
    window.press("Enter")
    window.type("ask\n")
    expect(window.transcript).to_contain_text("The autonomy is ask")
    gate = Gate()
    model.will([gate, *edits(SHIPPING)], says("Lowered."))
    window.say("Lower the shipping now")
    window.command("View: Toggle Primary Side Bar Visibility")
    window.open(CART)
    window.type("# before")
    gate.set()
    approval = window.chat.locator(".card.approval")
    expect(approval).to_be_visible()
    expect(approval).to_contain_text("+SHIPPING = 395")
    expect(window.status).to_contain_text("waiting for you")
    window.type(" and after\n")
    approval.get_by_role("button", name="Allow").press("Enter")
    window.expect_buffer(CART, "# before and after\n" + before.replace(*SHIPPING[1:]))


def test_model_text_is_only_text_and_long_blocks_come_out_whole(window, model):
    model.will(
        says(
            f'<b id="raw">bold</b> <img src="{model.root}/a.png"> ![chart]({model.root}/b.png)\n\n',
            f"[run](command:workbench.action.quit) [file](file:///a.txt) [docs]({model.root}/docs)",
        )
    )
    window.open_chat()
    window.say("hello")
    expect(window.transcript).to_contain_text('<b id="raw">bold</b>')
    expect(window.transcript.get_by_role("link")).to_have_text([f"{model.root}/a.png", "chart", "docs"])
    expect(window.transcript.locator("img, #raw")).to_have_count(0)
    policy = window.chat.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert "img-src" not in policy
    assert not [path for path, _ in model.visits if path.endswith(".png")]

    window.wait_until_idle()
    lines = [f"value_{number} = {number * number}\n" for number in range(400)]
    half_way, gate = Gate(), Gate()
    first, second = ([event({"content": line}) for line in part] for part in (lines[:200], lines[200:]))
    model.will([event({"content": "```python\n"}), *first, half_way, *second, gate, *says("```\n\nThat is all.")])
    window.say("hello again")
    expect(window.transcript).to_contain_text(lines[199])
    half_way.set()
    expect(window.transcript).to_contain_text(lines[-1])
    assert "".join(window.transcript.locator("pre").all_text_contents()) == "".join(lines)
    gate.set()
    expect(window.transcript.locator("p", has_text="That is all.")).to_be_visible()
    expect(window.transcript.locator("pre")).to_have_count(1)
    assert window.transcript.locator("pre").text_content() == "".join(lines)


def test_the_session_and_its_proposal_outlast_a_crash_and_a_reload(editor, window, model, project):
    before = (project / CART).read_text()
    model.will(edits(SHIPPING), says("Lowered it."), [event({"content": "Half way"}), model.hold], says("Still here."))
    window.open_chat()
    window.say("Lower the shipping")
    expect(window.proposal).to_be_visible()
    window.wait_until_idle()
    window.say("Explain why")
    expect(window.transcript).to_contain_text("Half way")

    (server,) = editor.language_servers()
    server.kill()
    expect(window.transcript).to_contain_text("The server stopped during this turn")
    window.say("Are you there?")
    expect(window.transcript).to_contain_text("Still here.")
    assert "Lowered it." in json.dumps(model.requests[-1])
    window.wait_until_idle()

    window.page.reload()
    window.wait_until_idle()
    window.open_chat()
    expect(window.transcript).to_contain_text("Still here.")
    window.new_session()
    expect(window.transcript).not_to_contain_text("Still here.")
    window.command("Kognisant: Resume a Session")
    window.pick("Lower the shipping")
    expect(window.transcript).to_contain_text("Lowered it.")
    window.proposal.get_by_role("button", name="Accept all").click()
    window.expect_buffer(CART, before.replace(*SHIPPING[1:]))


def test_the_mode_and_a_message_that_was_not_sent_stay_with_their_session(window, model):
    model.will([event({"content": "Half way"}), model.hold])
    window.open_chat()
    mode = window.chat.locator(".chip.mode")
    mode.click()
    expect(mode).to_have_text("Plan")
    window.say("Explain the cart")
    expect(window.transcript).to_contain_text("Half way")
    window.say("And the receipt")
    expect(window.transcript).to_contain_text("And the receipt")
    window.page.keyboard.press("Escape")
    expect(window.transcript.locator(".not-sent")).to_contain_text("And the receipt")

    window.new_session()
    expect(mode).to_have_text("Execute")
    window.command("Kognisant: Resume a Session…")
    window.pick("Explain the cart")
    expect(mode).to_have_text("Plan")
    expect(window.transcript).to_contain_text("Half way")
    expect(window.transcript.locator(".not-sent")).to_contain_text("And the receipt")
