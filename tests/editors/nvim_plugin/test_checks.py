from tests.editors.nvim_plugin.editor import with_settings
from tests.editors.nvim_plugin.replies import (
    BUGGY,
    CART,
    FIXED,
    PYTEST,
    TESTS,
    a_fix_an_aside_and_a_test,
    edit,
    step,
    subtotal_with,
)
from tests.support.model_server import calls, says

CHECK = "grep -q 'price . item.quantity' shop/cart.py || { echo quantities are ignored; exit 1; }"


def test_the_check_shows_in_all_three_views_goes_out_of_date_and_runs_again(start, model):
    editor = start(with_settings(check_command=CHECK))
    editor.open(CART)
    model.will(step(edit(CART, BUGGY, FIXED), edit(CART, "SHIPPING = 495", "SHIPPING = 595")), says("Fixed."))
    editor.command("Kognisant chat change the totals throughout the project")
    editor.allows_until("◆ Proposed")
    editor.until(lambda: str(editor.screen).count("✓ check passed") == 3)  # Under each hunk, and in the chat.
    assert editor.has_group("✓ check passed", "KognisantPositive", "foreground")

    editor.press("Go# mine<Esc>gg")
    editor.until(lambda: str(editor.screen).count("⚠ check out of date  gC check again") == 3)
    editor.press("<C-w>lgC")
    editor.sees("passes on the proposal.", "✓ check passed")
    editor.until(lambda: editor.text("%").rindex("◆ Proposed") > editor.text("%").index("passes on the proposal."))
    assert editor.text("%").count("◆ Proposed") == 1

    editor.press("q")
    editor.press("Go# more<Esc>gg")
    editor.sees("out of date")
    editor.press("gC")
    editor.sees("✓ check passed")

    editor.command("Kognisant review")
    editor.sees("Proposed  editable", "✓ check passed")
    editor.press("]c")
    editor.until(lambda: "quantity" in editor.line)
    editor.press("<BS>")
    editor.sees("⚠ check out of date")
    editor.press("gC")
    editor.sees("✗ check failed", "│ quantities are ignored")
    assert editor.has_group("✗ check failed", "KognisantNegative", "foreground")
    editor.press("gX")
    editor.until(lambda: editor.tabs == 1)


def test_a_running_commands_box_opens_to_the_end_of_its_output(editor, model):
    model.will(calls("run_command", command="seq -f 'row %g' 900; printf '%05000d\\nlast' 0; sleep 200"))
    editor.command("Kognisant chat run the tests and report on the project")
    editor.allows_until("└─ … last")
    assert "row 900" not in str(editor.screen)
    editor.press("<C-w>l<Tab>")
    editor.sees("│ row 900", "│ last")
    transcript = editor.text("%")
    assert "earlier lines left out]" in transcript
    assert transcript.count("│ ") <= 202
    assert "0" * 401 not in transcript

    editor.press("<C-c>")
    editor.sees("Stopped.")
    editor.press("?row 900<CR><CR>")
    editor.until(lambda: "row 900" not in editor.text("%"))


def test_the_action_that_fixes_the_tests_leads_to_a_change_in_another_file(start, model):
    editor = start(with_settings(check_command=PYTEST))
    editor.open(TESTS)
    model.will(subtotal_with(FIXED))
    editor.press("gra")
    editor.pick("Fix the failing tests")
    editor.allows_until("<CR> review")
    editor.sees("◆ Proposed: shop/cart.py", "✓ check passed")
    editor.press("<CR>")
    editor.sees("Proposed  editable")
    editor.press("gA")
    editor.until(lambda: FIXED in editor.on_disk(CART) and editor.tabs == 1)

    editor.command("Kognisant fix")
    editor.allows_until("nothing to fix")


def test_a_command_in_the_project_can_have_edits_accepted_and_saved_first(editor, model, project):
    editor.open(CART)
    editor.press("Go# mine<Esc>gg")
    model.will(
        step(edit(CART, BUGGY, FIXED)),
        calls("run_command", command=f"cp {CART} copy", in_project=True),
        says("Copied."),
    )
    editor.command("Kognisant chat change the totals throughout the project")
    editor.sees("n run without", "s accept and save")
    editor.command("Kognisant approve once")
    editor.sees("Answer this one with n or s")
    assert BUGGY in editor.text(CART)
    editor.command("Kognisant approve accept")
    editor.sees("✓ Accepted", "y allow")
    assert "a always" not in str(editor.screen)
    editor.allows_until("Copied.")
    assert FIXED in (project / "copy").read_text()
    assert "# mine" in (project / "copy").read_text()


def test_evidence_shows_at_each_hunk_and_an_accept_that_is_known_to_fail_asks(start, model):
    editor = start(with_settings(check_command=PYTEST))
    editor.open(CART)
    model.will(a_fix_an_aside_and_a_test(), says("Fixed."))
    editor.command("Kognisant chat change the totals throughout the project")
    editor.allows_until("◆ Proposed")
    editor.sees("○ No test notices it", "● Needed by test_subtotal_counts_quantities, test_two_teas")
    assert editor.has_group("○", "KognisantWarning", "foreground")
    editor.command("Kognisant review")
    editor.sees("Proposed  editable", "○ No test notices it", "● Needed by")
    editor.press("]c]c")
    editor.sees("● Fails without the change: test_two_teas")
    editor.press("<CR>")
    asked = editor.until(lambda: editor.lua("return picker and picker.prompt"))
    assert asked.startswith("Accept this, though the check then fails?") and "test_two_teas" in asked
    editor.pick("No")
    editor.until(lambda: not editor.lua("return require('kognisant.projects').current().awaits_question"))
    assert "test_two_teas" not in editor.on_disk(TESTS)
    editor.press("<CR>")
    editor.pick("Yes")
    editor.until(lambda: "test_two_teas" in editor.on_disk(TESTS))
