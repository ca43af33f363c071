import pytest
from playwright.sync_api import expect

from tests.editors.vscode.replies import Gate, code, edits, last_message
from tests.support.lsp_client import wait_for
from tests.support.model_server import event, says

pytestmark = pytest.mark.xdist_group("vscode")
CART = "shop/cart.py"
DISCOUNT = "def apply_discount(cents, percent):\n    return cents - cents * percent // 100"


def test_a_change_at_the_editors_last_line_in_view_is_scrolled_to(window, model, project):
    (project / "long.py").write_text("".join(f"value_{n} = {n}\n" for n in range(200)))
    model.will(says(code("value_149 = 0")))
    window.open("long.py", 100)
    for _ in range(50):
        window.press("ArrowDown")
    window.press("Shift+End")
    window.ask_inline("change this to zero")
    expect(window.thread).to_contain_text("value_149 = 0")
    expect(window.thread.get_by_text("Accept (Ctrl+Shift+Enter)")).to_be_in_viewport()


def test_an_edit_streams_in_place_while_the_user_types_and_is_refined_and_accepted(window, model, project):
    before = (project / CART).read_text()
    gate = Gate()
    opening = event({"content": "```python\ndef apply_discount(cents, percent):\n    return round("})
    model.will([opening, gate, *says("cents * (1 - percent / 100))\n```")])
    window.select(CART, 35, 36)
    window.ask_inline("change this to round to the nearest cent")
    expect(window.thread).to_contain_text("return round(")

    window.press("Control+Home")
    window.type("# before")
    gate.set()
    expect(window.thread).to_contain_text("Proposed: shop/cart.py, +1 -1")
    window.type(" and after\n")
    typed = f"# before and after\n{before}"
    window.expect_buffer(CART, typed)

    refined = "def apply_discount(cents, percent):\n    return round(cents * (100 - percent) / 100)"
    model.will(says(code(refined)))
    window.open(CART, 37)
    window.ask_inline("change it to divide last")
    expect(window.thread).to_contain_text("(100 - percent)")
    expect(window.thread).to_contain_text("Proposed")
    assert "(1 - percent / 100)" in last_message(model)
    expect(window.thread.locator("span[style*=insertedTextBackground]").first).to_have_text("round")
    expect(window.thread.locator("span[style*='#af00db']")).to_have_text("return")
    expect(window.thread).to_contain_text("Accept (Ctrl+Shift+Enter)")

    window.press("Control+Shift+Enter")
    expect(window.thread).to_have_count(0)
    window.expect_buffer(CART, typed.replace(DISCOUNT, refined))
    assert (project / CART).read_text() == before, "the user's unsaved typing must not be saved for them"


def test_a_local_model_reads_the_code_while_either_prompt_is_open(window, model):
    model.pages["/props"] = {"default_generation_settings": {"n_ctx": 32000}}
    window.open_chat()
    wait_for(lambda: any("tools" in each for each in model.requests))
    window.select(CART, 35, 36)
    window.press("Control+i")
    (inline, *_) = wait_for(lambda: [each for each in model.requests if "tools" not in each])
    assert inline["max_tokens"] == 1 and DISCOUNT in inline["messages"][-1]["content"]


