import pytest

from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.support.agent import TEN_LINES
from tests.support.git import commit_all, git
from tests.support.model_server import says

CHANGED = TEN_LINES.replace("row 4", "changed")


@pytest.fixture
async def changed(agent):
    await agent.start({"src/a.txt": TEN_LINES, "b.txt": "b\n", ".env": "KEY=1\n"})
    commit_all(agent.root, "area: begin")
    agent.write({"src/a.txt": CHANGED})
    return agent


def standing(agent, text=CHANGED):
    found = agent.runtime.findings.standing_in(agent.root / "src/a.txt", split_lines(text))
    return [(each.line, each.message) for each in found]


@pytest.mark.parametrize(
    "row", ["src/a.txt:5: Wrong.", "- `a.txt:5`: Wrong.", "1. **src/a.txt:5:** Wrong.", "Line 5: Wrong.", "5: Wrong."]
)
async def test_findings_stand_on_their_lines_until_those_change(changed, row):
    changed.model.will(says(f"I looked.\n{row}\nother.txt:5: Not shown.\nsrc/a.txt:99: Not there."))
    result = await changed.turn("/review-changes")
    assert "- row 4\n+ 5: changed\n  6: row 5" in changed.told()
    assert result.text == changed.shown_text() == "1 finding:\n\n- `src/a.txt:5` Wrong."
    assert (standing(changed), standing(changed, f"typed\n{CHANGED}")) == ([(4, "Wrong.")], [(5, "Wrong.")])
    assert not standing(changed, CHANGED.replace("changed", "guard\nchanged"))
    await changed.turn("/review-changes clear")
    assert not standing(changed)


async def test_unsaved_and_new_files_are_reviewed_but_no_secrets_or_line_ends(changed):
    changed.write(
        {"new/deep/c.txt": "brand new\n", ".env": "KEY=1\nOTHER=2\n", "src/a.txt": TEN_LINES.replace("\n", "\r\n")}
    )
    changed.write({"picture.bin": b"\0\1"})
    changed.runtime.buffers.update(changed.root / "b.txt", Buffer("file:///b.txt", 1, ("unsaved\n",)))
    changed.model.will(says("No bugs."))
    result = await changed.turn("/review-changes")
    assert "+ 1: brand new" in changed.told() and "+ 1: unsaved" in changed.told()
    assert "OTHER" not in changed.sent() and "a.txt" not in changed.sent()
    assert result.text == "The model found no bugs.\n\nNot reviewed, or only in part: .env, picture.bin."


@pytest.mark.parametrize("reply", ["The name is misleading.", "No bugs.\n\n- Line 5: This is correct."])
async def test_a_reply_that_names_no_line_or_finds_no_bug_is_shown_as_it_is(changed, reply):
    changed.model.will(says(reply))
    assert (await changed.turn("/review-changes")).text == reply
    assert not standing(changed)


async def test_a_commit_message_is_for_what_is_staged_and_commits_nothing(changed):
    changed.model.will(says("```\narea: change a row\n```"), says("area: change b"))
    assert (await changed.turn("/commit-message")).text == "area: change a row"
    assert "+changed" in changed.told() and "area: begin" in changed.told()
    changed.write({"b.txt": "staged\n"})
    git(changed.root, "add", "b.txt")
    changed.write({"b.txt": "later\n"})
    await changed.turn("/commit-message")
    assert "+staged" in changed.told() and "later" not in changed.told() and "a.txt" not in changed.told()
    assert git(changed.root, "rev-list", "--count", "HEAD") == "1\n"
    assert not (await changed.runtime.stored_sessions.recent()).sessions


async def test_without_a_repository_or_a_change_no_model_is_asked(agent):
    await agent.start({"a.txt": "a\n"})
    assert "no git repository" in (await agent.turn("/review-changes", expect="failed")).error
    commit_all(agent.root)
    assert "no uncommitted changes" in (await agent.turn("/review-changes")).text
    assert "no uncommitted changes" in (await agent.turn("/commit-message", expect="failed")).error
    assert not agent.model.requests
