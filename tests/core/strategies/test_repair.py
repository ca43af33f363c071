"""The path for small models. The replies are scripted, so this tests what the runtime does with them."""

import re
import shlex
import sys

import pytest

from kognisant_lsp.core.context.code_actions import BUILT_IN
from tests.support.agent import edits
from tests.support.git import commit_all
from tests.support.model_server import says

CHECK = f"{shlex.quote(sys.executable)} -S -m unittest"
PRICES = "def net(price):\n    return price - 1\n\n\ndef tax(price):\n    return 0\n"
FILES = {
    "prices.py": PRICES,
    "cart.py": "from prices import net\n\n\ndef total(prices):\n    return sum(map(lambda each: net(each), prices))\n",
    "unrelated.py": "def other():\n    return 'not shown'\n",
    "test_cart.py": (
        "import unittest\nfrom cart import total\n\n\nclass T(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total([5]), 5)\n"
    ),
}
TAX_TEST = "import unittest, prices\nclass T(unittest.TestCase):\n    def test(self):\n        assert prices.tax(4)\n"


def function(name, value):
    return says(f"```python\ndef {name}(price):\n    return {value}\n```")


def added(result):
    return [line.strip() for file in result.proposal.files for hunk in file.hunks for line in hunk.new_lines]


async def start_small(agent, files=FILES, **settings):
    return await agent.start(files, models=[{"name": "tiny-3B", "base_url": agent.model.url}], **settings)


async def test_fix_shows_the_failure_and_the_code_behind_it_and_samples_until_it_passes(agent):
    await agent.start(FILES, check_command=CHECK)
    agent.model.will(function("net", "price - 1"), function("net", "price + 1"), function("net", "price"))
    result = await agent.turn("/fix")
    assert added(result) == ["return price"]
    assert result.proposal.checks[0].passed
    assert agent.read("prices.py") == PRICES
    assert agent.shown_text() == result.text
    for part in ("def net(price)", "def test_total", "4 != 5"):
        assert part in agent.sent(0)
    assert "not shown" not in agent.sent(0)
    assert "tools" not in agent.model.requests[0]
    assert "The cause may be in `def " in agent.sent(1)
    assert "6 != 5" in agent.sent(2)
    assert agent.sent(2).startswith(agent.sent(1))


@pytest.mark.parametrize("edit", ["    price -= 1\n    return price\n", "    price + 0\n"], ids=["added", "removed"])
async def test_fix_first_shows_what_the_tests_ran_of_the_users_uncommitted_work(agent, edit):
    comment = f"    # {'It leaves the amount as it is. ' * 4}\n"
    steps = {n: f"def step_{n}(price):\n{comment}    price + 0\n    return price\n" for n in range(12)}
    calls = "".join(f"    price = step_{n}(price)\n" for n in steps)
    total = f"from prices import *\n\n\ndef total(prices):\n    price = prices[0]\n{calls}    return price\n"
    await agent.start({**FILES, "prices.py": "\n\n".join(steps.values()), "cart.py": total}, sampling_tries=1)
    commit_all(agent.root)
    steps[11] = f"def step_11(price):\n{comment}{edit}"
    agent.write({"prices.py": "\n\n".join(steps.values()), "unrelated.py": "def other():\n    return 'not run'\n"})
    agent.model.will(function("step_11", "price"))
    result = await agent.turn(f"/fix {shlex.quote(sys.executable)} -m unittest")
    assert result.proposal.checks[0].passed
    assert re.findall(r"def (step_\d+|other)", agent.sent(0))[0] == "step_11"
    assert "not run" not in agent.sent(0)


async def test_a_reply_that_corrects_itself_is_checked_in_its_last_version(agent):
    await agent.start(FILES, check_command=CHECK)
    versions = (f"```python\ndef net(price):\n    return {value}\n```" for value in ("0", "price"))
    agent.model.will(says("\nWait, that is wrong:\n".join(versions)))
    result = await agent.turn("/fix")
    assert added(result) == ["return price"] and len(agent.model.requests) == 1


