import pytest

from tests.editors.nvim_plugin.editor import PATIENCE_SECONDS, with_plugin
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, Gate, subtotal_with
from tests.support.model_server import event, refuses, says

HINTS = "<CR> accept  <BS> reject  + refine"


def propose_fix(editor, model):
    model.will(subtotal_with(FIXED))
    editor.command("16,21Kognisant inline fix the bug")
    editor.sees(FIXED.strip(), HINTS)


def test_a_change_is_previewed_then_accepted_saved_and_undone(editor, model):
    original, gate = editor.on_disk(CART), Gate()
    model.will([gate, *subtotal_with(FIXED)])
    editor.press("16GV5j$<Space>k")
    editor.sees("shop/cart.py:16-21", "Describe a change")
    editor.press("fix the bug<CR>")
    editor.sees("def subtotal(items):  ", "<C-c> stop")
    assert editor.position[1:] == ["n", 21, 16]

    gate.open()
    editor.sees(FIXED.strip(), HINTS)
    assert editor.text(CART) == original
    assert editor.has_group("* item.quantity", "KognisantAddedWord", "background")
    assert editor.has_group("item.price * item", "KognisantAdded", "background")
    assert editor.has_group("total += item.price  ", "KognisantRemoved", "background")
    assert "1 hunk" in editor.statusline

    editor.press("<CR>")
    editor.until(lambda: editor.on_disk(CART) == original.replace(BUGGY, FIXED))
    editor.stops_seeing(HINTS)
    editor.press("u")
    assert editor.text(CART) == original


def test_refining_then_rejecting_changes_nothing_and_gives_the_keys_back(editor, model):
    original = editor.on_disk(CART)
    editor.lua("vim.keymap.set('n', '+', function() vim.g.own = 1 end, { buffer = true })")
    propose_fix(editor, model)
    model.will(subtotal_with("total += item.quantity * item.price\n"))
    editor.press("+put the quantity first<CR>")
    editor.sees("total += item.quantity * item.price", HINTS)
    assert FIXED.strip() in model.requests[-1]["messages"][-1]["content"]

    editor.press("<BS>")
    editor.stops_seeing("item.quantity * item.price")
    editor.press("+")
    assert editor.lua("return vim.g.own") == 1
    assert editor.text(CART) == original


def test_typing_goes_on_undisturbed_and_is_neither_saved_nor_undone(editor, model):
    original, gate = editor.on_disk(CART), Gate()
    model.will([gate, *subtotal_with(FIXED)])
    editor.command("16,21Kognisant inline fix the bug")
    editor.press("ggO# one<CR>")
    before = editor.position
    gate.open()
    editor.sees(HINTS)
    assert editor.position == before

    editor.press("<C-u># two<Esc>")
    typed = editor.text(CART)
    rows = editor.screen.rows
    assert BUGGY.strip() in rows[next(n for n, row in enumerate(rows) if FIXED.strip() in row) - 1]
    editor.press("<CR>")
    editor.until(lambda: editor.text(CART) == typed.replace(BUGGY, FIXED))
    editor.stops_seeing(HINTS)
    editor.press("u")
    assert editor.text(CART) == typed
    assert editor.on_disk(CART) == original


def test_an_answer_streams_into_a_float_and_can_be_followed_up(editor, model):
    gate = Gate()
    model.will([event({"content": "It adds **prices**"}), gate, *says(" together.")], says("In whole cents."))
    editor.press("20Gwwve<Space>kwhat is this?<CR>")
    before = editor.position
    editor.sees("It adds prices")
    gate.open()
    editor.sees("It adds prices together.")
    editor.stops_seeing("<C-c> stop")
    assert editor.position == before

    editor.press("+what unit is that in?<CR>")
    editor.sees("In whole cents.")
    assert any("It adds" in message["content"] for message in model.requests[-1]["messages"])
    editor.press("jA")
    editor.stops_seeing("In whole cents.")
    editor.press("<Esc>")
    editor.sees("In whole cents.")
    editor.press("<CR>")
    assert editor.line == "In whole cents."
    editor.press("q")
    editor.stops_seeing("In whole cents.")
    assert editor.position[0] == before[0]


