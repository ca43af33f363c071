import base64
import json

from tests.editors.nvim_plugin.editor import with_settings
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, RECEIPT, Gate, edit, step, subtotal_with
from tests.editors.nvim_plugin.test_chat import say
from tests.support.git import commit_all
from tests.support.model_server import calls, event, refuses, says
from tests.support.planned_turn import PIXEL, full_pool


def go_to(editor, words):
    editor.press("<Esc>")
    editor.lua("vim.fn.win_gotoid(vim.fn.bufwinid('kognisant://chat')); vim.fn.search(..., 'w')", words)


def test_a_rewind_undoes_an_accept_keeps_typing_and_offers_the_message_again(editor, model):
    model.will(says("First answer."), step(edit(CART, BUGGY, FIXED)), says("Fixed."), says("Forked answer."))
    say(editor, "hello")
    editor.sees_at_the_end("First answer.")
    editor.press("fix the subtotal in the project<CR>")
    editor.sees(f"│ +        {FIXED.strip()}", "For: fix the subtotal")
    editor.press("<Esc>gA")
    editor.until(lambda: FIXED in editor.on_disk(CART))
    editor.lua("vim.fn.appendbufline(vim.fn.bufnr(...), 0, '# mine')", CART)
    go_to(editor, "fix the subtotal")
    editor.press("<CR>")
    editor.pick("Rewind")
    editor.pick("Yes")
    editor.sees("Undid 1 hunk", "First answer.")
    assert editor.line == "fix the subtotal in the project" and "Fixed." not in str(editor.screen)
    assert editor.text(CART).startswith("# mine\n") and BUGGY in editor.text(CART)

    editor.press("<Esc>dd")
    editor.command("Kognisant rewind")
    editor.pick("hello")
    editor.pick("Fork")
    editor.sees("This is a fork")
    editor.press(" there<CR>")
    editor.sees_at_the_end("┃ hello there", "Forked answer.")
    assert "First answer." not in json.dumps(model.requests[-1])
    editor.press("<Esc>")
    editor.command("Kognisant rename The fork")
    editor.sees("now called The fork")
    editor.command("Kognisant delete")
    editor.pick("Yes")
    editor.sees("The session is deleted.")
    editor.command("Kognisant sessions")
    assert [row[18:] for row in editor.until(lambda: editor.lua("return picker and picker.rows"))] == ["hello"]


def test_a_session_that_is_left_during_a_turn_is_listed_labelled_and_whole(start, model):
    editor = start(with_settings(autonomy="ask"))
    editor.open(CART)
    gate, ending = Gate(), Gate()
    model.will([event({"content": "The start."}), gate, *step(edit(CART, BUGGY, FIXED))], [ending, *says("The end.")])
    say(editor, "fix the cart in the project")
    editor.sees("The start.")
    editor.press("<C-o>:Kognisant new<CR>")
    editor.stops_seeing("The start.")
    gate.open()
    editor.sees("◆ Edit shop/cart.py?", "For “fix the cart in the project”")
    editor.press("<Esc>")
    editor.command("Kognisant sessions")
    editor.pick("fix the cart in the project  (running)")
    editor.sees("┃ fix the cart", "The start.", "y allow")
    assert "For “" not in str(editor.screen)
    editor.press("y<CR>")
    editor.sees("✓ Allowed")
    editor.press("<C-o>:Kognisant new<CR>")
    editor.stops_seeing("The start.")
    ending.open()
    editor.sees("in another session")


def test_places_open_beside_the_chat_and_a_turn_ends_in_one_row(editor, model):
    failing = calls("run_command", command="echo it went wrong | tr a-z A-Z; exit 3")
    model.will(failing, says("See `receipt.py:12` and shop/cart.py:16."), refuses(400, "No."), says("Better."))
    say(editor, "run the project's checks")
    editor.allows_until("See receipt.py:12")
    editor.sees("│ IT WENT WRONG", "exit code 3", "tool(s) ▸")
    assert "📋" not in str(editor.screen)
    go_to(editor, "🔍")
    editor.press("<CR>")
    editor.sees("📋", "Valence is a score")
    for words, key, name, line in [("receipt.py:12", "gF", RECEIPT, 12), ("cart.py:16", "<CR>", CART, 16)]:
        go_to(editor, words)
        editor.press(key)
        editor.until(lambda: editor.lua("return { vim.fn.expand('%:.'), vim.fn.line('.') }") == [name, line])  # noqa: B023
        assert editor.lua("return vim.fn.winnr('$')") == 3
    go_to(editor, "See")
    editor.press("gy")
    assert editor.lua("return vim.fn.getreg()").startswith("See `receipt.py:12`")
    editor.press("ithanks<CR>")
    editor.sees("<CR> retry")
    go_to(editor, "retry")
    editor.press("<CR>")
    editor.sees("Better.")
    editor.press("i/clear<CR>")
    editor.sees("The conversation is cleared.")
    assert "Better." not in str(editor.screen)


def test_a_terminal_a_folder_and_an_image_are_attached(start, model, tmp_path):
    editor = start(with_settings(models=full_pool(model)))
    editor.open(CART)
    (tmp_path / "shot.png").write_bytes(base64.b64decode(PIXEL))
    editor.command("split | terminal printf 'one\\ntwo\\n' | tr a-z A-Z; sleep 99")
    editor.sees("TWO")
    editor.command("2Kognisant chat")
    editor.sees("+ terminal selection")
    editor.press(f"<Esc>:Kognisant image {tmp_path}/shot.png<CR>")
    editor.sees("+ 1 image")
    editor.press("explain @terminal with @tests/ and @gone/ please<CR>")
    editor.sees("┃ + terminal selection, terminal, tests/, 1 image", "gone/ is not attached", "Done.")
    sent = json.dumps(model.requests[-1])
    assert all(each in sent for each in (PIXEL, "selection:\\n```\\nTWO\\n```", "ONE\\nTWO", "def test_members"))


def test_a_review_leaves_a_diagnostic_with_a_fix_and_a_commit_message_goes_into_its_buffer(start, model, project):
    (project / CART).write_text((buggy := (project / CART).read_text()).replace(BUGGY, FIXED))
    commit_all(project)
    (project / CART).write_text(buggy)
    editor = start(with_settings())
    editor.open(CART)
    model.will(says("shop/cart.py:20: The quantity is lost."), says("Ignore quantities"), subtotal_with(FIXED))
    editor.command("Kognisant /review-changes")

    def findings():
        return editor.lua("return vim.tbl_map(function(d) return { d.lnum, d.message } end, vim.diagnostic.get(0))")

    editor.until(lambda: findings() == [[19, "The quantity is lost."]])
    (project / ".git/COMMIT_EDITMSG").write_text("\n# Please enter the message.\n")
    editor.command("split .git/COMMIT_EDITMSG")
    editor.command("Kognisant commit")
    editor.until(lambda: editor.text("%") == "Ignore quantities\n\n# Please enter the message.\n")
    editor.command("bwipeout!")
    editor.press("20G^gra")
    editor.pick("Fix: The quantity is lost.")
    editor.sees("* item.quantity", "accept")
    editor.command("Kognisant accept all")
    editor.until(lambda: FIXED in editor.on_disk(CART) and not findings())
