import json

import pytest
from playwright.sync_api import expect

from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, RECEIPT, subtotal_with
from tests.editors.vscode.replies import Gate, edits
from tests.editors.vscode.test_unattended_work import once_allowed
from tests.support.git import commit_all
from tests.support.model_server import calls, event, refuses, says
from tests.support.planned_turn import PIXEL, full_pool

pytestmark = pytest.mark.xdist_group("vscode")
_PASTE = """(input, data) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "shot.png", { type: "image/png" }));
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def test_accept_all_closes_the_review_and_a_rewind_after_a_reload_takes_it_back(window, model, project):
    cart = (project / CART).read_text()
    changes = edits((CART, BUGGY, FIXED), (RECEIPT, "Total: ", "To pay: "))
    model.will(says("See shop/cart.py:16."), changes, says("Fixed."), refuses(400, "No."), says("Better."))
    window.open_chat()
    window.say("hello")
    expect(window.transcript.locator(".turn-end")).to_be_visible()
    expect(window.transcript.locator(".status.plan")).to_be_hidden()
    window.transcript.get_by_role("link", name="shop/cart.py:16").click()
    expect(window.page.locator('[id="status.editor.selection"]')).to_contain_text("Ln 16,")
    window.say("Fix the subtotal and tidy up")
    expect(window.transcript.locator(".diff .added").first).to_contain_text("item.quantity")
    expect(window.proposal).to_contain_text("Fix the subtotal and tidy up")
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.lenses("Accept")).to_have_count(2)
    window.editor_button("Accept All").click()
    expect(window.page.locator(".tab", has_text="Kognisant proposal")).to_have_count(0)
    window.expect_saved(CART, cart.replace(BUGGY, FIXED))

    window.page.reload()
    window.wait_until_idle()
    window.open(CART)
    window.type("# mine\n")
    window.open_chat()
    expect(window.prompt).to_have_value("")
    window.transcript.locator(".user", has_text="Fix the subtotal").get_by_role("button", name="Rewind").click()
    window.chat.get_by_role("button", name="Yes").click()
    expect(window.prompt).to_have_value("Fix the subtotal and tidy up")
    expect(window.transcript).to_contain_text("Undid 2 hunks")
    expect(window.transcript).not_to_contain_text("Fixed.")
    window.expect_buffer(CART, f"# mine\n{cart}")

    window.say("thanks")
    window.transcript.get_by_role("button", name="Retry").click()
    expect(window.transcript).to_contain_text("Better.")
    window.transcript.locator(".turn-end").get_by_role("button", name="Copy the answer").click()
    window.page.wait_for_function("async () => (await navigator.clipboard.readText()) === 'Better.'")
    window.say("/clear")
    expect(window.transcript.locator(".rows")).to_have_text("The conversation is cleared.")


def test_a_page_that_reloads_keeps_what_was_being_written_unless_it_has_been_sent(window):
    window.open_chat()
    window.prompt.fill("Half a thought")
    window.reload_chat()
    expect(window.prompt).to_have_value("Half a thought")

    window.prompt.fill("/lo")
    window.command("Kognisant: Show Event Log")
    expect(window.transcript.locator(".user")).to_contain_text("/log")
    window.reload_chat()
    expect(window.transcript.locator(".user")).to_contain_text("/log")
    expect(window.prompt).to_have_value("")


def test_a_session_that_is_left_during_a_turn_is_listed_labelled_and_whole(open_window, model):
    window = open_window({"kognisant.autonomy": "ask", "window.dialogStyle": "custom"})
    window.wait_until_idle()
    gate, ending = Gate(), Gate()
    model.will([event({"content": "The start."}), gate, *edits((CART, BUGGY, FIXED))], [ending, *says("The end.")])
    window.open_chat()
    window.say("Fix the cart in the project")
    expect(window.transcript).to_contain_text("The start.")
    window.new_session()
    expect(window.transcript).not_to_contain_text("The start.")
    gate.set()
    expect(window.chat.locator(".card.approval")).to_contain_text("For “Fix the cart in the project”")
    window.command("Kognisant: Resume a Session")
    window.pick("running")
    expect(window.transcript).to_contain_text("The start.")
    window.chat.get_by_role("button", name="Allow").click()
    window.new_session()
    expect(window.transcript).not_to_contain_text("The start.")
    ending.set()
    expect(window.notifications).to_contain_text("“Fix the cart in the project” is answered.")

    window.command("Kognisant: Resume a Session")
    for title, button in [("Fix the cart", "Rename"), ("Quantities", "Delete")]:
        (row := window.picker.locator(".monaco-list-row", has_text=title)).hover()
        row.get_by_role("button", name=button).click()
        if button == "Rename":
            window.answer("new title", "Quantities")
    window.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(window.picker.get_by_placeholder("Resume a session")).to_be_visible()
    expect(window.picker.locator(".monaco-list-row")).to_have_count(0)


def test_a_terminal_a_folder_and_a_pasted_image_are_attached(open_window, model):
    window = open_window({"kognisant.models": full_pool(model), "terminal.integrated.gpuAcceleration": "off"})
    window.wait_until_idle()
    window.command("Terminal: Create New Terminal")
    expect(window.page.locator(".terminal-command-decoration")).to_have_count(1)
    window.type("echo it failed | tr a-z A-Z\n")
    expect(window.page.locator(".xterm-rows")).to_contain_text("IT FAILED")
    window.command("Terminal: Select All")
    window.command("Kognisant: Add Terminal Selection")
    expect(window.chat.get_by_role("button", name="Remove terminal selection")).to_be_visible()
    window.prompt.evaluate(_PASTE, PIXEL)
    expect(window.chat.get_by_role("button", name="Remove shot.png")).to_be_visible()
    model.will(calls("run_command", command="echo went wrong; exit 3"), says("Seen."))
    window.say("Explain @terminal with @tests/ and @gone/ please")
    expect(window.transcript.locator(".user .chip")).to_have_text(
        ["terminal selection", "terminal", "tests/", "1 image"]
    )
    expect(window.transcript).to_contain_text("gone/ is not attached")
    once_allowed(window, window.transcript.get_by_text("Seen."))
    sent = json.dumps(model.requests[0])
    assert PIXEL in sent and sent.count("IT FAILED") == 2 and "def test_members" in sent
    expect(window.transcript.locator(".output")).to_be_visible()
    assert window.transcript.locator(".failed .detail").evaluate("each => each.scrollWidth <= each.clientWidth")


def test_a_review_leaves_a_diagnostic_with_a_fix_and_a_commit_message_goes_into_the_box(open_window, model, project):
    (project / CART).write_text((buggy := (project / CART).read_text()).replace(BUGGY, FIXED))
    commit_all(project)
    (project / CART).write_text(buggy)
    window = open_window({"git.enabled": True})
    window.wait_until_idle()
    model.will(says("Ignore quantities"), says("shop/cart.py:20: The quantity is lost."), subtotal_with(FIXED))
    window.command("Source Control: Focus on Changes View")
    expect(window.page.locator(".scm-view").first).to_contain_text("cart.py")
    window.command("Kognisant: Write Commit Message")
    expect(window.page.locator(".scm-editor")).to_contain_text("quantities")
    window.command("Kognisant: Review Uncommitted Changes")
    window.transcript.get_by_role("link", name="shop/cart.py:20").click()
    expect(window.page.locator(".squiggly-warning")).to_have_count(1)
    window.press("End")
    window.code_action("Fix: The quantity is lost.")
    window.thread.get_by_text("Accept (").click()
    window.expect_saved(CART, buggy.replace(BUGGY, FIXED))
    expect(window.page.locator(".squiggly-warning")).to_have_count(0)


def test_a_proposal_follows_a_rename_and_a_removed_file_can_be_made_again(window, model, project):
    receipt = (project / RECEIPT).read_text()
    window.open_chat()
    for text in ("First.\n", "Second.\n"):
        (project / "NOTES.md").unlink(missing_ok=True)
        model.will(calls("write_file", path="NOTES.md", content=text), says("Written."))
        window.say("Write a note for the project")
        expect(window.proposal.get_by_role("button", name="Review NOTES.md: create")).to_be_visible()
        window.proposal.get_by_role("button", name="Accept all").click()
        window.expect_saved("NOTES.md", text)
        expect(window.proposal).to_have_count(0)
        # The next message is then sent from the tab of a file that was saved, and has been removed.
        window.expect_buffer("NOTES.md", text)
        expect(window.page.locator(".tab.dirty")).to_have_count(0)

    model.will(edits((RECEIPT, "Total: ", "To pay: ")), says("Changed."))
    window.say("Change the label in the project")
    expect(window.proposal).to_contain_text("receipt.py")
    window.open(RECEIPT)
    window.command("File: Reveal Active File in Explorer View")
    expect(window.page.locator(".explorer-folders-view .focused")).to_contain_text("receipt.py")
    window.press("F2")
    window.page.locator(".explorer-folders-view input").fill("bill.py")
    window.press("Enter")
    expect(window.active_tab).to_have_text("bill.py")
    expect(window.editor_button("Review Proposal")).to_be_visible()
    window.open_chat()
    window.proposal.get_by_role("button", name="Accept shop/bill.py").click()
    window.expect_saved("shop/bill.py", receipt.replace("Total: ", "To pay: "))


def test_the_walkthrough_is_offered_and_ticks_what_is_done(window):
    window.open_chat()
    window.chat.get_by_role("button", name="Get Started").click()
    for step in ("server", "model"):
        expect(window.page.locator(f".getting-started-step[data-step-id$='#{step}'] .codicon.complete")).to_be_visible()
    window.command("Kognisant: Install Server")
    expect(window.notifications).to_contain_text("already installed")
