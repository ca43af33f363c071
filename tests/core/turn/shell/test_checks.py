"""Checking a draft before it is proposed, and what follows a failure."""

import pytest

from kognisant_lsp.core.context.code_actions import FIX
from tests.support.agent import TEN_LINES, edits
from tests.support.model_server import says

GREP_RIGHT = "grep -q right a.txt || { cat a.txt; exit 1; }"


async def test_a_check_that_the_draft_broke_goes_back_twice_and_counts_as_a_failure(any_method):
    await any_method.start({"a.txt": "right\n"}, check_command=GREP_RIGHT)
    steps = [("right", "wrong1"), ("wrong1", "wrong2"), ("wrong2", "wrong3")]
    any_method.model.will(*(reply for old, new in steps for reply in (edits("a.txt", old, new), says("Done."))))
    result = await any_method.turn()
    assert len(any_method.model.requests) == 6 and "```\nwrong2\n```" in any_method.sent()
    assert result.proposal.checks[0].passed is False and any_method.self_model()["valence"] == -10


async def test_a_check_that_failed_before_is_said_to(unconfined):
    await unconfined.start({"a.txt": "wrong\n", "test_b.py": "b = 1\n"}, check_command=GREP_RIGHT)
    unconfined.model.will(edits("test_b.py", "1", "2"))
    result = await unconfined.turn()
    assert "same way without your changes" in unconfined.sent() and unconfined.self_model()["valence"] == 5
    assert result.proposal.line.endswith("check failed as it does without it, edits the tests")


async def test_a_check_holds_only_for_the_text_that_it_ran_on(unconfined):
    await unconfined.start({"a.txt": TEN_LINES}, check_command=GREP_RIGHT)
    unconfined.model.will(edits("a.txt", "row 1", "x"), edits("a.txt", "row 4", "y"), edits("a.txt", "row 8", "right"))
    result = await unconfined.turn()
    first, second, _ = (hunk.id for hunk in result.proposal.files[0].hunks)

    async def verdict(message="/mode"):
        return (await unconfined.turn(message)).proposal.checks[0].passed

    await unconfined.accept(result, [first])
    await unconfined.start()
    assert await verdict() is True
    await unconfined.reject(result, [second])
    assert await verdict() is None
    assert await verdict("/check") is True


@pytest.mark.parametrize(
    ("files", "passed"), [({"b.txt": "2\n"}, None), ({"new.txt": ""}, None), ({"a.log": "ignored\n"}, True)]
)
async def test_a_check_is_out_of_date_once_another_file_of_the_project_changes(unconfined, files, passed):
    await unconfined.start({"a.txt": "one\n", "b.txt": "1\n", ".gitignore": "*.log\n"}, check_command="true")
    unconfined.model.will(edits("a.txt", "one", "two"))
    assert (await unconfined.turn()).proposal.checks[0].passed
    unconfined.write(files)
    assert (await unconfined.turn("/mode")).proposal.checks[0].passed is passed


async def test_a_declined_check_is_not_claimed(unconfined):
    await unconfined.start({"a.txt": "one\n"}, check_command="true")
    unconfined.decide = lambda approval: "deny"
    unconfined.model.will(edits("a.txt", "one", "two"))
    assert (await unconfined.turn()).proposal.checks == []


@pytest.mark.parametrize(
    ("samples", "kept", "passed"), [(["no", "no", "right"], "right", True), (["a", "b", "c", "d"], "a", False)]
)
async def test_a_rewrite_is_sampled_until_its_check_passes(unconfined, samples, kept, passed):
    await unconfined.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT, sampling_tries=4)
    unconfined.model.will(*(says(f"```\n{each}\n```") for each in (*samples, "right")))
    result = await unconfined.runtime.turn(FIX.request(unconfined.focus("a.txt", 0, 1)))
    assert [each["temperature"] for each in unconfined.model.requests] == [0.1] + [1.0] * (len(samples) - 1)
    assert (result.proposal.files[0].hunks[0].new_lines, result.proposal.checks[0].passed) == ([kept], passed)


async def test_a_fix_that_comes_back_unchanged_is_sampled_again(unconfined):
    await unconfined.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    unconfined.model.will(says("```\nwrong\n```"), says("```\nright\n```"))
    result = await unconfined.runtime.turn(FIX.request(unconfined.focus("a.txt", 0, 1)))
    assert result.proposal.checks[0].passed


async def test_a_server_that_fails_while_sampling_leaves_the_first_sample_to_keep(unconfined):
    await unconfined.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    unconfined.model.will(says("```\nfirst\n```"), 400)
    await unconfined.turn("fix this", expect="failed", focus=unconfined.focus("a.txt", 0, 1), style="rewrite")
    assert (await unconfined.turn("/keep")).proposal.files[0].hunks[0].new_lines == ["first"]


async def test_the_usual_check_is_offered_once(agent):
    for old, new in (("1", "2"), ("2", "3")):
        await agent.start({"pytest.ini": "", "a.py": "x = 1\n"})
        agent.model.will(edits("a.py", old, new))
        await agent.turn()
    assert len(agent.notices('check_command = "pytest -q"')) == 1
