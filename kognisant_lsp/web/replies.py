"""JSON in and out, and the status that each refusal gets."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from kognisant_lsp.core.automation import errors
from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.wire import first_fault

MOST_BODY_BYTES = 65_536
_STATUSES = {
    UsageError: 400,
    errors.DoesNotCompile: 400,
    errors.Untrusted: 403,
    errors.UnknownPipeline: 404,
    errors.HeldElsewhere: 409,
    errors.RunFailed: 422,
    errors.Quarantined: 423,
    errors.QueueFull: 429,
}
Body = TypeVar("Body", bound=BaseModel)


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, since half a surrogate pair has no UTF-8.
    text = json.dumps(_plain(content), default=str, separators=(",", ":"))
    return Response(text, status, headers, "application/json")


def refusal(status: int, sentence: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": sentence}, status, headers)


def status_of(error: KognisantError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


async def body_of(request: Request, shape: type[Body]) -> Body:
    too_large = HTTPException(413, f"The body is larger than the limit of {MOST_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
        raise too_large
    data = b""
    try:
        async for chunk in request.stream():
            if len(data := data + chunk) > MOST_BODY_BYTES:
                raise too_large
        return shape.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ClientDisconnect as error:
        raise UsageError("The body broke off.") from error
    except ValidationError as error:
        raise UsageError(f"The body is not valid, {first_fault(error)}.") from error


def _plain(value: object) -> object:
    """Dataclasses become objects. An infinity becomes null, since JSON has no word for it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value
