import json

from tests.editors.nvim_plugin.editor import PATIENCE_SECONDS, with_plugin, with_settings
from tests.editors.nvim_plugin.replies import BUGGY, CART, FIXED, RECEIPT, Gate, edit, step
from tests.support.model_server import END, call_delta, calls, event, hang_up, says
from tests.support.planned_turn import CHOICES, QUESTION, STEPS, asks, full_pool, plans


def say(editor, message):
    editor.command("Kognisant chat")
    editor.press(f"{message}<CR>")


def test_a_turn_shows_status_reasoning_tools_and_markdown(editor, model):
    gate = Gate()
    thinking = event({"reasoning_content": "The receipt prints the total. So I should read that file first. And "})
    model.will(
        [thinking, gate, *calls("read_file", path=RECEIPT, offset=9)],
        says("## Found\n\n- It prints `cents`\n\n``", "`python\nimport shop\n```\nThe end."),
    )
    say(editor, "look through the project and check the receipt")
    editor.sees("⚡ scripted | valence: +0", "📋 COMPLEX", "💭 Thinking…", "1. The receipt prints the total.")
    assert editor.has_group("1. The receipt", "KognisantReasoning", "foreground")
    assert "execute" in editor.statusline

    gate.open()
    editor.sees("💭 Thought for", "┌─ Read shop/receipt.py", "└─ ✓", "• It prints cents", "The end.", "+5 (+5)")
    assert "1. The receipt" not in str(editor.screen)
    assert "```" not in str(editor.screen)
    assert editor.has_group("+5 (+5)", "KognisantPositive", "foreground")
    assert editor.has_group("import shop", "KognisantCode", "background")
    assert editor.screen.colours("import shop") != editor.screen.colours("shop  ")

    editor.press("<Esc><Tab>")
    editor.sees("2. So I should read that file first.")
    editor.press("<Tab>")
    editor.stops_seeing("2. So I should")
    editor.press("<C-w>k?Read shop<CR><CR>")
    assert editor.lua("return vim.fn.expand('%:.')") == RECEIPT


def test_the_meter_runs_a_message_joins_and_escape_interrupts(editor, model):
    gate = Gate()
    opening = call_delta("write_file", '{"path": "shop/tax.py", "content": "RATE')
    rest = {"tool_calls": [{"index": 0, "function": {"arguments": ' = 20\\n"}'}}]}
    model.will(
        [event(opening), gate, event(rest), event({}, "tool_calls"), END], [event({"content": "Now I"}), model.hold]
    )
    say(editor, "add a tax module")
    editor.sees("✳ writing shop/tax.py · ", "Add to the running turn")
    editor.press("use whole percents<CR>")
    editor.press("/mode<CR>")
    editor.sees("The mode is")
    gate.open()
    editor.sees("┃ use whole percents", "Now I")
    assert "use whole percents" in json.dumps(model.requests[-1])

    editor.press("<Esc>")
    editor.press("<Esc>")
    assert model.client_left.wait(PATIENCE_SECONDS)
    editor.sees("Stopped.", "Ask, or describe")
    assert str(editor.screen).count("Stopped.") == 1
    assert not (editor.project / "shop/tax.py").exists()


def test_commands_and_files_complete(editor, model):
    editor.command("Kognisant")
    editor.press("/hea")
    editor.sees("/health", "Show how the models")
    editor.press("<Tab><CR><CR>")
    editor.sees("Health Report")

    editor.press("explain @rece")
    editor.sees("@shop/receipt.py")
    editor.press("<Tab><CR><CR>")
    editor.sees("┃ explain @shop/receipt.py", "Done.")
    assert "Receipts as plain text" in json.dumps(model.requests[-1])
    editor.press("<Up><Up>")
    assert editor.line == "/health"


