import re

import pytest

from kognisant_lsp.core.base.turns import Focus
from kognisant_lsp.core.context.code_actions import BUILT_IN, FIX
from kognisant_lsp.core.context.instruction_comment import instruction_in
from tests.support.agent import edits
from tests.support.model_server import says

FIRST, SECOND = "def first(x):\n    return x\n", "def second_one(y):\n    return y\n"
SOURCE = f"{FIRST}\n\n{SECOND}"
ACTIONS = {action.id: action for action in BUILT_IN}


def code(text):
    return says(f"Here you are:\n```python\n{text}```\nEnjoy.")


@pytest.mark.parametrize(
    "action", [each for each in BUILT_IN if each.style in ("rewrite", "answer")], ids=lambda each: each.id
)
async def test_an_action_is_one_small_request_with_no_tools_or_reasoning(agent, action):
    await agent.start({"a.py": SOURCE})
    await agent.runtime.turn(action.request(agent.focus("a.py", 5)))
    (request,) = agent.model.requests
    assert "tools" not in request and request["chat_template_kwargs"] == {"enable_thinking": False}
    assert SECOND in agent.sent() and FIRST not in agent.sent()
    assert agent.model.sizes[0] < 1000 + len(SECOND)


async def test_a_diagnostic_is_fixed_in_its_whole_function(agent):
    await agent.start({"a.py": SOURCE})
    agent.model.will(code(FIRST.replace("return x", "return -x")))
    await agent.accept(await agent.runtime.turn(FIX.request(agent.focus("a.py", 1, 2), ["wrong sign " * 100] * 9)))
    assert FIRST in agent.sent() and "wrong sign" in agent.sent() and agent.model.sizes[0] < 1000 + len(FIRST) * 2
    assert agent.read("a.py") == SOURCE.replace("return x", "return -x")


NEGATED = FIRST.replace("return x", "return -x")


@pytest.mark.parametrize(
    ("block", "after", "is_stopped"),
    [
        pytest.param(NEGATED, "This negates it.", True, id="talk"),
        pytest.param(FIRST, f"That was the old one.\n```python\n{NEGATED}```", False, id="the old code comes first"),
        pytest.param(FIRST.replace("n x", "n f(x)"), "And:\n```\ndef f(x): ...\n```", False, id="a helper"),
        pytest.param("import os\n", f"And then:\n```python\n{NEGATED}```", False, id="an import comes first"),
        pytest.param(NEGATED, "```python\nimport os\n```", False, id="another block"),
    ],
)
async def test_a_local_model_is_stopped_when_it_starts_to_explain_a_whole_rewrite(agent, block, after, is_stopped):
    await agent.start({"a.py": SOURCE})
    given = f"```python\n{block}```"
    agent.model.will(says(*re.findall(r"\s*\S+", f"{given}\n\n{after}")))
    result = await agent.runtime.turn(ACTIONS["simplify"].request(agent.focus("a.py", 0, 2)))
    assert result.proposal and result.text == (given if is_stopped else f"{given}\n\n{after}")


@pytest.mark.parametrize("reply", [code(FIRST), says("This code is fine as it is.")])
async def test_unchanged_code_or_talk_is_no_proposal(agent, reply):
    await agent.start({"a.py": SOURCE})
    agent.model.will(reply)
    assert (await agent.runtime.turn(FIX.request(agent.focus("a.py", 0)))).proposal is None
    assert agent.notices("No change was proposed.") and len(agent.model.requests) == 1


async def test_an_extracted_function_is_spaced_like_the_files_others(agent):
    helper, caller = "def helper(x):\n    return x\n", FIRST.replace("return x", "return helper(x)")
    await agent.start({"a.py": SOURCE})
    agent.model.will(code(f"{helper}\n{caller}"))
    await agent.accept(await agent.runtime.turn(ACTIONS["extract"].request(agent.focus("a.py", 1, 2))))
    assert agent.read("a.py") == f"{helper}\n\n{caller}\n\n{SECOND}"


async def test_a_cut_off_rewrite_is_never_drafted(agent):
    await agent.start({"a.py": SOURCE})
    agent.model.will(says("```\ndef first(x):\n    return 1\n", finish="length"))
    result = await agent.runtime.turn(FIX.request(agent.focus("a.py", 0)))
    assert (result.status, result.proposal) == ("failed", None) and "cut off" in result.error


