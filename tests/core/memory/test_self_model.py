import json
from datetime import datetime

import pytest

from kognisant_lsp.core.memory.advice import advisories, health_report
from kognisant_lsp.core.memory.self_model import SelfModel, SelfModelStore, TurnOutcome, Verdict, reflect
from kognisant_lsp.core.storage.files import StorageError


@pytest.fixture
def store(home, clock, notices):
    return SelfModelStore(home, clock, notices.append)


@pytest.fixture
def file(home):
    return home / "self_model.json"


def turns(store, *results, name="m", **details):
    return [store.record(TurnOutcome(name, Verdict(result), **details))[1] for result in results][-1]


@pytest.mark.parametrize(
    ("result", "retried", "valence", "frustration", "reliability"),
    [
        ("success", False, 5, 1, 2 / 3),
        ("success", True, 3, 1, 2 / 3),
        ("failure", False, -10, 3, 1 / 3),
        ("server_fault", True, -10, 3, 1 / 3),
        ("timeout", False, -15, 3, 1 / 3),
        ("cancelled", False, 0, 2, 1 / 2),
    ],
)
def test_what_a_turn_changes(clock, result, retried, valence, frustration, reliability):
    before = SelfModel(frustration=2)
    after = reflect(before, TurnOutcome("m", Verdict(result), retried), clock.now())
    assert (after.valence, after.frustration, after.reliability("m")) == (valence, frustration, reliability)
    assert after.total_executions == 1 and before == SelfModel(frustration=2)


def test_valence_is_bounded(store):
    assert turns(store, *["timeout"] * 8).valence == -100


def test_decay_counts_each_day_once(store, clock):
    turns(store, "failure")
    clock.advance(days=2)
    store.record_review("m", 1, 0)
    assert (store.load().valence, store.load().frustration) == pytest.approx((-8.1, 0.25))
    before, after = store.record(TurnOutcome("m", Verdict.SUCCESS))
    assert (before.valence, after.valence, store.load().valence) == pytest.approx((-8.1, -3.1, -3.1))


def test_valence_is_whole_on_disk_and_still_decays_in_small_steps(store, clock, file):
    turns(store, "failure")
    for _ in range(24):
        clock.advance(hours=1)
        turns(store, "cancelled")
    assert repr(json.loads(file.read_text())["valence"]) == "-9"


def test_a_breaker_opens_doubles_up_to_ten_minutes_and_closes(store, clock):
    assert not turns(store, "timeout", "server_fault", "cancelled").is_open("m", clock.now())
    for seconds in (60, 120, 240, 480, 600, 600):
        turns(store, "timeout")
        clock.advance(seconds=seconds - 1)
        assert store.load().is_open("m", clock.now()) and not store.load().is_open("other", clock.now())
        clock.advance(seconds=1)
        assert not store.load().is_open("m", clock.now())
    assert not turns(store, "success", "timeout", "timeout").is_open("m", clock.now())
    model = turns(store, "timeout")
    assert (model.circuit_breakers["m"].open_until - clock.now()).total_seconds() == 60


def test_a_turn_that_the_server_answered_breaks_the_row(store, clock):
    assert not turns(store, "timeout", "timeout", "failure", "timeout").is_open("m", clock.now())


def test_a_fault_while_open_is_not_the_trial(store, clock):
    turns(store, *["timeout"] * 5)
    clock.advance(seconds=60)
    assert not store.load().is_open("m", clock.now())


def test_capabilities_add_up(store):
    turns(store, "success", capabilities={"tool_protocol": "text"})
    turns(store, "cancelled", capabilities={"window": 4096})
    assert store.load().capabilities("m") == {"tool_protocol": "text", "window": 4096}


def test_unknown_keys_are_kept_at_every_level(store, file, notices):
    sections = ("model_reliability", "tool_reliability", "circuit_breakers")
    file.write_text(json.dumps({"theirs": [1], **{name: {"m": {"theirs": None}} for name in sections}}))
    turns(store, "success", tool_uses=[("m", True)])
    saved = json.loads(file.read_text())
    assert saved["theirs"] == [1] and all(saved[name]["m"]["theirs"] is None for name in sections) and not notices
    assert saved["version"] == 1 and saved["last_execution_at"] == "2026-03-02T14:30:22+01:00"


@pytest.mark.parametrize(
    "spell",
    [
        datetime.isoformat,
        datetime.timestamp,
        lambda time: time.timestamp() * 1000,
        lambda time: time.astimezone().replace(tzinfo=None).isoformat(),
    ],
)
def test_times_and_nulls_as_another_program_may_write_them(store, file, clock, notices, spell):
    theirs = {"valence": 50, "last_execution_at": spell(clock.now()), "frustration": None, "circuit_breakers": None}
    file.write_text("\ufeff" + json.dumps(theirs | {"model_reliability": {"m": None}}), encoding="utf-8")
    clock.advance(days=1)
    assert turns(store, "success").valence == pytest.approx(50) and not notices


@pytest.mark.parametrize("bad", ['"valence": "high"', '"valence": NaN', '"tool_reliability": {"a": 5}', '"vale'])
def test_a_bad_value_costs_only_itself(store, file, home, notices, bad):
    content = f'{{"total_executions": 7, {bad}}}'
    file.write_text(content)
    assert store.load().total_executions == store.load().total_executions == 7
    assert len(set(notices)) == 1 and "self_model.json" in notices[0]
    assert turns(store, "success").total_executions == 8
    assert (home / "self_model.json.damaged-1").read_text() == content


def test_a_newer_file_is_read_and_not_written(store, file):
    file.write_text('{"version": 2, "valence": 9}')
    with pytest.raises(StorageError, match="newer"):
        turns(store, "success")
    assert store.load().valence == 9


def test_advisories(store, clock):
    turns(store, "success", name="better")
    assert advisories(turns(store, "failure", "failure"), "m", ["m", "better"]) == []
    clock.advance(minutes=2)
    model = turns(store, "failure", tool_uses=[("search", False)] * 5 + [("read_file", False)] * 4)
    assert advisories(model, "m", ["m", "better"]) == [
        "⚠️ 3 consecutive failures. Consider /model to switch.",
        "⚠️ The search tool has low reliability: 0.14 after 5 uses.",
        "⚠️ better may do better (reliability 0.67). Switch with /model better.",
    ]
    alone = advisories(turns(store, "failure", "failure"), "m", ["m"])
    assert alone[1] == "⚠️ m has low reliability: 0.14 after 5 uses." and len(alone) == 3


def test_the_health_report(store):
    turns(store, *["success"] * 4, name="qwen3:8b", seconds=12)
    turns(store, "success", name="qwen3:8b", seconds=14)
    turns(store, "timeout", seconds=300)
    store.record_review("qwen3:8b", 3, 1)
    assert health_report(store.load()).splitlines() == [
        "📊 Health Report",
        "- Total executions: 6",
        "- Success rate: 83%",
        "- Mean response time: 12.4s",
        "- qwen3:8b: 5s/0f (rel: 0.86, avg: 12.4s), 75% of hunks accepted",
        "- m: 0s/1f (rel: 0.33, avg: 0.0s)",
        "- Valence trend: Neutral (+10)",
    ]


@pytest.mark.parametrize(
    ("valence", "trend"),
    [(50, "Excellent"), (49, "Good"), (0, "Neutral"), (-1, "Declining"), (-50, "Poor"), (-51, "Critical")],
)
def test_trends(valence, trend):
    assert trend in health_report(SelfModel(valence=valence))