def test_cancelling_hangs_up_and_a_failure_is_one_sentence(editor, model):
    model.will([event({"content": "```python\n"}), model.hold], refuses(401, "bad key"))
    editor.command("16,21Kognisant inline fix the bug")
    editor.sees("Writing…")
    editor.press("<C-c>")
    assert model.client_left.wait(PATIENCE_SECONDS)
    editor.stops_seeing("<C-c> stop")

    editor.command("16,21Kognisant inline fix the bug")
    editor.sees("✗ ", "key")
    editor.until(lambda: "log 1" in editor.statusline)
    assert editor.text(CART) == editor.on_disk(CART)


def test_a_code_action_is_previewed_and_a_key_first_shows_what_is_out_of_sight(editor, model):
    model.will(subtotal_with(FIXED))
    editor.press("18Ggra")
    editor.pick("Kognisant: Fix")
    editor.sees(HINTS)
    editor.press("Gzt<CR>")
    assert editor.line.strip() == BUGGY.strip()
    editor.sees(HINTS)
    editor.press("<CR>")
    editor.until(lambda: FIXED in editor.on_disk(CART))
    editor.stops_seeing(HINTS)

    model.will(subtotal_with(f"# Each unit counts.\n        {FIXED}"))
    editor.press("18Ggra")
    editor.pick("Kognisant: Document")
    editor.sees("Each unit counts.", "Checked: only comments and docstrings changed.")


@pytest.mark.parametrize("scrolloff", [0, 3])
def test_new_lines_under_the_windows_last_row_are_scrolled_to_and_never_accepted_unseen(editor, model, scrolloff):
    original = editor.on_disk(CART)
    editor.command(f"split | resize 12 | setlocal scrolloff={scrolloff} | wincmd j | enew | wincmd k")
    editor.press("20Gzb")
    propose_fix(editor, model)
    assert editor.position[2] == 20

    editor.command("setlocal scrolloff=0")
    editor.lua("vim.fn.winrestview({ topline = 9 })")
    editor.stops_seeing(FIXED.strip())
    editor.press("<CR>")
    editor.sees(FIXED.strip(), HINTS)
    assert editor.text(CART) == original
    editor.press("<CR>")
    editor.until(lambda: FIXED in editor.on_disk(CART))


def test_one_undo_covers_a_formatter_that_runs_on_saving(editor, model):
    original = editor.on_disk(CART)
    editor.command("autocmd BufWritePre * keeppatterns %s/price \\* item/price*item/e")
    propose_fix(editor, model)
    editor.press("<CR>")
    editor.until(lambda: "item.price*item.quantity" in editor.on_disk(CART))
    editor.stops_seeing(HINTS)
    editor.press("u")
    assert editor.text(CART) == original


def test_saving_and_keys_are_options(start, model):
    options = "{ save_on_accept = false, keys = { accept = 'gy', refine = false } }"
    editor = start(with_plugin(f"require('kognisant').setup({options})"))
    editor.open(CART)
    model.will(subtotal_with(FIXED))
    editor.command("16,21Kognisant inline fix the bug")
    editor.sees("gy accept  <BS> reject\n")
    editor.press("gy")
    editor.until(lambda: FIXED in editor.text(CART))
    editor.command("Kognisant /mode")
    editor.sees("The mode is")
    assert FIXED not in editor.on_disk(CART)


def test_a_local_model_reads_the_code_while_either_prompt_is_open(editor, model):
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 32000}}
    editor.press("16GV5j$<Space>k")
    editor.until(lambda: model.requests)
    assert model.requests[0]["max_tokens"] == 1 and BUGGY in model.requests[0]["messages"][-1]["content"]
    editor.press("<Esc>")
    editor.command("Kognisant chat")
    editor.until(lambda: "tools" in model.requests[-1])
