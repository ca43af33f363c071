from tests.editors.nvim_plugin.editor import with_settings
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, RECEIPT, Gate, edit, step
from tests.support.model_server import event
from tests.support.swarm import plans, swarm

SUM, TITLE, SHIPPING = "Fix the sum in cart.py", "Shorten the title in receipt.py", "Raise the shipping in cart.py"
EDITS = {
    SUM: step(edit(CART, BUGGY, FIXED)),
    TITLE: step(edit(RECEIPT, "plain text", "text")),
    SHIPPING: step(edit(CART, "SHIPPING = 495", "SHIPPING = 595")),
}


def held_by(gate):
    thinks = event({"reasoning_content": "The quantity is missing from the sum. One line will do. And "})
    return {**EDITS, SUM: [thinks, event({"content": "I will multiply.\n"}), gate, *EDITS[SUM]]}


def test_a_swarm_runs_to_an_accepted_proposal(editor, model):
    gate = Gate()
    model.otherwise = swarm(plans(a=SUM, b=TITLE, c=(SHIPPING, "a")), held_by(gate))
    editor.command("Kognisant /agent tidy the shop")
    editor.sees(f"… a {SUM} ▸", f"✓ b {TITLE} ▸", f"· c {SHIPPING} ▸", "after a", "1 of 3 tasks done", "Writing")
    assert "multiply" not in str(editor.screen)

    editor.press(f"<C-w>l?{SUM}<CR><CR>")
    editor.sees("1. The quantity is missing from the sum.", "│ I will multiply.")
    gate.open()
    editor.sees("│ ┌─ Edit shop/cart.py", "│ Finished.", "3 of 3 tasks done.", "<CR> to review")
    editor.press("<Tab>")
    editor.stops_seeing("multiply")
    assert "┌─" not in editor.text("%")
    editor.sees(f"Task: {SUM}", f"Task: {SHIPPING}")

    editor.press("<Tab>/Edit shop<CR><CR>")
    assert editor.line == f"        {BUGGY.strip()}"
    editor.command("Kognisant review")
    editor.sees("Proposed  editable", f"Task: {SUM}", f"Task: {SHIPPING}")
    editor.press("gA")
    editor.until(lambda: FIXED in editor.on_disk(CART) and "plain text" not in editor.on_disk(RECEIPT))
    assert "SHIPPING = 595" in editor.on_disk(CART)


def test_an_inline_swarm_shows_its_rows_and_nothing_that_a_worker_says(editor, model):
    gate = Gate()
    model.otherwise = swarm(plans(a=SUM, b=TITLE), held_by(gate))
    editor.command("Kognisant inline /agent tidy the shop")
    editor.sees(f"… a {SUM}", f"✓ b {TITLE}", "1 of 2 tasks done")
    assert editor.lua("return #vim.api.nvim_list_wins()") == 1
    gate.open()
    editor.sees(f"Task: {SUM}", "1 more file")
    editor.stops_seeing(f"✓ b {TITLE}")


def test_workers_questions_come_one_by_one_and_stopping_ends_every_row(start, model):
    editor = start(with_settings(autonomy="ask"))
    editor.open(CART)
    model.otherwise = swarm(plans(a=SUM, b=TITLE), EDITS)
    editor.command("Kognisant /agent tidy the shop")
    editor.until(lambda: str(editor.screen).count("waiting for your answer") == 2)
    editor.sees("◆ Worker", "y allow", "Waiting for your approval")
    assert str(editor.screen).count("y allow") == 1
    editor.press("<C-w>ly")
    editor.sees("✓ Allowed", "◆ Worker a", "◆ Worker b", "Finished.", "Waiting for your approval")
    editor.press("<C-c>")
    editor.sees("No longer asked", "  stopped", "Stopped.")