def test_a_question_is_answered_and_a_stopped_or_rejected_edit_changes_nothing(window, model, project):
    before = (project / CART).read_text()
    model.will(says(f"It rounds **down**. ![chart]({model.root}/chart.png) [run](command:workbench.action.quit)"))
    window.select(CART, 35, 36)
    window.ask_inline("what does this do?")
    expect(window.thread.locator("strong", has_text="down")).to_be_visible()
    expect(window.status).to_contain_text("idle")
    expect(window.thread.locator(".comment-body img, .comment-body a[data-href^=command]")).to_have_count(0)
    window.dismiss(window.thread)

    model.will([event({"content": "```python\ndef apply_discount(amount"}), model.hold])
    window.select(CART, 35, 36)
    window.ask_inline("rename cents to amount")
    expect(window.thread).to_contain_text("apply_discount(amount")
    window.press("Escape")
    expect(window.thread).to_contain_text("Stopped")
    assert model.client_left.wait(60)

    model.will(says(code(DISCOUNT.replace("cents", "amount"))))
    window.thread.get_by_text("Retry").click()
    expect(window.thread).to_contain_text("Proposed")
    window.open(CART, 36)
    window.press("End")
    window.type("  # mine")
    model.will(says(code(DISCOUNT.replace("cents", "amount") + "  # mine")))
    window.thread.get_by_text("Redo on your text").click()
    expect(window.thread).to_contain_text("Accept (")
    window.thread.get_by_text("Reject (").click()
    expect(window.thread).to_have_count(0)
    window.expect_buffer(CART, before.replace(DISCOUNT, f"{DISCOUNT}  # mine"))


def test_a_code_action_leads_to_the_diff_where_the_proposed_side_can_be_edited(window, model, project):
    before = (project / CART).read_text()
    simpler = "def apply_discount(cents, percent):\n    return cents * (100 - percent) // 100"
    model.will(says(code(simpler)))
    window.select(CART, 35, 36)
    window.code_action("Kognisant: Simplify")
    window.thread.get_by_role("button", name="Open in Diff Editor").click()
    expect(window.lenses("Accept")).to_have_count(1)

    window.page.locator(".editor.modified .view-line", has_text="(100").click()
    window.press("End")
    window.type("  # mine")
    expect(window.lenses("Accept file with your edits")).to_be_visible()
    window.press("Control+Alt+y")
    expect(window.page.locator(".tab", has_text="proposed")).to_have_count(0)
    after = before.replace(DISCOUNT, f"{simpler}  # mine")
    window.expect_buffer(CART, after)
    window.expect_saved(CART, after)

    model.will(says(code(f"{simpler}  # mine".replace(":\n", ':\n    """Take a share off."""\n'))))
    window.select(CART, 35, 36)
    window.code_action("Kognisant: Document")
    expect(window.thread).to_contain_text("Checked: only comments and docstrings changed.")


def test_what_is_typed_for_the_prompt_never_reaches_the_file(editor, window, project):
    before = (project / CART).read_text()
    window.select(CART, 35, 36)
    (host,) = editor.extension_hosts()
    host.suspend()
    window.press("Control+i")
    window.type("too early")
    host.resume()
    expect(window.picker.locator(".quick-input-box input")).to_be_focused()
    window.press("Escape")
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()
    for _ in range(2):
        window.select(CART, 35, 36)
        window.press("Control+i")
        expect(prompt := window.picker.locator(".quick-input-box input")).to_be_focused()
        window.type("round it")
        expect(prompt).to_have_value("round it")
        window.page.locator(".view-line", has_text="def total").click()
        expect(prompt).to_be_hidden()
    window.press("Control+i")
    expect(prompt).to_be_focused()
    window.press("Escape")
    expect(prompt).to_be_hidden()
    expect(window.thread).to_have_count(0)
    window.expect_buffer(CART, before)


def test_the_key_for_a_hunk_takes_the_one_at_the_cursor_among_two_proposals(window, model, project):
    before = (project / CART).read_text()
    model.will(edits((CART, "SHIPPING = 495", "SHIPPING = 395")), says("Lowered."))
    window.open_chat()
    window.say("Lower the shipping")
    expect(window.proposal).to_contain_text("1 file proposed")
    model.will(says(code(DISCOUNT.replace("cents", "amount"))))
    window.select(CART, 35, 36)
    window.ask_inline("rename cents to amount")
    expect(window.thread).to_contain_text("Proposed")
    window.open(CART, 6)
    window.press("Control+Alt+y")
    window.expect_saved(CART, before.replace("495", "395"))