async def test_broken_code_goes_back_once(agent):
    await agent.start({"a.py": SOURCE})
    agent.model.otherwise = code("def first(x:\n    return 1\n")
    result = await agent.runtime.turn(FIX.request(agent.focus("a.py", 0)))
    assert result.status == "failed" and len(agent.model.requests) == 2 and "not valid Python" in agent.sent()


async def test_typing_during_a_rewrite_is_merged(agent):
    await agent.start({"a.py": SOURCE})
    typed = "# mine\n" + SOURCE.replace("(x)", "(x, z)")
    agent.model.will([lambda: agent.write({"a.py": typed}), *code(FIRST.replace("return x", "return -x"))])
    await agent.accept(await agent.runtime.turn(FIX.request(agent.focus("a.py", 0))))
    assert agent.read("a.py") == typed.replace("return x", "return -x")


@pytest.mark.parametrize(
    ("message", "has_tools", "is_rewrite"),
    [("what does this do?", False, False), ("null check here", False, True), ("write tests for this", True, False)],
)
async def test_inline_chat_answers_rewrites_or_gets_tools(agent, message, has_tools, is_rewrite):
    await agent.start({"a.py": SOURCE})
    await agent.turn(message, focus=agent.focus("a.py", 0, 2), style="inline")
    assert ("tools" in agent.model.requests[0], agent.phase("plan").rewrite) == (has_tools, is_rewrite)
    assert FIRST in agent.sent(0)


async def test_an_inline_question_that_proves_to_be_a_request_ends_in_a_proposal(agent):
    await agent.start({"a.py": SOURCE})
    agent.model.will(says("NEED_TOOLS"), edits("a.py", "return x", "return -x"))
    assert (await agent.turn("is the sign right?", focus=agent.focus("a.py", 0, 2), style="inline")).proposal


async def test_a_rewrite_that_asks_for_tools_gets_them(agent):
    await agent.start({"a.py": SOURCE, "b.py": "first(1)\n"})
    agent.model.will(says("NEED_TOOLS"), edits("b.py", "first", "one"))
    result = await agent.turn("call it one", focus=agent.focus("a.py", 0, 2), style="inline")
    assert result.proposal.files[0].path == "b.py" and agent.shown_text() == "Done."


async def test_refining_works_on_the_drafted_text(agent):
    await agent.start({"a.py": SOURCE})
    documented = 'def second_one(y):\n    """Doc."""\n    return y\n'
    agent.model.will(code(documented), code(documented.replace("Doc", "Short")))
    for message in ("add a docstring", "make it shorter"):
        result = await agent.turn(message, focus=agent.focus("a.py", 4, 6), style="inline")
    assert documented in agent.sent()
    await agent.accept(result)
    assert agent.read("a.py") == SOURCE.replace(SECOND, documented.replace("Doc", "Short"))


async def test_on_a_blank_line_inline_chat_inserts(agent):
    await agent.start({"a.py": SOURCE})
    agent.model.will(code("LIMIT = 3\n"))
    await agent.accept(await agent.turn("add a limit of 3", focus=agent.focus("a.py", 3), style="inline"))
    assert "<CURSOR>" in agent.sent() and agent.read("a.py") == f"{FIRST}\nLIMIT = 3\n\n{SECOND}"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{FIRST}\n\n# kognisant: negate it\n{SECOND}", 4),
        (SOURCE.replace("    return y", "    # kognisant: negate it\n    return y"), 5),
        (SOURCE.replace("return y", "return y  # kognisant: negate it"), 5),
    ],
)
async def test_an_instruction_comment_is_carried_out_and_removed(agent, text, line):
    await agent.start({"a.py": text})
    agent.model.will(code(SECOND.replace("return y", "return -y")))
    focus = agent.focus("a.py", line)
    await agent.accept(await agent.turn("negate it", focus=focus, style="inline", instruction_line=focus.lines[line]))
    assert SECOND in agent.sent() and agent.read("a.py") == SOURCE.replace("return y", "return -y")


