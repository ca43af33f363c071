"""The table of strategies, as a table."""

from dataclasses import replace
from pathlib import Path

import pytest

from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.context.intent import read_intent
from kognisant_lsp.core.strategies.choose import Situation, choose

CHANGE, QUESTION, CODE = "Add a guard to f.", "Cache invalidation: how does it work here?", "```\nx = 1\n```"
INLINE = {"style": "inline", "focus": Focus(Path("a.py"))}


def situation(message, fields, facts):
    return Situation(TurnRequest(message, **fields), read_intent(message, has_focus="focus" in fields), **facts)


@pytest.mark.parametrize(
    ("message", "fields", "facts", "order"),
    [
        (CHANGE, {}, {}, "tool_loop"),
        (CHANGE, INLINE, {}, "rewrite tool_loop"),
        (CHANGE, INLINE, {"may_edit": False, "profile": "small"}, "tool_loop"),
        (CHANGE, INLINE, {"profile": "small", "has_asked_model": True}, "rewrite tool_loop"),
        (CHANGE, {}, {"profile": "small"}, "repair fallback_rewrite tool_loop"),
        (CHANGE, {}, {"misses_edits": True, "tried": ["tool_loop"]}, "repair tool_loop"),
        (CHANGE, {}, {"profile": "small", "must_use_tools": True}, "tool_loop"),
        (QUESTION, {}, {"profile": "small"}, "tool_loop"),
        ("Run the tests.", {}, {"profile": "small"}, "tool_loop"),
        (CHANGE, {"strategy": "swarm"}, {}, "swarm tool_loop"),
        (CHANGE, {**INLINE, "strategy": "tool_loop", "is_retry": True}, {}, "tool_loop"),
    ],
)
def test_what_is_tried_while_each_declines(message, fields, facts, order):
    given, names = situation(message, fields, facts), []
    while "tool_loop" not in names:
        names.append(choose(given))
        given = replace(given, tried=[*given.tried, names[-1]])
    assert names == order.split()


@pytest.mark.parametrize(
    ("message", "answer", "facts", "expected"),
    [
        (CHANGE, CODE, {}, "fallback_rewrite"),
        (CHANGE, "It is done.", {"profile": "small"}, "fallback_rewrite"),
        ("Fix the bug in f.", CODE, {"has_check": True}, "fallback_repair"),
        (CHANGE, "It is done.", {}, None),
        (CHANGE, CODE, {"profile": "full"}, None),
        (CHANGE, CODE, {"has_acted": True}, None),
        (CHANGE, f"{CODE}\nShall it raise instead?", {"profile": "small"}, None),
        (QUESTION, CODE, {"profile": "small"}, None),
    ],
)
def test_what_follows_an_answer_with_no_edit(message, answer, facts, expected):
    assert (
        choose(situation(message, {}, {**facts, "tried": ["tool_loop"], "answer": ("tool_loop", answer)})) == expected
    )
