import itertools
import json
from pathlib import Path

from kognisant_lsp.core.base.messages import (
    CallDelta,
    ChatRequest,
    ImagePart,
    Message,
    ReasoningDelta,
    TextDelta,
    ToolCall,
    ToolSchema,
)
from kognisant_lsp.core.models.decoding.events import Finish
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder

RECORDINGS = Path(__file__).parents[3] / "fixtures" / "recordings"
READ_FILE = ToolSchema(
    "read_file",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}, "required": ["path"]},
)
HI = Message("user", "hi")
AFTER_A_CALL = (
    HI,
    Message("assistant", "", (ToolCall("call_0", "read_file", {"path": "a.py"}),)),
    Message("tool", "x = 1", call_id="call_0"),
)
IMAGE = ImagePart("image/png", "iVBORw0KGgo=")
WITH_IMAGES = (
    Message("user", ["look", IMAGE]),
    Message("assistant", "", (ToolCall("call_0", "chart", {}), ToolCall("call.1", "note", {}))),
    Message("tool", ["a chart", IMAGE], call_id="call_0"),
    Message("tool", "plain", call_id="call.1"),
)


def recorded(name):
    return (RECORDINGS / f"{name}.body").read_bytes()


def recorded_json(name):
    return json.loads(recorded(name))


def be_ollama(server, show="show_tools_thinking"):
    server.chat_path = "/api/chat"
    server.otherwise = [recorded("ollama_native/text")]
    server.pages |= {f"/api/{page}": recorded_json(f"ollama_native/{page}") for page in ("version", "tags", "ps")}
    server.pages["/api/show"] = recorded_json(f"ollama_native/{show}")


async def ask(model, *messages, deltas=None, attempts=3, **options):
    request = ChatRequest(messages or [HI], **{"max_tokens": 1024, "silence_seconds": 30, **options})
    return await model.complete(request, ([] if deltas is None else deltas).append, attempts=attempts)


def build(events, cut_off=False, tools=()):
    """The reply and the deltas that `events` give. A string stands for answer text."""
    deltas = []
    builder = ReplyBuilder(deltas.append, tools=tools)
    for event in [*events, Finish(cut_off)]:
        builder.add(TextDelta(event) if isinstance(event, str) else event)
    return builder.build(), deltas


def calls_of(reply):
    return [(call.name, call.fault or call.arguments) for call in reply.message.calls]


def coalesced(deltas):
    """Neighbours of one kind joined, as (kind, text)."""
    runs = []
    for delta in deltas:
        kind = type(delta).__name__
        if runs and runs[-1][0] == kind and isinstance(delta, TextDelta | ReasoningDelta | CallDelta):
            runs[-1] = (kind, runs[-1][1] + delta.text)
        else:
            runs.append((kind, getattr(delta, "text", "")))
    return runs


def cut(whole, positions):
    edges = [0, *sorted(position % (len(whole) + 1) for position in positions), len(whole)]
    return [whole[start:end] for start, end in itertools.pairwise(edges)]
