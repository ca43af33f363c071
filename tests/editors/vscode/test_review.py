import pytest
from playwright.sync_api import expect

from tests.editors.nvim_plugin.replies import PYTEST, a_fix_an_aside_and_a_test
from tests.editors.vscode.replies import code, edits, last_message
from tests.support.model_server import calls, says

pytestmark = pytest.mark.xdist_group("vscode")
CART, RECEIPT, TESTS = "shop/cart.py", "shop/receipt.py", "tests/test_cart.py"
SHIPPING = (CART, "SHIPPING = 495", "SHIPPING = 395")
QUANTITY = (CART, "total += item.price", "total += item.price * item.quantity")
LABEL = (RECEIPT, "Total: ", "To pay: ")
MUG = (TESTS, '"mug", 900', '"cup", 900')


def changed(text, change):
    return text.replace(*change[1:])


def test_three_files_with_one_hunk_rejected_and_one_in_conflict_then_undo_and_redo(window, model, project):
    cart, receipt, tests = ((project / path).read_text() for path in (CART, RECEIPT, TESTS))
    model.will(edits(SHIPPING, QUANTITY, LABEL), says("Changed."), edits(MUG), says("Renamed."))
    window.open_chat()
    window.say("Fix the subtotal and tidy up")
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.active_tab).to_contain_text("(2 files)")
    expect(window.lenses("Accept")).to_have_count(3)  # The diff takes the focus as it finishes opening.
    window.wait_until_idle()
    window.say("Rename the mug in the tests")
    expect(window.proposal).to_contain_text("3 files proposed")
    window.editor_button("Accept All").click()
    expect(window.notifications).to_contain_text("The proposal has more files now")
    expect(window.active_tab).to_contain_text("(3 files)")
    expect(window.lenses("Accept")).to_have_count(4)
    expect(window.proposal).to_contain_text("3 files proposed+4−4")

    window.open(RECEIPT, 12)
    window.press("End")
    window.type("  # mine")
    receipt = receipt.replace('cents")\n', 'cents")  # mine\n')
    expect(window.proposal).to_contain_text("1 conflict")

    window.proposal.get_by_role("button", name="Review", exact=True).click()
    expect(window.active_tab).to_have_text("receipt.py (proposed)")
    expect(window.lenses("Conflict: redo on your text")).to_be_visible()
    window.page.locator(".tab", has_text="Kognisant proposal (3 files)").click()
    window.click_topmost(window.lenses("Reject"), of=4)
    expect(window.proposal).to_contain_text("+3−3")
    window.editor_button("Accept All").click()
    expect(window.notifications).to_contain_text("1 hunk was not applied")
    expect(window.proposal).to_contain_text("1 file proposed")
    for path, text in {CART: changed(cart, QUANTITY), TESTS: changed(tests, MUG)}.items():
        window.expect_buffer(path, text)
        window.expect_saved(path, text)
    window.expect_buffer(RECEIPT, receipt)

    window.command("Kognisant: Undo Last Accepted Proposal")
    expect(window.transcript).to_contain_text("Undid 2 hunks")
    for path, text in {CART: cart, TESTS: tests}.items():
        window.expect_buffer(path, text)
        window.expect_saved(path, text)

    redone = changed(receipt, LABEL)
    model.will(says(code(redone[redone.index("def receipt") :].rstrip())))
    window.proposal.get_by_role("button", name=f"Review {RECEIPT}").click()
    window.lenses("Conflict: redo on your text").click()
    window.lenses("Accept").click()
    expect(window.proposal).to_have_count(0)
    window.expect_buffer(RECEIPT, redone)


