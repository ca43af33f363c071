"""A pipeline runs only as the user has approved it."""

import asyncio

import pytest

from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.workspace.buffers import Buffer

NAME = ".kognisant/pipelines/p.sov"


def printing(word):
    return f'// @every("1h")\npipeline p {{ print("{word}") }}\n'


@pytest.fixture
async def running(agent, cycle):
    agent.decide = lambda approval: "deny"
    await cycle.start(printing("first"))
    await cycle.tick()
    assert agent.notices("p: ") == ["p: first"]
    agent.events.clear()
    return cycle


async def save_in_editor(agent, cycle, text):
    path = agent.root / NAME
    agent.write({NAME: text})
    agent.runtime.services.buffers.update(path, Buffer(path.as_uri(), 1, tuple(text.splitlines(keepends=True))))
    cycle.engine.file_saved(path)
    await cycle.tick(2)


async def test_a_changed_pipeline_asks_once_and_runs_only_after_a_yes(agent, running):
    agent.write({NAME: printing("pulled")})
    await running.tick(12)
    assert [each.detail for each in agent.approvals] == [printing("pulled")] and not agent.notices("p: ")
    assert "/jobs approve" in await running.jobs() and "/jobs approve" in await running.jobs("run p")
    agent.decide = lambda approval: "once"
    assert "is approved" in await running.jobs("approve")
    await running.start()
    await running.tick()
    assert agent.notices("p: ") == ["p: pulled"] and len(agent.approvals) == 2


async def test_the_editors_trust_approves_no_pipeline_and_trust_approves_those_present(agent, cycle):
    agent.decide = lambda approval: "deny"
    await cycle.start(files={NAME: printing("old")})
    await cycle.tick()
    assert len(agent.approvals) == 1 and not agent.notices("p: ")
    await agent.turn("/trust")
    await cycle.tick()
    assert len(agent.approvals) == 1 and agent.notices("p: ") == ["p: old"]


async def test_a_yes_is_for_the_text_that_was_shown(agent, running):
    def decide(approval):
        agent.write({NAME: printing("swapped in")})
        return "once" if "shown" in approval.detail else "deny"

    agent.decide = decide
    agent.write({NAME: printing("shown")})
    await running.tick(12)
    assert len(agent.approvals) == 2 and not agent.notices("swapped")


async def test_other_line_ends_are_no_change(agent, running):
    agent.write({NAME: "\ufeff" + printing("first").replace("\n", "\r\n")})
    await running.tick(6)
    assert not agent.approvals and "healthy" in await running.jobs("list") + await running.jobs("run p")


async def test_the_users_own_save_needs_no_question_unless_it_builds_on_what_waits(agent, running):
    await save_in_editor(agent, running, printing("mine"))
    assert agent.notices("p: ") == ["p: mine"] and not agent.approvals
    agent.write({NAME: printing("pulled")})
    await running.tick(5)
    await save_in_editor(agent, running, printing("pulled") + "// Touched.\n")
    assert agent.notices("p: ") == ["p: mine"] and len(agent.approvals) == 2


async def test_an_open_question_holds_up_no_other_pipeline(agent, running):
    agent.decide = lambda approval: asyncio.Future()
    agent.write({".kognisant/pipelines/new.sov": "pipeline new { }\n"})
    await running.tick(6, settles=False)
    assert "first" in await running.jobs("run p") and len(agent.approvals) == 1


async def test_with_nobody_to_ask_one_notice_says_how_to_approve(agent, running):
    def decide(_):
        raise NobodyToAsk("Nobody is there.")

    agent.decide = decide
    agent.write({NAME: printing("pulled")})
    await running.tick(12)
    assert len(agent.notices("/jobs approve")) == 1 and not agent.notices("p: ")
