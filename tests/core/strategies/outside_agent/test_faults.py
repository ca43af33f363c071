"""An agent that goes wrong costs one failed turn with one sentence."""

import psutil
import pytest

from kognisant_lsp.core.strategies.outside_agent import display, process
from tests.core.strategies.outside_agent.conftest import FILES
from tests.support.agent import eventually

EDIT = "shell('sed -i s/1/10/ a.py'); "
CHUNK = "update('agent_thought_chunk', content={'type': 'text', 'text': ''})"


def its_processes(agent):
    marker = str(agent.outside.state)
    return [each for each in psutil.process_iter(["cmdline"]) if marker in " ".join(each.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("for_prompt", "for_methods", "sentence"),
    [
        ("", {"initialize": "result['protocolVersion'] = 2"}, "speaks version 2 of ACP"),
        ("", {"initialize": "print('Usage: helper'); sys.exit(2)"}, "ended before it had finished (exit code 2)"),
        ("", {"session_new": "error = {'code': -32000, 'message': 'No'}"}, "wants a sign-in"),
        ("", {"session_new": "del result['sessionId']"}, "not ACP, sessionId: field required"),
        (EDIT + "error = {'code': -32603, 'message': 'Over\\nquota'}", {}, "failed: Over quota."),
        (EDIT + "error = 'no object'", {}, "failed: an error."),
        (EDIT + "os._exit(3)", {}, "ended before it had finished (exit code 3)"),
        (EDIT + "result['stopReason'] = 'max_tokens'", {}, "reached its token limit"),
        (EDIT + "print('x' * 33_000_000); time.sleep(99)", {}, "a message of over 32 MB"),
        (f"{EDIT}\nwhile True: {CHUNK}", {}, "over 2,000 messages"),
        (f"{EDIT}\nwhile True: print('noise')", {}, "over 2,000 messages"),
        (f"{EDIT}\nwhile True: say('word ' * 100_000)", {}, "over 4,000,000 characters"),
        (f"{EDIT}\nwhile True: update('plan', entries=[])", {}, "over 100 calls and plans"),
        ("", {}, "gave an empty reply"),
    ],
)
async def test_a_fault_costs_one_turn(set_up, monkeypatch, for_prompt, for_methods, sentence):
    monkeypatch.setattr(process, "MOST_LINES", 2000)
    monkeypatch.setattr(display, "MOST_CALLS", 100)
    agent = await set_up()
    agent.outside.will(for_prompt, **for_methods)
    result = await agent.turn(expect="failed")
    assert result.error.startswith("Helper ") and sentence in result.error and "\n" not in result.error
    assert not its_processes(agent) and not agent.runtime.review.pending and agent.read("a.py") == FILES["a.py"]
    agent.outside.will("say(shell('head -1 a.py'))")
    assert (await agent.turn("Once more")).text == "one = 1"


async def test_an_agent_that_hangs_is_stopped(set_up):
    agent = await set_up(own={"start_seconds": 0.3})
    agent.outside.will(initialize="time.sleep(99)")
    assert "did not start within 0.3 s" in (await agent.turn(expect="failed")).error
    await agent.start(agents={"Helper": agent.outside.settings(silence_seconds=0.3)}, model="Helper")
    agent.outside.will("time.sleep(99)")
    assert "sent nothing for 0.3 s" in (await agent.turn(expect="failed")).error and not its_processes(agent)


async def test_what_it_printed_as_it_died_is_in_the_log(set_up):
    agent = await set_up()
    agent.outside.will("sys.exit('out of cheese')")
    await agent.turn(expect="failed")
    assert "out of cheese" in (await agent.turn("/log")).text


async def test_nothing_outlives_a_cancel_and_retry_goes_on_with_its_edits(set_up, method):
    agent = await set_up(method)
    daemon = "subprocess.Popen(['sh', '-c', 'sleep 99; :', str(STATE)], start_new_session=True); "
    running = "update('tool_call', toolCallId='1', title='sleep'); "
    agent.outside.will(EDIT + daemon + running + "wait_for('go')", "say(shell('head -1 a.py'))")
    turn = agent.begin("Change it", turn_id="one")
    await eventually(lambda: agent.outside.is_waiting and agent.seen("tool"))
    agent.runtime.cancel("one")
    assert (await turn).status == "cancelled" and agent.seen("tool")[-1].state == "failed"
    assert not its_processes(agent) and not agent.runtime.review.pending and agent.read("a.py") == FILES["a.py"]
    result = await agent.turn("/retry")
    assert result.text == "one = 10" and result.proposal and "already begun" in agent.outside.prompts[1]


async def test_after_a_cancel_it_is_told_that_its_edits_are_gone(set_up):
    agent = await set_up()
    agent.outside.will(EDIT + "(STATE / 'waiting').touch(); receive()")
    turn = agent.begin(turn_id="one")
    await eventually(lambda: agent.outside.is_waiting)
    agent.runtime.cancel("one")
    await turn
    await agent.turn("Something else")
    assert agent.outside.params("session/cancel") and "none of its edits" in agent.outside.prompts[1]
    assert (await agent.turn("/keep")).proposal.incomplete


async def test_a_missing_program_is_named_with_the_way_to_get_it(agent):
    agent.environ["PATH"] = str(agent.root)
    await agent.start(model="claude-code")
    error = (await agent.turn(expect="failed")).error
    assert "npm install -g @agentclientprotocol/claude-agent-acp" in error and not agent.approvals