async def test_fix_neither_suspects_nor_changes_the_tests_in_a_rust_file(agent):
    def code(value, expected):
        test = f"    #[test]\n    fn is_net() {{\n        assert_eq!(net(5), {expected});\n    }}\n"
        return f"fn net(price: i32) -> i32 {{\n    {value}\n}}\n\n#[cfg(test)]\nmod tests {{\n{test}}}\n"

    failure = "test tests::is_net ... FAILED\npanicked at src/lib.rs:9:9:\ntest result: FAILED. 0 passed; 1 failed\n"
    await agent.start({"src/lib.rs": code("price - 1", 5), "failure.txt": failure})
    agent.model.will(*(says(f"```rust\n{code(*each)}```") for each in [("price - 1", 4), ("price", "5 + 0")]))
    result = await agent.turn("/fix grep -qE 'price$|, 4' src/lib.rs || ! cat failure.txt")
    assert added(result) == ["price"]
    assert result.proposal.checks[0].line == "check passed"
    assert "may be in `fn is_net" not in agent.sent(1)
    assert agent.sent(0).index("fn is_net") < agent.sent(0).index("fn net")


async def test_a_sample_that_mends_some_tests_is_kept_and_built_on(agent):
    await agent.start({**FILES, "test_prices.py": TAX_TEST}, check_command=CHECK)
    agent.model.will(function("net", "price"), function("tax", "1"))
    result = await agent.turn("/fix")
    assert added(result) == ["return price", "return 1"]
    assert result.proposal.checks[0].passed
    assert "test_total" not in agent.sent(1)


async def test_fix_proposes_nothing_that_does_not_help_and_never_edits_a_test(agent):
    await agent.start(FILES, check_command=CHECK, sampling_tries=2)
    agent.model.will(function("net", "0"), says("```python\ndef test_total(self):\n    pass\n```"))
    result = await agent.turn("/fix")
    assert result.proposal is None
    assert "2 samples" in result.text
    assert agent.phase("reflect").valence < 0


@pytest.mark.parametrize("head", ["", "from prices import after_discount\n\n\n"])
async def test_a_rename_that_stops_after_one_file_is_asked_for_the_rest(agent, head):
    await start_small(agent)
    rest = FILES["cart.py"].partition("\n\n\n")[2].replace("net", "after_discount")
    agent.model.will(function("after_discount", "price - 1"), says(f"```python\n{head}{rest}```"))
    result = await agent.turn("Rename net to after_discount in prices.py and cart.py")
    assert "cart.py still uses net" in agent.sent(1)
    await agent.runtime.review.accept(result.proposal.id)
    for name in ("prices.py", "cart.py"):
        assert agent.read(name) == FILES[name].replace("net", "after_discount")


async def test_a_rename_that_stays_unfinished_keeps_the_old_name_and_says_so(agent):
    await start_small(agent)
    agent.model.will(function("after_discount", "price - 1"), says("That is all."))
    result = await agent.turn("Rename net to after_discount in prices.py and cart.py")
    assert list(filter(None, added(result))) == ["def after_discount(price):", "return price - 1"]
    assert not any(hunk.old_lines for file in result.proposal.files for hunk in file.hunks)
    assert "Keeps `net`, which cart.py still uses." in result.proposal.notes


async def test_a_sample_that_breaks_more_is_not_followed_up(agent):
    passing = TAX_TEST.replace("assert prices", "assert not prices")
    await agent.start({**FILES, "test_prices.py": passing}, check_command=CHECK)
    agent.model.will(function("tax", "1"), function("net", "price"))
    assert added(await agent.turn("/fix")) == ["return price"]
    assert len(agent.model.requests[1]["messages"]) == 2


@pytest.mark.parametrize(("command", "said"), [("true", "nothing to fix"), ("echo odd; false", "leads to no code")])
async def test_fix_asks_no_model_without_a_lead(agent, command, said):
    await agent.start({**FILES, "more.py": "def more():\n    pass\n"})
    assert said in (await agent.turn(f"/fix {command}")).text
    assert not agent.model.requests


async def test_the_code_action_is_fix(agent):
    await agent.start(FILES, check_command=CHECK)
    agent.model.will(function("net", "price"))
    action = next(each for each in BUILT_IN if each.title == "Fix the failing tests")
    result = await agent.runtime.turn(action.request(agent.focus("test_cart.py", 5, 7)))
    assert added(result) == ["return price"]


