import json

import pytest

from kognisant_lsp.core.memory.specs import open_items
from kognisant_lsp.core.text.lines import split_lines
from tests.core.strategies.swarm.helpers import BOTTOM, FILES, TOP, WORK, start, states
from tests.support.agent import edits, eventually
from tests.support.model_server import says
from tests.support.swarm import requests_of, swarm

FOLDER = ".kognisant/specs/ends"
TASKS = f"{FOLDER}/tasks.md"
LATER = "Change both again"
CHECKLIST = f"## Phase 1\n- [ ] {TOP}\n- [x] Old\n- [ ] {BOTTOM}\n\n## Phase 2\n- [ ] {LATER}\n"
SPEC_WORK = {**WORK, LATER: edits("a.txt", "top\nrow 2", "both")}
PHASES = says(json.dumps({"phases": [{"title": "Phase 7: Ends", "tasks": [TOP, "Two\nlines"]}, {"tasks": [LATER]}]}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("* [ ] a\n+ [X] b\n1. [ ] c\n-[] d\n- [ ]* e\n- [x](link)\n- [ ]\n", [["a", "c", "d", "e"]]),
        ("- [ ] a\n  - [ ] b\n\n\tnote\n- [ ] c", [["a\n  - [ ] b\n\tnote", "c"]]),
        ("- [x] a\n  - [ ] b\n- group\n    - [ ] c\n", [["b", "c"]]),
        (
            "## Phase 1\n- [ ] a\n### More\n- [ ] b\n### PHASE 2\n- [ ] c\n##Phase 3\n- [ ] d",
            [["a", "b"], ["c"], ["d"]],
        ),
        ("```\n## Phase 9\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] strip `<!--`\n- [ ] b", [["strip `<!--`", "b"]]),
    ],
)
def test_the_open_tasks_of_a_checklist(text, expected):
    phases = {}
    for item in open_items(split_lines(text)):
        phases.setdefault(item.phase, []).append(item.goal)
    assert list(phases.values()) == expected


@pytest.mark.parametrize(
    "saved",
    [CHECKLIST, "\ufeff" + CHECKLIST.replace("\n", "\r\n").replace("- [", "* [").replace("[x]", "[X]").rstrip()],
)
async def test_phases_run_in_order_and_are_ticked_in_the_same_proposal(agent, saved):
    await start(agent, slots=4, files={**FILES, TASKS: saved, f"{FOLDER}/Design.md": "Mind the OTTER."})
    assert (await agent.turn("/spec list")).text == "- `ends`: 1/4 done, next Phase 1."
    agent.model.otherwise = swarm(None, SPEC_WORK)
    result = await agent.turn("/spec ENDS Run")
    rows = [(each.id, each.state) for each in agent.seen("worker")]
    assert rows.index(("3", "running")) > max(rows.index(("1", "done")), rows.index(("2", "done")))
    assert "OTTER" in str(requests_of(agent.model, TOP)[0]) and agent.read(TASKS) == saved
    await agent.accept(result)
    assert agent.read(TASKS) == saved.replace("[ ]", "[x]") and "both\n" in agent.read("a.txt")
    assert "Nothing is left" in (await agent.turn("/spec ends run")).text


async def test_nested_items_are_ticked_with_their_task(agent):
    nested = f"- [ ] {TOP}\n  - [ ] and [ ] this\n  - [X] that\n"
    await start(agent, files={**FILES, TASKS: nested})
    agent.model.will(WORK[TOP], says("Finished."))
    await agent.accept(await agent.turn("/spec ends run"))
    assert agent.read(TASKS) == f"- [x] {TOP}\n  - [x] and [ ] this\n  - [X] that\n"


async def test_a_list_that_is_indented_as_a_whole_is_not_nested(agent):
    await start(agent, files={**FILES, TASKS: f"\n  - [ ] {TOP}\n  - [ ] {BOTTOM}\n"})
    agent.model.otherwise = swarm(None, WORK)
    await agent.accept(await agent.turn("/spec ends run"))
    assert len(states(agent)) == 2 and "[ ]" not in agent.read(TASKS)


@pytest.mark.parametrize(("reply", "later"), [(says(), "skipped"), (says("All done, honestly."), "done")])
async def test_a_task_that_failed_or_changed_nothing_is_not_ticked(agent, reply, later):
    await start(agent, files={**FILES, TASKS: CHECKLIST})
    agent.model.otherwise = swarm(None, {**SPEC_WORK, BOTTOM: reply})
    await agent.accept(await agent.turn("/spec ends run"))
    assert f"[x] {TOP}" in agent.read(TASKS) and f"[ ] {BOTTOM}" in agent.read(TASKS) and states(agent)["3"] == later


async def test_a_stopped_run_goes_on_and_ticks_a_checklist_that_has_changed(agent):
    await start(agent, files={**FILES, TASKS: CHECKLIST})
    agent.model.otherwise = swarm(None, {**WORK, LATER: [agent.model.hold]})
    running = agent.begin("/spec ends run")
    await eventually(lambda: requests_of(agent.model, LATER))
    await agent.turn("/stop")
    await running
    agent.write({TASKS: "# Mine\n\n" + CHECKLIST})
    agent.model.otherwise = swarm(None, {LATER: SPEC_WORK[LATER]})
    await agent.accept(await agent.turn("/retry"))
    assert agent.read(TASKS) == "# Mine\n\n" + CHECKLIST.replace("[ ]", "[x]")


async def test_a_spec_is_drafted_as_a_proposal_and_retry_writes_only_what_is_missing(agent):
    await start(agent, autonomy="full")
    agent.model.will(says("```markdown\n- It is tidy.\n```"), says("- Edit a.txt."), says("Hm."), PHASES)
    assert "no usable tasks.md" in (await agent.turn("/spec ends tidy both ends", expect="failed")).error
    result = await agent.turn("/retry")
    assert "It is tidy" in agent.sent() and not (agent.root / FOLDER).exists()
    assert "0/3 done" in (await agent.turn("/spec")).text
    await agent.accept(result)
    assert agent.read(f"{FOLDER}/requirements.md") == "# ends: requirements\n\n- It is tidy.\n"
    assert agent.read(TASKS).endswith(
        f"## Phase 1: Ends\n\n- [ ] {TOP}\n- [ ] Two lines\n\n## Phase 2\n\n- [ ] {LATER}\n"
    )


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("/spec ../up do it", "name has"),
        ("/spec absent run", "no spec absent"),
        ("/spec ends again", "exists"),
        ("/spec old style run", "not UTF-8"),
        ("/spec huge run", "more than 200"),
        ("/agent", "Say what"),
    ],
)
async def test_what_cannot_be_done_is_said_without_a_model(agent, message, said):
    others = {
        ".kognisant/specs/old style/tasks.md": b"- [ ] caf\xe9\n",
        ".kognisant/specs/huge/tasks.md": "- [ ] x\n" * 201,
    }
    await start(agent, files={TASKS: CHECKLIST, f"{FOLDER}/design.md": "d", f"{FOLDER}/requirements.md": "r", **others})
    assert said in (await agent.turn(message, expect="failed")).error and not agent.model.requests
    assert len((await agent.turn("/spec list")).text.splitlines()) == 3