def test_an_approval_waits_without_taking_the_keyboard(start, model):
    editor = start(with_plugin("require('kognisant').setup({ settings = { autonomy = 'ask' } })"))
    editor.open(CART)
    gate = Gate()
    model.will([gate, *step(edit(RECEIPT, "plain text", "text"))], step(edit(CART, BUGGY, FIXED)), says("One made."))
    editor.command("Kognisant chat tidy the receipt and fix the cart")
    editor.command("Kognisant toggle")
    editor.press("ggO# ")
    before = editor.position
    gate.open()
    editor.sees("◆ Edit shop/receipt.py?", '+"""Receipts as text."""', "y allow")
    assert editor.position == before
    editor.press("yan<Esc>")
    assert editor.line == "# yan"

    editor.press("<C-w>ln")
    editor.sees("✗ Denied", "◆ Edit shop/cart.py?")
    editor.command("Kognisant approve")
    editor.pick("Allow once")
    editor.sees("One made.")
    editor.until(lambda: FIXED in editor.text(CART))
    assert "plain text" in editor.on_disk(RECEIPT)


def test_a_question_is_answered_in_the_prompt_or_lapses_with_its_turn(editor, model):
    model.will(step(edit(CART, BUGGY, FIXED)), step(edit(RECEIPT, "plain text", "text")))
    say(editor, "/autonomy ask")
    editor.sees("The autonomy is")
    editor.press("fix the cart and the receipt<CR>")
    editor.sees("Answer with y, a or n")
    editor.press("y<CR>")
    editor.sees("✓ Allowed", "◆ Edit shop/receipt.py?")
    editor.press("<C-c>")
    editor.sees("No longer asked", "Stopped.")
    assert "approve?" not in editor.statusline


def test_a_command_sent_while_its_session_is_still_loading_keeps_its_answer(editor):
    say(editor, "/mode")
    editor.sees("The mode is")
    editor.lua(
        """
        local project = require('kognisant.projects').started()
        local chat, request = require('kognisant.chat').of(project), project.connection.request
        function project.connection:request(method, params, on_result)
          return request(self, method, params, method ~= 'kognisant/session' and on_result or function(result)
            vim.defer_fn(function() on_result(result); vim.g.loaded = true end, 300)
          end)
        end
        chat:resume('another')
        chat:send('/autonomy')
        """
    )
    editor.until(lambda: editor.lua("return vim.g.loaded"))
    editor.sees("The autonomy is")


def test_sessions_and_models_are_picked(editor, model):
    model.will(says("First answer."), says("Second answer."))
    editor.command("16,17Kognisant chat what is this?")
    editor.sees_at_the_end("shop/cart.py:16-17", "First answer.")
    editor.command("Kognisant new")
    editor.stops_seeing("First answer.")
    editor.press(f"/model add other {model.url}<CR>")
    editor.sees("Added other")

    editor.press("<Esc>")
    editor.command("Kognisant models")
    editor.pick("○ scripted")
    editor.sees("Switched to scripted")
    editor.command("Kognisant sessions")
    editor.pick("what is this?")
    editor.sees("First answer.")
    editor.press("and then?<CR>")
    editor.sees("Second answer.")
    assert model.requests[-1]["model"] == "scripted"
    assert "First answer." in json.dumps(model.requests[-1])


def test_retried_text_is_dropped_and_model_text_is_only_text(editor, model):
    sly = "vim: set shiftwidth=13 :\n\x1b[31mred\x00\n```x|let g:ran=1\ncode\n```\nlast"
    model.will([event({"content": "Half an ans"}), hang_up], says(sly))
    editor.lua("vim.o.statusline = \"%{%v:lua.require'kognisant'.statusline()%}\"")
    editor.command(f"Kognisant /model add %{{execute('let\\tg:ran=1')}} {model.url}")
    editor.sees("Added")
    say(editor, "hello")
    editor.sees_at_the_end("�[31mred�", "last", "％{execute")
    assert "Half an ans" not in str(editor.screen)
    editor.press("<Esc><C-w>k")
    editor.command("doautocmd BufRead")
    assert editor.lua("return { vim.g.ran or false, vim.bo.shiftwidth }") == [False, 8]


