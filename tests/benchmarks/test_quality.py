import asyncio
import sys

import httpx
import pytest

from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.judge import faults_of, is_solved
from benchmarks.quality.processes import ROOT, run_limited
from benchmarks.quality.proxy import Proxy
from benchmarks.quality.report import mcnemar, report
from benchmarks.quality.results import append_run, read_runs, remaining, require_same_terms
from benchmarks.quality.runner import connect
from benchmarks.quality.task import Task, load_tasks, write_files
from tests.support.model_server import event, says, streams

CHAT = "/v1/chat/completions"
TOY = Task(
    format=1,
    name="toy",
    kind="bug",
    title="Toy",
    request="N should be 2",
    hand_over=["toy.py"],
    files={"toy.py": "N = 1\n", "tests/test_toy.py": "import toy\ndef test(): assert toy.N > 1\n"},
    hidden={"tests/test_hidden.py": "import toy\ndef test(): assert toy.N == 2\n"},
    solution=[{"path": "toy.py", "old": "1", "new": "2"}],
)


def a_run(task, agent, solved=True, seconds=10):
    return {
        "task": task,
        "agent": agent,
        "solved": solved,
        "seconds": seconds,
        "task_digest": TOY.digest(),
        "kind": "bug",
        "title": "Toy",
        "version": "1",
        "commit": "abc",
        "machine": "a machine",
        "timed_out": False,
        "requests": 1,
        "reasoning_characters": 0,
        "refused_hosts": [],
        "terms": {"model": "m", "limit_seconds": 150},
    }


def test_the_tasks_load():
    assert len(load_tasks(ROOT / "benchmarks/quality/tasks", [])) >= 20


def test_a_bad_task_is_named(tmp_path):
    (tmp_path / "bad.toml").write_text('format = 1\n[files]\n"../x.py" = ""')
    with pytest.raises(BenchmarkError, match=r"(?s)bad\.toml.*outside the project"):
        load_tasks(tmp_path, [])


@pytest.mark.parametrize("source, solved", [("N = 2", True), ("N = 3", False)])
def test_only_the_tasks_own_tests_judge(project, tmp_path, source, solved):
    meddling = {"tests/test_toy.py": "broken(", "conftest.py": "import toy\ntoy.N = 2"}
    write_files(project, {"toy.py": source, **meddling})
    assert is_solved(TOY, project, tmp_path / "log") is solved


def test_hidden_tests_must_fail_at_first():
    lax = TOY.model_copy(update={"hidden": {"tests/test_hidden.py": "def test(): pass"}})
    assert faults_of(lax) == ["the hidden tests pass before any change"]


def test_the_limit_ends_a_run(tmp_path):
    ending = run_limited([sys.executable, "-c", "import time; time.sleep(99)"], tmp_path, {}, 0.1, tmp_path / "log")
    assert (ending.seconds, ending.status) == (0.1, None)


def test_resuming_keeps_the_order_and_refuses_a_mixture(tmp_path):
    tasks = [TOY.model_copy(update={"name": name}) for name in "ab"]
    append_run(tmp_path / "results", a_run("a", "us"))
    runs = read_runs(tmp_path / "results")
    order = [(task.name, agent) for task, agent in remaining(tasks, ["us", "aider"], runs)]
    assert order == [("a", "aider"), ("b", "aider"), ("b", "us")]
    with pytest.raises(BenchmarkError, match="has changed"):
        remaining([tasks[0].model_copy(update={"request": "other"})], ["us"], runs)
    with pytest.raises(BenchmarkError, match="results so far"):
        require_same_terms({"model": "m", "limit_seconds": 60}, runs)


def test_mcnemar():
    assert [mcnemar(*split) for split in [(0, 0), (3, 3), (6, 0), (1, 5)]] == [1, 1, 2 / 64, 14 / 64]


def test_the_report_counts_only_pairs():
    runs = [a_run(str(number), "us", number < 6, 30) for number in range(10)]
    runs += [a_run(str(number), "aider", number < 5, 50) for number in range(10)]
    text = report([*runs, a_run("alone", "us") | {"reasoning_characters": 9}])
    assert "| Solved | 6 of 10 | 5 of 10 |" in text
    assert "| +10 points | +0 to +30 | met |" in text
    assert "| 0.60 | 0.60 to 0.60 | not met |" in text
    assert "**The model reasoned in** alone (us)." in text


def chat(*texts):
    return {"messages": [{"role": "user", "content": text} for text in texts]}


@pytest.fixture
async def proxied(model):
    async with (
        connect(model.url, "key") as server,
        Proxy(server).listening() as proxy,
        httpx.AsyncClient(base_url=proxy.address, trust_env=False, timeout=60) as client,
    ):
        yield proxy, client


async def test_the_proxy_sets_the_terms_and_records(model, proxied):
    proxy, client = proxied
    model.pages["/props"] = {"total_slots": 1}
    model.will(says("a", "b"), streams({"reasoning_content": "hm"}, {"content": "<think>so</think>c"}))
    assert (await client.get("/props")).json() == {"total_slots": 1}
    for request in (chat("x" * 300), chat("x" * 300, "more"), chat("y")):
        await client.post(CHAT, json=request | {"chat_template_kwargs": {"enable_thinking": True}})
    assert [request["cache_prompt"] for request in model.requests] == [False, True, False]
    assert all(request["chat_template_kwargs"] == {"enable_thinking": False} for request in model.requests)
    assert {headers["Authorization"] for _, headers in model.visits} == {"Bearer key"}
    first, second, _ = (exchange.summary() for exchange in proxy.exchanges)
    assert (first["reply"], first["reasoning"], second["reasoning"]) == ("ab", "", "hmso")


async def test_the_proxy_streams_and_passes_on_a_disconnect(model, proxied):
    proxy, client = proxied
    model.will([event({"content": "a"}), model.hold])
    async with client.stream("POST", CHAT, json=chat("x")) as response:
        pieces = response.aiter_bytes()
        assert b'"a"' in await anext(pieces)
        await pieces.aclose()
    assert await asyncio.to_thread(model.client_left.wait, 30)
    assert not proxy.exchanges[0].finished


async def test_the_proxy_refuses_to_be_a_way_out(model, proxied):
    proxy, _ = proxied
    async with httpx.AsyncClient(proxy=proxy.address, trust_env=False) as client:
        assert (await client.get(f"{model.url}/models")).status_code == 403
    assert (proxy.refused, model.visits) == ([f"{model.url}/models"], [])
