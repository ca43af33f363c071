import json
import urllib.request

import pytest

from kognisant_lsp.core.automation import offers
from tests.editors.nvim_plugin.editor import with_plugin, with_settings
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, PYTEST, Gate, edit, step
from tests.support.model_server import says

PIPELINE = ".kognisant/pipelines/keep_green.sov"


def add_pipeline(project, source):
    (project / PIPELINE).parent.mkdir(parents=True)
    (project / PIPELINE).write_text(source)


@pytest.fixture
def watched(start, project):
    """The tests pass, and a trusted pipeline may run them."""
    (project / CART).write_text((project / CART).read_text().replace(BUGGY, FIXED))
    add_pipeline(project, offers.source_of("keep_green", PYTEST))
    editor = start(with_settings(tick_seconds=0.2, ask_before_commands=True))
    editor.open(CART)
    editor.command("Kognisant /trust")
    editor.sees("trusted:")
    editor.command("Kognisant jobs run keep_green")
    editor.sees("allow 1")
    editor.command("Kognisant jobs allow 1")
    editor.sees("Pipelines may run this")
    editor.command("Kognisant toggle")
    return editor


def break_the_test(editor):
    editor.command(r"%s/ \* item.quantity//")
    editor.command("silent write")


def test_a_fix_waits_while_the_user_types_and_is_then_accepted(watched, model):
    editor, gate = watched, Gate()
    model.will([gate, *step(edit(CART, BUGGY, FIXED))], says("Fixed."))
    break_the_test(editor)
    editor.command("set completeopt=menuone")
    editor.press("ggO# still")
    editor.until(lambda: model.requests)
    assert "test_subtotal_counts_quantities" in json.dumps(model.requests[0])
    editor.press(" sub<C-n>")
    typing = editor.position
    gate.open()
    editor.sees("keep_green proposes: shop/cart.py", "item.price  ◆ keep_green")
    assert editor.position == typing
    assert editor.lua("return vim.fn.pumvisible()") == 1
    assert "keep_green waiting" in editor.statusline

    editor.press("<C-y> typing<Esc>19G<CR>")  # Enter still only moves down.
    assert editor.position[2] == 20
    assert BUGGY in editor.text(CART)
    editor.command("Kognisant review")
    editor.sees("◆ from keep_green", "Proposed  editable")
    editor.command("Kognisant check grep -q item.quantity shop/cart.py")
    editor.allows_until("passes on the proposal")
    editor.sees("◆ from keep_green", "✓ check passed")
    editor.press("<CR>")
    editor.until(lambda: editor.tabs == 1)
    assert editor.text(CART) == "# still subtotal typing\n" + editor.on_disk(CART).replace(BUGGY, FIXED)
    assert "waiting" not in editor.statusline
    editor.stops_seeing("◆ keep_green")


def test_a_fix_is_listed_and_goes_once_the_user_has_mended_it_otherwise(watched, model):
    editor = watched
    model.will(step(edit(CART, BUGGY, FIXED)), says("Fixed."))
    break_the_test(editor)
    editor.sees("◆ keep_green")
    editor.command("Kognisant jobs")
    editor.until(lambda: "1 proposal waiting" in editor.text("kognisant://chat"))
    editor.command(r"%s/total += item.price/total += item.quantity * item.price/")
    editor.command("silent write")
    editor.stops_seeing("◆ keep_green")
    assert "waiting" not in editor.statusline


def test_pipelines_start_the_server_with_no_file_open(start, project):
    assert start(with_plugin()).server_pid is None
    add_pipeline(project, "pipeline idle { }\n")
    start(with_plugin()).sees("is ignored until you trust")


def test_a_pipeline_is_coloured_commented_and_checked_while_typing(editor):
    add_pipeline(editor.project, '// @every("1h")\npipeline greet {\n  print("a // b", 42) // why\n}\n')
    editor.open(PIPELINE)
    groups = {"@every": "PreProc", "greet": "Function", "// b": "String", "42": "Number", "// why": "Comment"}
    assert [text for text, group in groups.items() if not editor.has_group(text, group, "foreground")] == []
    editor.press("3Gonothing(1)")
    errors = "return vim.tbl_map(function(each) return { each.lnum, each.col, each.message } end, vim.diagnostic.get())"
    editor.lua("vim.diagnostic.config({ update_in_insert = true })")
    ((line, column, message),) = editor.until(lambda: editor.lua(errors))
    assert (line, column) == (3, 2)
    assert "nothing" in message
    editor.press("<Esc>gcc")
    assert editor.line == "  // nothing(1)"
    editor.until(lambda: not editor.lua(errors))


def test_the_inspector_opens_in_the_browser_or_else_gives_its_address(editor):
    editor.lua("vim.ui.open = function(address) _G.opened = address; return {} end")
    editor.command("Kognisant inspector")
    address = editor.until(lambda: editor.lua("return opened"))
    assert "#token=" in address
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
        assert b"<html" in page.read()

    editor.lua("vim.ui.open = function() return nil, 'no handler found' end")
    editor.command("Kognisant inspector")
    editor.until(lambda: address in editor.text("kognisant://chat"))
