"""Checking a draft before it is proposed, and what follows a failure."""

import pytest

from kognisant_lsp.core.turn.actions import FIX
from tests.core.turn.shell.helpers import last_result
from tests.support.agent import TEN_LINES, edits
from tests.support.model_server import says

GREP_RIGHT = "grep -q right a.txt || { cat a.txt; exit 1; }"


async def test_a_check_that_the_draft_broke_goes_back_twice_and_counts_as_a_failure(either):
    await either.start({"a.txt": "right\n"}, check_command=GREP_RIGHT)
    steps = [("right", "wrong1"), ("wrong1", "wrong2"), ("wrong2", "wrong3")]
    either.model.will(*(reply for old, new in steps for reply in (edits("a.txt", old, new), says("Done."))))
    result = await either.turn()
    assert len(either.model.requests) == 6 and "```\nwrong2\n```" in either.sent()
    assert result.proposal.checks[0].passed is False and either.self_model()["valence"] == -10


async def test_a_check_that_failed_before_is_said_to(mirrored):
    await mirrored.start({"a.txt": "wrong\n", "test_b.py": "b = 1\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(edits("test_b.py", "1", "2"))
    result = await mirrored.turn()
    assert "same way without your changes" in mirrored.sent() and mirrored.self_model()["valence"] == 5
    assert result.proposal.line.endswith("check failed as it does without it, edits the tests")


async def test_a_check_holds_only_for_the_text_that_it_ran_on(mirrored):
    await mirrored.start({"a.txt": TEN_LINES}, check_command=GREP_RIGHT)
    mirrored.model.will(edits("a.txt", "row 1", "x"), edits("a.txt", "row 4", "y"), edits("a.txt", "row 8", "right"))
    result = await mirrored.turn()
    first, second, _ = (hunk.id for hunk in result.proposal.files[0].hunks)

    async def verdict(message="/mode"):
        return (await mirrored.turn(message)).proposal.checks[0].passed

    await mirrored.accept(result, [first])
    await mirrored.start()
    assert await verdict() is True
    await mirrored.reject(result, [second])
    assert await verdict() is None
    assert await verdict("/check") is True


async def test_a_declined_check_is_not_claimed(mirrored):
    await mirrored.start({"a.txt": "one\n"}, check_command="true")
    mirrored.decide = lambda approval: "deny"
    mirrored.model.will(edits("a.txt", "one", "two"))
    assert (await mirrored.turn()).proposal.checks == []


@pytest.mark.parametrize(
    ("samples", "kept", "passed"), [(["no", "no", "right"], "right", True), (["a", "b", "c", "d"], "a", False)]
)
async def test_a_rewrite_is_sampled_until_its_check_passes(mirrored, samples, kept, passed):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT, sampling_tries=4)
    mirrored.model.will(*map(says, samples), says("right"))
    result = await mirrored.runtime.turn(FIX.request(mirrored.focus("a.txt", 0, 1)))
    assert [each["temperature"] for each in mirrored.model.requests] == [0.1] + [1.0] * (len(samples) - 1)
    assert (result.proposal.files[0].hunks[0].new_lines, result.proposal.checks[0].passed) == ([kept], passed)


async def test_a_fix_that_comes_back_unchanged_is_sampled_again(mirrored):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(says("```\nwrong\n```"), says("```\nright\n```"))
    result = await mirrored.runtime.turn(FIX.request(mirrored.focus("a.txt", 0, 1)))
    assert result.proposal.checks[0].passed


async def test_a_server_that_fails_while_sampling_leaves_the_first_sample_to_keep(mirrored):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(says("first"), 400)
    await mirrored.turn("fix this", expect="failed", focus=mirrored.focus("a.txt", 0, 1), style="rewrite")
    assert (await mirrored.turn("/keep")).proposal.files[0].hunks[0].new_lines == ["first"]


async def test_the_usual_check_is_offered_once(agent):
    for old, new in (("1", "2"), ("2", "3")):
        await agent.start({"pytest.ini": "", "a.py": "x = 1\n"})
        agent.model.will(edits("a.py", old, new))
        await agent.turn()
    assert len(agent.notices('check_command = "pytest -q"')) == 1


@pytest.mark.parametrize(
    ("name", "text", "warned"),
    [
        ("a.py", "x = 1\n", True),
        ("a.json", "[1]\n", True),
        ("a.toml", "x = 1\n", True),
        ("a.json", "// c\n[1]\n", False),
    ],
)
async def test_an_edit_that_breaks_the_syntax_is_told_at_once(agent, name, text, warned):
    await agent.start({name: text})
    agent.model.will(edits(name, "1", "(1"))
    await agent.turn()
    assert ("broke the file's syntax" in last_result(agent)) == warned