def test_a_hunk_is_revised_by_comment_and_the_diff_follows_typing(open_window, model, project):
    window = open_window({"kognisant.review.saveOnAccept": False, "diffEditor.renderSideBySideInlineBreakpoint": 300})
    receipt = (project / RECEIPT).read_text()
    model.will(edits(LABEL), calls("write_file", path="NOTES.md", content="Prices are cents.\n"), says("Changed."))
    window.wait_until_idle()
    window.open_chat()
    window.say("Change the label and write a note")
    window.proposal.get_by_role("button", name="Review NOTES.md").click()
    window.lenses("Accept new file").click()
    window.proposal.get_by_role("button", name="Review NOTES.md").wait_for(state="detached")

    window.proposal.get_by_role("button", name=f"Review {RECEIPT}").click()
    proposed_side = window.page.locator(".editor.modified")
    expect(proposed_side).to_contain_text("To pay")
    window.page.locator(".editor.original .view-line", has_text="Receipts").click()
    window.press("Control+Home")
    window.type("# mine\n")
    expect(proposed_side).to_contain_text("# mine")

    revised = receipt.replace("Total: ", "Due: ")
    model.will(says(code(revised[revised.index("def receipt") :].rstrip())))
    window.lenses("Revise…").click()
    window.answer("What should be different?", "Say Due instead")
    expect(proposed_side).to_contain_text("Due:")
    assert "Say Due instead" in last_message(model)

    window.editor_button("Accept File").click()
    expect(window.proposal).to_have_count(0)
    window.expect_buffer(RECEIPT, f"# mine\n{revised}")
    window.expect_buffer("NOTES.md", "Prices are cents.\n")
    assert (project / "NOTES.md").read_text() == ""


def test_hunks_are_decided_from_the_real_file_and_files_are_moved_and_deleted(window, model, project):
    cart, receipt = ((project / path).read_text() for path in (CART, RECEIPT))
    model.will(
        edits(SHIPPING, QUANTITY),
        calls("move_file", path=RECEIPT, to="shop/bill.py"),
        calls("delete_file", path="README.md"),
        says("Changed."),
    )
    window.open_chat()
    window.say("Fix the subtotal and tidy up")
    expect(window.proposal).to_contain_text("3 files proposed")

    window.open(CART, 20)
    expect(window.editor_button("Review Proposal")).to_be_visible()
    window.press("Control+Alt+y")
    window.expect_saved(CART, changed(cart, QUANTITY))
    window.open(CART, 6)
    window.command("Show or Focus Hover")
    hover = window.page.locator(".monaco-hover", has_text="395")
    hover.get_by_text("Reject").click()
    expect(window.proposal).to_contain_text("2 files proposed")

    window.proposal.get_by_role("button", name="Review README.md").click()
    window.editor_button("Accept File").click()
    window.proposal.get_by_role("button", name="Review shop/bill.py").click()
    window.lenses("Accept move").click()
    expect(window.proposal).to_have_count(0)
    window.expect_buffer(CART, changed(cart, QUANTITY))
    assert (project / "shop/bill.py").read_text() == receipt
    assert not (project / RECEIPT).exists()
    assert not (project / "README.md").exists()


def test_evidence_shows_at_each_hunk_and_an_accept_that_is_known_to_fail_asks(open_window, model, project, tmp_path):
    window = open_window({"kognisant.check_command": PYTEST})
    window.wait_until_idle()
    model.will(a_fix_an_aside_and_a_test(), says("Fixed."))
    window.open_chat()
    window.say("Fix the subtotal and tidy up")
    window.proposal.get_by_role("button", name="Review", exact=True).click()
    labels = window.page.locator(".codelens-decoration")
    for line in ("○ No test notices it", "● Needed by test_subtotal", "● Fails without the change: test_two_teas"):
        expect(labels.filter(has_text=line)).to_be_visible()
    window.page.screenshot(path=tmp_path / "evidence.png")
    labels.filter(has_text="Fails without the change").get_by_text("Accept").click()
    expect(window.chat.locator("body")).to_contain_text("Accept this, though the check then fails?")
    assert "test_two_teas" not in (project / TESTS).read_text()
