"""Scripting a swarm. Its requests come in no fixed order, so each is answered by what it is."""

import json

from tests.support.model_server import says

DONE = says('{"done": true, "tasks": []}')


def tasks(**goals):
    """By id: a goal, or a tuple of the goal and the ids that it waits for."""
    entries = {name: goal if isinstance(goal, tuple) else (goal,) for name, goal in goals.items()}
    return [{"id": name, "goal": goal, "after": after} for name, (goal, *after) in entries.items()]


def plans(**goals):
    return says(json.dumps({"tasks": tasks(**goals)}))


def asks_for(**goals):
    return says(json.dumps({"done": False, "tasks": tasks(**goals)}))


def role_of(request):
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
    return {("tasks",): "planner", ("done", "tasks"): "reviewer"}.get(tuple(schema.get("required", ())), "worker")


def last_user_message(request):
    return [message for message in request["messages"] if message["role"] == "user"][-1]["content"]


def requests_of(server, who):
    """Those of the planner, of the reviewer, or of the worker with this goal."""
    return [
        each for each in server.requests if role_of(each) == who or last_user_message(each).split("\n\n")[-1] == who
    ]


def swarm(plan=None, work=None, verdicts=()):
    """For `otherwise`. `work` has each goal's first reply, and a worker then says that it has finished."""
    verdicts = list(verdicts)

    def answer(request):
        if (role := role_of(request)) != "worker":
            return plan if role == "planner" else verdicts.pop(0) if verdicts else DONE
        if request["messages"][-1]["role"] == "tool":
            return says("Finished.")
        reply = work[last_user_message(request).split("\n\n")[-1]]
        return reply(request) if callable(reply) else reply

    return answer
