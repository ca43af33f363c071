import json

import pytest

from kognisant_lsp.core.context.intent import only_looks
from kognisant_lsp.core.strategies.swarm.plans import BadPlan, object_with, tasks_in
from tests.support.swarm import tasks


@pytest.mark.parametrize(
    ("listed", "fault"),
    [
        (None, "no tasks"),
        ([], "no tasks"),
        (["text"], "no goal"),
        ([{"goal": "x"}], "no id"),
        (tasks(a=" "), "no goal"),
        (tasks(a="x") * 2, "share an id"),
        (tasks(a=("x", "z")), "waits for z"),
        (tasks(a=("x", "a")), "each other"),
        (tasks(a=("x", "c"), b=("y", "a"), c=("z", "b")), "each other"),
        (tasks(**{f"t{n}": "x" for n in range(13)}), "more than 12"),
    ],
)
def test_what_is_no_plan(listed, fault):
    with pytest.raises(BadPlan, match=fault):
        tasks_in(listed)


def test_a_plan_is_found_among_chatter_and_may_number_its_tasks():
    plan = {"tasks": [{"id": 1, "goal": "Use {x} \ud800\x1b"}, {"id": 2, "goal": "y", "after": 1}]}
    first, second = tasks_in(object_with("tasks", f"Use {{this}}:\n```json\n{json.dumps(plan)}\n```")["tasks"])
    assert (first.id, first.goal, second.after) == ("1", "Use {x} ?", ["1"])
    assert object_with("tasks", '{"a":' * 100_000) == {}


def test_a_correction_gets_ids_of_its_own():
    first, second = tasks_in(tasks(**{"1": ("x", "1", "2"), "3": ("y", "1")}), {"1", "2"})
    assert (first.id, first.after, second.id, second.after) == ("4", [], "3", ["4"])


@pytest.mark.parametrize(
    ("goal", "expected"),
    [("In README.md, describe the cart", True), ("In cart.py, find the callers", False), ("Run the tests", False)],
)
def test_which_goals_are_for_a_change(goal, expected):
    assert only_looks(goal) is not expected
