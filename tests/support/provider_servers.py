"""Anthropic's Messages API and OpenAI's Responses API, faked at the socket as strictly as their SDKs and docs allow.

A reply is scripted as steps: `Thought("…")`, a string of answer, or `Call(name, arguments)`.
"""

import hashlib
import itertools
import json
import re
from dataclasses import dataclass

from tests.support.model_server import ModelServer
from tests.support.sdk_types import mismatch

_numbers = itertools.count(1)
_PLAIN = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass
class Thought:
    text: str


@dataclass
class Call:
    name: str
    arguments: dict


def named_event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _digest(*values):
    text = json.dumps(values, sort_keys=True).replace('"cache_control": {"type": "ephemeral"}, ', "")
    return hashlib.sha256(text.encode()).hexdigest()


def _signature(request, place, thinking):
    """A thinking block is signed together with all that came before its message."""
    return _digest(request.get("system"), request.get("tools"), request["messages"][:place], thinking)


def claude_says(*steps, stop=None):
    def reply(request):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "content": []}
        events = [
            named_event("message_start", message=message | {"usage": usage | {"output_tokens": 1}}),
            named_event("ping"),
        ]
        for index, step in enumerate(steps):
            if isinstance(step, Thought):
                block = {"type": "thinking", "thinking": "", "signature": ""}
                deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(step.text)]
                signature = _signature(request, len(request["messages"]), step.text)
                deltas.append({"type": "signature_delta", "signature": signature})
            elif isinstance(step, Call):
                block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": step.name, "input": {}}
                deltas = [
                    {"type": "input_json_delta", "partial_json": half} for half in _halves(json.dumps(step.arguments))
                ]
            else:
                block, deltas = (
                    {"type": "text", "text": ""},
                    [{"type": "text_delta", "text": half} for half in _halves(step)],
                )
            events.append(named_event("content_block_start", index=index, content_block=block))
            events += [named_event("content_block_delta", index=index, delta=delta) for delta in deltas]
            events.append(named_event("content_block_stop", index=index))
        reason = stop or ("tool_use" if any(isinstance(step, Call) for step in steps) else "end_turn")
        ending = named_event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 50})
        return [*events, ending, named_event("message_stop")]

    return reply


class AnthropicServer(ModelServer):
    def __init__(self, name="claude-sonnet-5-6"):
        super().__init__(name)
        self.chat_path, self.otherwise = "/v1/messages", claude_says("Done.")
        self.has_betas = True
        types = {"adaptive": {"supported": True}, "enabled": {"supported": False}}
        self.capabilities = {"thinking": {"supported": True, "types": types}, "image_input": {"supported": True}}
        self.described = {
            "id": name,
            "max_input_tokens": 1_000_000,
            "max_tokens": 64_000,
            "capabilities": self.capabilities,
        }
        self.pages = {f"/v1/models/{name}": self.described}

    def fault_in(self, request):
        from anthropic.types import message_create_params
        from anthropic.types.beta import message_create_params as beta_params

        headers = self.visits[-1][1]
        is_beta = headers["anthropic-beta"] == "thinking-binding-controls-2026-08-01"
        if headers["anthropic-version"] != "2026-10-21" or not headers["x-api-key"]:
            return "anthropic-version and x-api-key: header is required"
        if is_beta and not self.has_betas:
            return "Unexpected value(s) `thinking-binding-controls-2026-08-01` for the `anthropic-beta` header."
        if fault := mismatch(request, (beta_params if is_beta else message_create_params).MessageCreateParamsStreaming):
            return fault
        thinking = request.get("thinking", {})
        if thinking and not self.capabilities["thinking"]["types"][thinking["type"]]["supported"]:
            return f"{thinking['type']} thinking is not supported on this model"
        if not thinking.get("budget_tokens", 0) < request["max_tokens"] <= self.described["max_tokens"]:
            return f"max_tokens: {request['max_tokens']} > {self.described['max_tokens']}, which is the maximum allowed"
        if json.dumps(request).count('"cache_control"') > 4:
            return "A maximum of 4 blocks with cache_control may be provided."
        drops_stale = thinking.get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
        return next(_faults_in_turns(request, drops_stale), None)


