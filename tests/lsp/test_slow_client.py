"""A client that stops reading, as a suspended editor does."""

import contextlib
import json
import subprocess
import threading

from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.events import ReasoningEvent, StepEvent, TextEvent
from kognisant_lsp.core.base.stdio import MOST_UNREAD_BYTES
from kognisant_lsp.lsp.backlog import Backlog
from tests.support.lsp_client import PATIENCE_SECONDS, SERVER, running_server
from tests.support.model_server import event

WORKERS = st.sampled_from([None, "a", "b"])
WORDS = st.text("xyz", min_size=1, max_size=3)
EVENTS = (
    st.builds(TextEvent, delta=WORDS, worker_id=WORKERS)
    | st.builds(ReasoningEvent, delta=WORDS, steps=st.lists(WORDS, max_size=2), worker_id=WORKERS)
    | st.builds(StepEvent, worker_id=WORKERS)
)


def as_shown(events, worker):
    own = [each for each in events if each.worker_id == worker]
    letters = [(each.type, letter) for each in own for letter in getattr(each, "delta", " ")]
    return letters, [step for each in own for step in getattr(each, "steps", ())]


@given(st.lists(st.tuples(EVENTS, st.booleans())))
def test_joining_deltas_loses_and_reorders_nothing(stream):
    sent, states = [], []
    backlog = Backlog(sent.append, lambda: states[-1])
    for each, is_behind in (stream := [*stream, (StepEvent(), True)]):
        states.append(is_behind)
        backlog.add(each)
    for worker in (None, "a", "b"):
        assert as_shown(sent, worker) == as_shown([each for each, _ in stream], worker)


def test_a_long_run_of_deltas_waits_as_one_event():
    sent = []
    backlog = Backlog(sent.append, lambda: True)
    for each in [TextEvent(delta="x")] * 1000 + [StepEvent()]:
        backlog.add(each)
    assert sent == [TextEvent(delta="x" * 1000), StepEvent()]


@contextlib.contextmanager
def not_reading(client):
    resumed = threading.Event()
    client.on_message[len(client.received)] = lambda: resumed.wait(PATIENCE_SECONDS)
    try:
        yield
    finally:
        resumed.set()


def test_a_cancel_still_stops_the_model_and_the_text_arrives_later(project, model):
    pieces, has_sent = [f"{number:05} {'text ' * 500}" for number in range(1000)], threading.Event()
    model.will([*(event({"content": each}) for each in pieces), has_sent.set, model.hold])
    with running_server(project) as client:
        client.initialize([project], {"models": [{"name": "scripted", "base_url": model.url}]})
        with not_reading(client):
            turn = client.begin("kognisant/turn", {"message": "hi", "turnId": "t"})
            assert has_sent.wait(PATIENCE_SECONDS)
            client.notify("kognisant/cancel", {"turnId": "t"})
            assert model.client_left.wait(PATIENCE_SECONDS)
        assert client.response(turn)["result"]["status"] == "cancelled"
        shown = "".join(each["delta"] for each in client.params_of("kognisant/event") if each["type"] == "text")
        assert "".join(pieces).startswith(shown)


def test_past_the_limit_of_unread_answers_the_server_ends(project):
    with subprocess.Popen(SERVER, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        # It is refused, as nothing is initialized, and the refusal repeats its id.
        body = json.dumps({"id": "x" * 1_000_000, "method": "kognisant/status"}).encode()
        with contextlib.suppress(BrokenPipeError):
            for _ in range(MOST_UNREAD_BYTES // len(body) + 5):
                server.stdin.write(b"Content-Length: %d\r\n\r\n" % len(body) + body)
        assert server.wait(PATIENCE_SECONDS) == 1