async def test_in_another_language_one_block_is_rewritten_at_a_time(agent):
    files = {"sum.js": "function sum(a, b) {\n  return a - b;\n}\n", "sum.test.js": "require('./sum');\nsum(1, 2);\n"}
    await agent.start(files, check_command="grep -q + sum.js || { echo 'at sum.test.js:2:1'; false; }")
    agent.model.will(says("```js\nfunction sum(a, b) {\n  return a + b;\n}\n```"))
    assert added(await agent.turn("/fix")) == ["return a + b;"]


@pytest.mark.parametrize("message", ["Make tax() a quarter of the price", "Every receipt has no tax on it. @prices.py"])
async def test_a_small_model_starts_on_this_path(agent, message):
    await start_small(agent)
    agent.model.will(function("tax", "price / 4"))
    assert added(await agent.turn(message)) == ["return price / 4"]
    assert len(agent.model.requests) == 1
    assert "tools" not in agent.model.requests[0]


async def test_the_projects_instructions_go_with_it(agent):
    await start_small(agent, {**FILES, "AGENTS.md": "Prices are cents."}, instructions="No floats.")
    agent.model.will(function("tax", "price // 4"))
    await agent.turn("Make tax() a quarter of the price")
    assert agent.model.requests[0]["messages"][0]["content"].endswith("Prices are cents.\n\nNo floats.")


async def test_a_failure_that_is_not_the_requests_business_is_left_alone(agent):
    await start_small(agent, check_command=CHECK)
    agent.model.will(function("tax", "price / 4"))
    result = await agent.turn("Make tax() a quarter of the price")
    assert "test_total" not in agent.sent(0)
    assert result.proposal.checks[0].line == "check failed as it does without it"


@pytest.mark.parametrize("message", ["Run the tests", "Delete prices.py", "Where is net() used?", "Fix it and commit"])
async def test_a_small_model_keeps_its_tools_for_other_work(agent, message):
    await start_small(agent, {name: FILES[name] for name in ("prices.py", "cart.py")})
    agent.model.will(says("Done."), says("Done."))
    await agent.turn(message)
    assert "tools" in agent.model.requests[0]


async def test_a_model_whose_edits_keep_missing_is_moved_to_it_and_then_starts_there(agent):
    await agent.start(FILES)
    for value in ("1", "2"):
        agent.model.will(*(edits("prices.py", f"missing {n}", "x") for n in range(3)), function("tax", value))
        assert added(await agent.turn(f"Make tax() give {value}")) == [f"return {value}"]
    agent.model.will(function("tax", "3"))
    assert added(await agent.turn("Make tax() give 3")) == ["return 3"]
    assert "tools" not in agent.model.requests[-1]


async def test_a_long_file_is_shown_only_where_the_failure_leads(agent):
    filler = "".join(f"\n\ndef filler_{n}():\n    return {n}\n" for n in range(400))
    await agent.start({**FILES, "prices.py": PRICES + filler}, check_command=CHECK)
    agent.model.will(function("net", "price"))
    assert added(await agent.turn("/fix")) == ["return price"]
    assert "filler" not in agent.sent(0)


async def test_each_new_sample_adds_new_suspects_behind_an_unchanged_start(agent):
    body = "    # A fee for each price.\n" * 20
    fees = "".join(f"def fee_{n}(price):\n{body}    return {n}\n\n\n" for n in range(30))
    await start_small(agent, {"fees.py": fees}, sampling_tries=4)
    agent.model.will(*[says("```python\nbroken(\n```")] * 8)
    await agent.turn("Make the fee for a price lower")
    texts = [request["messages"][1]["content"] for request in agent.model.requests]
    first, *later = [set(re.findall(r"def (fee_\d+)", text)) for text in dict.fromkeys(texts)]
    added_ones = [each - first for each in later]
    assert len(later) == 3
    assert all(added_ones)
    assert len(set().union(*added_ones)) == sum(map(len, added_ones))
    assert all(text.startswith(texts[0].partition("Make the fee")[0]) for text in texts)