def _faults_in_turns(request, drops_stale):
    called = []
    for place, message in enumerate(request["messages"]):
        blocks = message["content"]
        if message["role"] != ("user", "assistant")[place % 2] or not blocks:
            yield f"messages.{place}: out of turn, or empty"
        leading = [block.get("tool_use_id") for block in blocks[: len(called)]]
        if sorted(leading, key=str) != sorted(called) or any("tool_use_id" in block for block in blocks[len(called) :]):
            yield f"messages.{place}: `tool_use` ids were found without `tool_result` blocks immediately after"
        called = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if not all(map(_PLAIN.fullmatch, called)):
            yield f"messages.{place}: tool_use.id: String should match pattern"
        for block in blocks:
            if any(each.get("text", "x").strip() == "" for each in (block, *block.get("content", ()))):
                yield f"messages.{place}: text content blocks must contain non-whitespace text"
            if (
                block["type"] == "thinking"
                and not drops_stale
                and block["signature"] != _signature(request, place, block["thinking"])
            ):
                yield (
                    f"messages.{place}.content.0: Invalid `signature` in `thinking` block. The block is bound to a "
                    "different conversation. Remove the block, or set `thinking.block_binding`."
                )


def gpt_says(*steps, ending="completed", **last_fields):
    def reply(request):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": request["model"], "output": []}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        events, output = [("created", {"response": response})], []
        for place, step in enumerate(steps):
            item, empty, deltas = _item(step, request, is_last=place == len(steps) - 1)
            events.append(("output_item.added", {"output_index": place, "item": item | empty}))
            events += [(kind, fields | {"output_index": place, "item_id": item["id"]}) for kind, fields in deltas]
            events.append(("output_item.done", {"output_index": place, "item": item}))
            output.append(item)
        usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
        usage["input_tokens_details"] = {"cached_tokens": 900, "cache_write_tokens": 90}
        usage["output_tokens_details"] = {"reasoning_tokens": 20}
        events.append(
            (ending, {"response": response | {"status": ending, "output": output, "usage": usage, **last_fields}})
        )
        return [named_event(f"response.{kind}", sequence_number=n, **fields) for n, (kind, fields) in enumerate(events)]

    return reply


def _item(step, request, is_last):
    """An output item, the fields that it lacks when it is added, and its deltas."""
    number = next(_numbers)
    if isinstance(step, Thought):
        item = {"type": "reasoning", "id": f"rs_{number}", "summary": [{"type": "summary_text", "text": step.text}]}
        if "reasoning.encrypted_content" in request.get("include", ()):
            item["encrypted_content"] = _digest(item["id"])
        deltas = [("reasoning_summary_text.delta", {"summary_index": 0, "delta": half}) for half in _halves(step.text)]
        return item, {"summary": [], "encrypted_content": None}, deltas
    if isinstance(step, Call):
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": step.name}
        item["arguments"] = json.dumps(step.arguments)
        return (
            item,
            {"arguments": ""},
            [("function_call_arguments.delta", {"delta": half}) for half in _halves(item["arguments"])],
        )
    part = {"type": "output_text", "text": step, "annotations": []}
    item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": [part]}
    item["phase"] = "final_answer" if is_last else "commentary"
    deltas = [("content_part.added", {"content_index": 0, "part": part | {"text": ""}})]
    deltas += [("output_text.delta", {"content_index": 0, "delta": half, "logprobs": []}) for half in _halves(step)]
    return item, {"content": []}, deltas


class ResponsesServer(ModelServer):
    def __init__(self, name="gpt-6.2-sol"):
        super().__init__(name)
        self.chat_path, self.otherwise = "/v1/responses", gpt_says("Done.")

    def fault_in(self, request):
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

        if fault := mismatch(request, ResponseCreateParamsStreaming):
            return fault
        if "temperature" in request:
            return "Unsupported parameter: 'temperature' is not supported with this model."
        if not 16 <= request["max_output_tokens"] <= 128_000:
            return "Invalid 'max_output_tokens': integer out of range."
        return next(_faults_in_items(request["input"]), None)


def _faults_in_items(items):
    calls, outputs = (
        [item["call_id"] for item in items if item.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if sorted(calls) != sorted(outputs):
        yield "No tool output found for function call."
    for before, item in itertools.pairwise([{}, *items, {}]):
        if item.get("type") == "reasoning" and item.get("encrypted_content") != _digest(item["id"]):
            yield f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false."
        if before.get("type") == "reasoning" and "id" not in item:
            yield f"Item '{before['id']}' of type 'reasoning' was provided without its required following item."
        if item.get("type") != "reasoning" and "id" in item and "id" not in before:
            yield f"Item '{item['id']}' was provided without its required 'reasoning' item."
        if not _PLAIN.fullmatch(item.get("name", "x")):
            yield "Invalid 'name': string does not match pattern."