@pytest.mark.parametrize(
    ("line", "instruction"),
    [
        ("  // Kognisant: use a map\r\n", "use a map"),
        ("<!-- kognisant: add a title -->", "add a title"),
        ("x = 1; /* kognisant: explain */", "explain"),
        ("-- kognisant:sort by name", "sort by name"),
        ("# kognisant:", None),
        ('key = "kognisant: no"', None),
    ],
)
def test_instruction_comments(line, instruction):
    assert instruction_in(line) == instruction


@pytest.mark.parametrize("message", ["fix second_one in a.py", "fix the bug in second_one"])
async def test_a_printed_change_with_one_clear_target_is_tried_as_a_rewrite(agent, message):
    await agent.start({"src/a.py": SOURCE, "src/b.py": ""})
    agent.model.will(says("It is updated:\n```\nreturn -y\n```"), code(SECOND.replace("return y", "return -y")))
    await agent.accept(await agent.turn(message))
    assert FIRST not in agent.sent() and agent.read("src/a.py") == SOURCE.replace("return y", "return -y")


async def test_a_new_file_that_the_model_only_printed_is_written(agent):
    await agent.start()
    agent.model.will(code(FIRST), code(FIRST))
    await agent.accept(await agent.turn("Create pkg/new.py with a function first"))
    assert agent.read("pkg/new.py") == FIRST


async def test_a_function_that_is_only_added_leaves_the_others_alone(agent):
    added = "def third(z):\n    return z\n"
    await agent.start({"a.py": SOURCE})
    agent.model.will(code(added), code(added))
    await agent.accept(await agent.turn("Add third(z) to a.py"))
    assert "<CURSOR>" in agent.sent() and agent.read("a.py") == f"{SOURCE}\n\n{added}"


async def test_tests_go_to_the_end_of_the_file_that_has_the_others(agent):
    existing = "from a import first\n\n\ndef test_old():\n    assert first(1)\n"
    new = "def test_new():\n    assert first(2) == 2\n"
    await agent.start({"a.py": SOURCE, "checks/test_a.py": existing})
    agent.model.will(code(new), code(new))
    await agent.accept(await agent.runtime.turn(ACTIONS["tests"].request(agent.focus("a.py", 0))))
    assert "tools" in agent.model.requests[0] and "def test_old" in agent.sent(0) and FIRST in agent.sent(1)
    assert agent.read("checks/test_a.py") == f"{existing}\n\n{new}"


async def test_an_import_line_that_the_model_extends_adds_only_the_new_name(agent):
    await agent.start({"a.py": f"from math import floor\n\n\n{FIRST}"})
    agent.model.will(code("from math import floor, ceil\n\ndef first(x):\n    return ceil(x)\n"))
    await agent.accept(await agent.runtime.turn(FIX.request(agent.focus("a.py", 4))))
    assert agent.read("a.py").startswith("from math import floor\nfrom math import ceil\n\n")


async def test_a_new_test_file_imports_what_it_tests(agent):
    new = "def test_new():\n    assert first(2) == 2\n"
    await agent.start({"src/pkg/a.py": SOURCE})
    agent.model.will(code(new), code(new))
    await agent.accept(await agent.runtime.turn(ACTIONS["tests"].request(agent.focus("src/pkg/a.py", 0))))
    assert agent.read("tests/test_a.py") == f"from pkg.a import first\n\n\n{new}"


async def test_with_no_clear_target_the_claim_is_contradicted(agent):
    await agent.start({"a.py": SOURCE, "b.py": ""})
    agent.model.will(says("Both files have been updated."))
    assert (await agent.turn("fix a.py and b.py")).proposal is None
    assert agent.notices("No change was proposed.") and len(agent.model.requests) == 1


async def test_plan_mode_never_rewrites(agent):
    await agent.start({"a.py": SOURCE}, mode="plan")
    agent.model.otherwise = code("def first():\n    pass\n")
    assert (await agent.turn("fix this", focus=agent.focus("a.py", 0, 2), style="inline")).proposal is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\0\1", "binary"), (b"caf\xe9\n", "not UTF-8"), (b"x" * 6_000_000, "larger")],
    ids=["binary", "latin-1", "huge"],
)
async def test_a_focus_that_is_not_text_fails_with_the_cause(agent, data, cause):
    await agent.start({"a.bin": data})
    result = await agent.turn(
        "fix this", expect="failed", focus=Focus(agent.root / "a.bin", None, range(1)), style="inline"
    )
    assert cause in result.error and not agent.model.requests
