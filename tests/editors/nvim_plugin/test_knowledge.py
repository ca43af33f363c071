"""The editor's tools, with ty as the user's other language server."""

import os
import shutil

import pytest

from tests.editors.nvim_plugin.editor import REPOSITORY, with_plugin
from tests.editors.nvim_plugin.replies import CART, RECEIPT, edit, step
from tests.support.availability import unavailable
from tests.support.model_server import calls, says

OTHER_SERVER = """
local capabilities = vim.lsp.protocol.make_client_capabilities()
capabilities.general.positionEncodings = { 'utf-16' } -- Not the encoding that ours has.
vim.lsp.config('other', { cmd = %s, filetypes = { 'python' }, root_markers = { '.git' }, capabilities = capabilities })
vim.lsp.enable('other')
"""
WIDE = '\ufefffrom shop.cart import total\r\n\r\nprint("é😀", total([]))\r\n'


@pytest.fixture
def editor(start, project):
    places = os.pathsep.join([str(REPOSITORY / ".tools/programs/bin"), os.environ["PATH"]])
    if not (ty := shutil.which("ty", path=places)):
        unavailable("ty is missing: run scripts/install-programs")
    (project / "wide.py").write_bytes(WIDE.encode())
    (project / "broken.py").write_text("count: int = 'many'\n")
    started = start(with_plugin(OTHER_SERVER % f"{{ [[{ty}]], 'server' }}"))
    started.open(CART)
    started.until(lambda: started.lua("return #vim.lsp.get_clients({ bufnr = 0 }) == 2"))
    return started


def results(model):
    """Those of the first step, which the second request carries. More requests may follow the turn."""
    return [message["content"] for message in model.requests[1]["messages"] if message["role"] == "tool"]


def loaded(editor):
    return editor.lua("return vim.tbl_map(function(b) return b.name end, vim.fn.getbufinfo({ bufloaded = 1 }))")


def test_a_rename_across_files_arrives_as_one_proposal(editor, model, project):
    editor.press("ggO# Not saved.<Esc>")
    cart, receipt = editor.text(CART), editor.on_disk(RECEIPT)
    model.will(calls("rename_symbol", path="wide.py", symbol="total", new_name="amount_due", line=3), says("Renamed."))
    editor.command("Kognisant chat rename total to amount_due")
    editor.sees("Renamed.")
    assert results(model)[0].startswith("Renamed total to amount_due in shop/cart.py, shop/receipt.py"), results(model)
    editor.sees("◆ Proposed")
    assert editor.text(CART) == cart and editor.on_disk(RECEIPT) == receipt
    assert str(project / "wide.py") not in loaded(editor)

    editor.command("Kognisant accept all")
    editor.until(lambda: (project / "wide.py").read_bytes().decode() == WIDE.replace("total", "amount_due"))
    editor.until(lambda: editor.on_disk(RECEIPT) == receipt.replace("total", "amount_due"))
    assert editor.text(CART) == cart.replace("def total", "def amount_due")


def test_the_model_looks_things_up_in_files_that_are_not_open(editor, model, project):
    (project / "notes.txt").write_text("total\n")
    asked = [
        ("definition", {"path": RECEIPT, "symbol": "total"}),
        ("references", {"path": CART, "symbol": "subtotal"}),
        ("symbols", {"path": CART}),
        ("diagnostics", {"path": "broken.py"}),
        ("rename_symbol", {"path": CART, "symbol": "total", "new_name": "cost"}),
        ("symbols", {"path": "notes.txt"}),
    ]
    model.will(step(*asked), says("Looked."))
    editor.command("Kognisant chat rename total to cost")
    editor.sees("Looked.")
    definition, references, symbols, diagnostics, ambiguous, unserved = results(model)
    assert definition == "shop/cart.py:39: def total(items, is_member=False, percent_off=0):"
    assert "shop/cart.py:28: if subtotal(items) >= FREE_SHIPPING_FROM:" in references
    assert "10: class Item:\n" in symbols and "total = 0" not in symbols
    assert diagnostics.startswith("broken.py:1: error: ") and "\n" not in diagnostics
    assert "names more than one thing" in ambiguous
    assert "No language server offers symbols for notes.txt" in unserved


def test_new_errors_after_an_accept_are_offered_once_and_old_ones_are_not(editor, model):
    editor.press("Goold: int = 'x'<Esc>")
    editor.open(RECEIPT)
    editor.open(CART)
    editor.until(lambda: editor.lua("return #vim.diagnostic.get(0) == 1"))
    model.will(step(edit(CART, "def total(", "# Moved down.\ndef cost(")), says("Changed."))
    editor.command("Kognisant chat change it")
    editor.sees("◆ Proposed")
    editor.command("Kognisant accept all")
    editor.until(lambda: "def cost" in editor.text(CART))
    editor.press("i")
    typing = editor.position
    editor.sees("1 new error in shop/receipt.py", ":Kognisant errors")
    assert editor.position == typing

    model.will(step(edit(RECEIPT, "import total", "import cost as total")), says("Mended."))
    editor.press("<Esc>")
    editor.command("Kognisant errors")
    editor.sees("Mended.")
    asked = [message["content"] for message in model.requests[-1]["messages"] if message["role"] == "user"][-1]
    assert "shop/receipt.py:3: " in asked and "shop/cart.py:4" not in asked
    editor.command("Kognisant errors")
    editor.sees("No new errors are waiting")