def test_streaming_leaves_a_reader_alone_and_touches_only_the_last_lines(editor, model):
    gate = Gate()
    model.will([event({"content": "".join(f"line {n}\n" for n in range(300))}), gate, *says("more\n", "the end")])
    say(editor, "hello")
    editor.sees("line 299")
    editor.press("<Esc><C-w>k100G")
    place = "return { vim.fn.win_getid(), vim.fn.mode(), vim.fn.getline('.'), vim.fn.col('.'), vim.fn.winline() }"
    before = editor.lua(place)
    editor.lua(
        "_G.changed = {}; vim.api.nvim_buf_attach(0, false,"
        " { on_lines = function(_, _, _, first) table.insert(changed, first) end })"
    )
    gate.open()
    editor.until(lambda: "🔍" in (text := editor.text("%")) and "📋" not in text)
    assert editor.lua(place) == before
    assert min(row for row in editor.lua("return changed") if row > 8) > 300, "only the status lines fold"


def test_the_conversation_survives_its_buffer(editor, model):
    model.will(says("Kept answer."))
    say(editor, "hello")
    editor.sees_at_the_end("Kept answer.")
    editor.press("<Esc><C-w>k")
    editor.command("bwipeout")
    editor.until(lambda: editor.lua("return vim.fn.winnr('$')") == 1)
    editor.command("Kognisant chat")
    editor.sees("Kept answer.")
    editor.press("<Esc><C-w>k")
    editor.command("edit")
    editor.press("iagain<CR>")
    editor.sees("Kept answer.", "┃ again", "Done.")


def test_the_mode_and_a_message_that_was_not_sent_stay_with_their_session(editor, model):
    model.will([event({"content": "Half way"}), model.hold])
    say(editor, "/mode plan")
    editor.sees("plan · ")
    editor.press("explain the cart<CR>")
    editor.sees("Half way")
    editor.press("and the receipt<CR>")
    editor.press("/mode<CR>")
    editor.until(lambda: str(editor.screen).count("The mode is") == 2)
    editor.press("<Esc>")
    editor.press("<Esc>")
    editor.sees_at_the_end("Not sent", "┆ and the receipt")
    assert "0 in >" not in str(editor.screen)

    editor.command("Kognisant new")
    editor.stops_seeing("plan · ")
    editor.press("<Esc>")
    editor.command("Kognisant sessions")
    editor.pick("explain the cart")
    editor.sees("plan · ", "Half way", "Cut short", "Not sent", "┆ and the receipt")


def test_a_to_do_list_updates_in_place_and_a_question_waits_for_a_choice_or_any_text(start, model):
    editor = start(with_settings(models=full_pool(model)))
    editor.open(CART)
    fix = step(edit(CART, BUGGY, FIXED))
    model.will(plans("doing", "pending"), asks(), plans("done", "doing"), asks(), asks(), fix, says("Changed."))

    def wait_for_question(number):
        editor.until(
            lambda: editor.text("kognisant://chat").count(QUESTION) == number and "answer?" in editor.statusline
        )

    say(editor, "change the tax rate")
    editor.sees(f"▸ {STEPS[0]}", f"○ {STEPS[1]}", f"• {CHOICES[1]}", "Type your answer", "step 1 of 2")
    editor.press("<CR>")
    editor.pick(CHOICES[1])
    wait_for_question(2)
    assert CHOICES[1] in model.requests[2]["messages"][-1]["content"]
    editor.sees(f"✓ {STEPS[0]}", f"▸ {STEPS[1]}")
    assert str(editor.screen).count(STEPS[0]) == 1

    editor.press("<Esc><C-w>kGk<CR>")
    wait_for_question(3)
    assert CHOICES[0] in model.requests[-1]["messages"][-1]["content"]
    editor.press("ineither: 12 percent<CR>")
    editor.sees("Changed.", "◆ Proposed", "Session: ")
    assert "neither: 12 percent" in model.requests[-2]["messages"][-1]["content"]
    assert "Your answer?" not in editor.text("kognisant://chat") and editor.text("kognisant://chat").count("┌─") == 1
