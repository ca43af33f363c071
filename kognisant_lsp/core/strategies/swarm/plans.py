"""Reading a planner's or a reviewer's answer, and what makes it a plan."""

import contextlib
import graphlib
import json
import re
from collections.abc import Collection
from itertools import count, islice
from typing import Any

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.wording import encodable, one_line, printable
from kognisant_lsp.core.models.decoding.loose_json import mapping, string
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.text.lines import clipped

MOST_TASKS = 12
_MOST_ID_CHARACTERS = 40
_MOST_OBJECTS_TRIED = 50


class BadPlan(KognisantError):
    """A model's answer is not a usable plan. Its message is a clause that says what is wrong."""


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def list_schema(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item, "maxItems": MOST_TASKS}


TEXT_SCHEMA = {"type": "string"}
_TASKS_SCHEMA = list_schema(object_schema(id=TEXT_SCHEMA, goal=TEXT_SCHEMA, after=list_schema(TEXT_SCHEMA)))
PLAN_SCHEMA = object_schema(tasks=_TASKS_SCHEMA)
VERDICT_SCHEMA = object_schema(done={"type": "boolean"}, tasks=_TASKS_SCHEMA)


def object_with(key: str, answer: str) -> dict[str, Any]:
    """The first JSON object that has `key`, whatever fences and chatter surround it. Empty if there is none."""
    for brace in islice(re.finditer(r"\{", answer), _MOST_OBJECTS_TRIED):
        with contextlib.suppress(ValueError, RecursionError):
            found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(answer, brace.start())[0]
            if key in found:
                return found
    return {}


def tasks_in(listed: object, earlier_ids: Collection[str] = ()) -> list[Task]:
    """The tasks that a plan lists.

    Raises `BadPlan`. A task may wait for one of `earlier_ids`, which has ended, and gets an id that is not one.
    """
    if not isinstance(listed, list) or not listed:
        raise BadPlan("it lists no tasks")
    if len(listed) > MOST_TASKS:
        raise BadPlan(f"it has more than {MOST_TASKS} tasks")
    tasks = {task.id: task for task in map(_task, map(mapping, listed))}
    if len(tasks) < len(listed):
        raise BadPlan("two tasks share an id")
    for task in tasks.values():
        # A reviewer that numbers from 1 again, and waits for 1, means the earlier one.
        task.after = [each for each in task.after if each not in earlier_ids or (each in tasks and each != task.id)]
        if unknown := [each for each in task.after if each not in tasks]:
            raise BadPlan(f"task {task.id} waits for {unknown[0]}, which is no task")
    try:
        graphlib.TopologicalSorter({task.id: task.after for task in tasks.values()}).prepare()
    except graphlib.CycleError:
        raise BadPlan("its tasks wait for each other") from None
    free = (name for name in map(str, count(1)) if name not in earlier_ids and name not in tasks)
    ids = {each: next(free) if each in earlier_ids else each for each in tasks}
    return [Task(id=ids[task.id], goal=task.goal, after=[ids[each] for each in task.after]) for task in tasks.values()]


def _task(fields: dict[str, Any]) -> Task:
    goal, after = printable(string(fields.get("goal"))).strip(), fields.get("after") or []
    if not goal:
        raise BadPlan("a task has no goal")
    waits_for = map(_id, after if isinstance(after, list) else [after])
    return Task(id=_id(fields.get("id")), goal=encodable(goal), after=[*dict.fromkeys(waits_for)])


def _id(value: object) -> str:
    if not isinstance(value, str | int) or not (name := one_line(str(value))):
        raise BadPlan("a task has no id")
    return clipped(encodable(name), _MOST_ID_CHARACTERS)
