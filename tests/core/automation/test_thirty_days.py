"""A month on an injected clock. A tick is half an hour here, which keeps it quick and changes no beat."""

import gc
import json
from collections import Counter

from kognisant_lsp.core.automation.event_queue import MOST_LOGGED
from kognisant_lsp.core.automation.reasoning import MOST_EPISODES
from tests.support.model_server import calls, says
from tests.support.stored import newest_entries

TICK_SECONDS, TICKS_A_DAY, DAYS = 1800, 48, 30
PIPELINES = """
// @every("24h")
pipeline daily {
  cx_remember("a note that nobody recalls", ["notes"], 0.1)
  for n in range(40) { sov_emit("noted", {"n": n}) }
}

// @every("1h")
pipeline bad { return 1 / 0 }
"""
SLOW = '// @every("24h")\npipeline slow { print("taking long") }\n'


async def test_thirty_days_stay_bounded_keep_the_beats_and_make_every_decision(agent, cycle):
    await cycle.start(PIPELINES, check_command="true")
    journal, engine = agent.runtime.services.stores.journal, cycle.engine
    for _ in range(6):
        agent.model.will(calls("run_command", command="true"), says("It passes."))
        await agent.turn("Run the tests.")

    beats, objects, telemetry = {name: set() for name in ("maintenance", "telemetry", "reasoning")}, [], None
    for tick in range(1, DAYS * TICKS_A_DAY + 1):
        day, of_day = divmod(tick, TICKS_A_DAY)
        if (day, of_day) == (3, 1):
            for number in range(MOST_EPISODES + 1):
                journal.add(f"a burst, {number}", [], 0.1)
        if of_day < 20:  # The user works ten hours a day.
            engine.file_saved(agent.root / f"file{tick}.py")
        if (day, of_day) == (20, 1):
            cycle.write(SLOW, "slow.sov")
            agent.emit = slowing_down(agent)
        before = engine.metrics()
        await cycle.tick(seconds=TICK_SECONDS)
        after = engine.metrics()
        if after["entries_pruned"] > before["entries_pruned"]:
            beats["maintenance"].add(tick % 10)
        if after["decisions_made"] > before["decisions_made"]:
            beats["reasoning"].add(tick % 5)
        if not tick % 15 and (newest := newest_entries(journal, 1, "telemetry")) and newest[0].id != telemetry:
            telemetry = newest[0].id
            beats["telemetry"].add(json.loads(newest[0].content)["tick_count"] % 30)
        if not of_day and day in (10, 19):
            gc.collect()
            objects.append(len(gc.get_objects()))

    assert beats == {"maintenance": {0}, "telemetry": {0}, "reasoning": {0}}
    kinds = Counter(each.kind for each in engine.decisions())
    assert kinds == dict.fromkeys(("quarantine", "scan", "consolidate", "adjust", "spawn"), 1)
    assert [each.pipeline for each in cycle.pending] == ["keep_green"]
    assert {each.pipeline_name: each.interval_seconds for each in engine.reflexes()}["slow"] == 48 * 3600
    assert cycle.metric("entries_consolidated") > 100 and cycle.metric("entries_pruned") > MOST_EPISODES
    assert len(newest_entries(journal, 5000)) < 60 and (agent.root / ".kognisant/journal.db").stat().st_size < 500_000
    assert cycle.metric("events_emitted") > 5 * MOST_LOGGED == 5 * len(engine.events())
    assert cycle.metric("errors") == 3, "only the three failures: no event was dropped from a full queue"
    assert objects[1] - objects[0] < 300, "nine days have 432 ticks and 540 events"


def slowing_down(agent):
    """The slow pipeline's first print takes longer than its interval."""

    def emit(event):
        if event.type == "notice" and "taking long" in event.text and not agent.notices("taking long"):
            agent.clock.advance(hours=25)
        agent.events.append(event)

    return emit