async def test_a_long_function_is_clipped_and_only_its_shown_lines_change(agent):
    steps = [f"    price += {n} - {n}  # It keeps the amount as it is.\n" for n in range(150)]
    long = "".join(["def net(price):\n", *steps[:75], "    price = price // 0\n", *steps[75:], "    return price\n"])
    await agent.start({**FILES, "prices.py": long}, check_command=CHECK)

    def mend(request):
        shown = re.search(r"def net.*?(?=```)", request["messages"][-1]["content"], re.DOTALL)[0]
        return says(f"```python\n{shown.replace('// 0', '// 1')}```")

    agent.model.otherwise = mend
    result = await agent.turn("/fix")
    assert agent.sent(0).count("It keeps the amount") < 40
    await agent.accept(result)
    assert agent.read("prices.py") == long.replace("// 0", "// 1")


async def test_a_lint_error_is_no_progress_over_failing_tests(agent):
    lint = "! grep -q eval prices.py || { echo 'Found 1 error.'; exit 1; }"
    await agent.start({**FILES, "test_prices.py": TAX_TEST}, check_command=f"{lint}; {CHECK}", sampling_tries=1)
    agent.model.will(function("net", "eval('price')"))
    assert (await agent.turn("/fix")).proposal is None


@pytest.mark.parametrize("command", ["no-such-runner", f"{shlex.quote(sys.executable)} -m no_such_runner"])
async def test_a_command_that_cannot_start_is_not_sampled_against(agent, command):
    await start_small(agent, {"prices.py": PRICES}, check_command=command)
    assert "could not start its tests" in (await agent.turn("/fix")).text
    assert not agent.model.requests
    agent.model.will(function("tax", "1"))
    assert added(await agent.turn("Fix tax(), it is wrong")) == ["return 1"]
    assert len(agent.model.requests) == 1
    assert agent.notices("could not start its tests")


async def test_fix_cuts_a_passing_sample_down_to_the_hunks_that_it_needs(agent):
    await agent.start(FILES, check_command=CHECK)
    agent.model.will(says("```python\ndef net(price):\n    return price\n\n\ndef tax(price):\n    return 99\n```"))
    result = await agent.turn("/fix")
    assert added(result) == ["return price"]
    assert result.proposal.checks[0].passed


@pytest.mark.parametrize("message", ["/fix", "Fix the failing test"])
@pytest.mark.parametrize("answer", ["once", "deny"])
async def test_a_stronger_model_of_the_pool_is_offered_the_work_with_the_evidence(agent, message, answer):
    strong = agent.another_model("strong")
    pool = [{"name": "tiny-3B", "base_url": agent.model.url}, {"name": "strong", "base_url": strong.url}]
    await agent.start(FILES, models=pool, check_command=CHECK, sampling_tries=1)
    agent.decide = lambda approval: answer if approval.kind == "question" else "once"
    agent.model.will(function("net", "price - 1"))
    strong.will(edits("prices.py", "price - 1", "price"), says("Mended."))
    result = await agent.turn(message)
    assert any("Hand it over to strong?" in each.title for each in agent.approvals)
    if answer == "deny":
        assert (result.proposal, strong.requests) == (None, [])
        return
    assert added(result) == ["return price"]
    assert result.proposal.checks[0].passed
    for part in ("4 != 5", "prices.py:1 net", "A smaller model tried"):
        assert part in str(strong.requests[0]["messages"])


async def test_a_function_that_was_not_shown_is_not_added_over_its_import(agent):
    await start_small(agent, {"cart.py": FILES["cart.py"]}, sampling_tries=1)
    agent.model.will(function("net", "price"))
    assert (await agent.turn("Make total() in cart.py add up the prices")).proposal is None


@pytest.mark.parametrize(
    ("script", "command"),
    [("x = 0\nprint(1 / x)\n", f"{shlex.quote(sys.executable)} run.py"), ("def f():\n    return 1 / x\n", "false")],
)
async def test_a_script_and_a_tiny_project_are_shown_with_no_other_lead(agent, script, command):
    await agent.start({"run.py": script}, sampling_tries=1)
    agent.model.otherwise = says("```python\nbroken(\n```")
    await agent.turn(f"/fix {command}")
    assert script in agent.sent(0)
