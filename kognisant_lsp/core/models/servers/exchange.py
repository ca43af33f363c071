"""Sends one chat request, and reads the stream until it finishes, fails or falls silent."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from kognisant_lsp.core.base.errors import ModelError, ModelTimeout, ServerFault
from kognisant_lsp.core.models.decoding.batching import with_texts_joined
from kognisant_lsp.core.models.decoding.events import (
    ErrorReport,
    StreamEvent,
    UnreadableData,
    read_error_report,
)
from kognisant_lsp.core.models.decoding.lines import LineDecoder
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.decoding.surrogates import mend
from kognisant_lsp.core.models.servers.bursts import in_bursts
from kognisant_lsp.core.models.servers.endpoint import Endpoint, read_answer

# A finished reply is read a little further: for the token counts, then so that the connection can be used again.
_USAGE_SECONDS = 2.0
_CLOSING_SECONDS = 0.1


class RequestRejected(Exception):
    """A server's refusal of a request. It never leaves `core/models`: the model adapts to it or explains it."""

    def __init__(self, report: ErrorReport, retry_after: str = "") -> None:
        super().__init__(report.status)
        self.report = report
        self.retry_after = retry_after


async def exchange(
    endpoint: Endpoint,
    url: str,
    body: dict[str, Any],
    decoder: LineDecoder,
    builder: ReplyBuilder,
    silence_limit: Callable[[], float],
) -> None:
    """Send `body` and feed the reply to `builder`. `silence_limit` is asked again after each sign of progress."""
    loop = asyncio.get_running_loop()
    seconds = silence_limit()
    try:
        async with asyncio.timeout(seconds) as silence, endpoint.open(url, body) as response:
            if response.status_code != 200:
                answer = await read_answer(response)
                raise RequestRejected(
                    read_error_report(answer.body, answer.status), response.headers.get("Retry-After", "")
                )
            async with aclosing(in_bursts(response.aiter_bytes())) as chunks:
                async for chunk in chunks:
                    had_ended, events = decoder.ended, decoder.feed(chunk)
                    _deliver(events, builder, endpoint)
                    if builder.looping or builder.has_said_enough:
                        return
                    # Keep-alive comments and empty deltas are no events, so they do not end a silence.
                    if decoder.ended and not had_ended:
                        seconds = _CLOSING_SECONDS
                    elif events:
                        seconds = _USAGE_SECONDS if builder.finish else silence_limit()
                    else:
                        continue
                    if not silence.expired():
                        silence.reschedule(loop.time() + seconds)
        _deliver(decoder.flush(), builder, endpoint)
    except TimeoutError:
        if not builder.finish:
            raise ModelTimeout(
                f"The request to {body['model']} timed out after {round(seconds, 1):g} s of silence; "
                "raise timeout_seconds, or use a faster model."
            ) from None
    except ServerFault:
        if not builder.finish:
            raise
    if not builder.finish:
        raise endpoint.broke_off("the stream ended without finishing")


def _deliver(events: list[StreamEvent], builder: ReplyBuilder, endpoint: Endpoint) -> None:
    for event in events if builder.judges_each_piece else with_texts_joined(events):
        if isinstance(event, ErrorReport):
            raise RequestRejected(event)
        if isinstance(event, UnreadableData):
            raise ModelError(
                f"The reply from {endpoint.address.shown} is not a chat stream that can be read; "
                "check that base_url and api are those of a model server.",
                detail=mend(endpoint.redact(event.sample)[:500]),
            )
        builder.add(event)
        if builder.looping or builder.has_said_enough:
            return
