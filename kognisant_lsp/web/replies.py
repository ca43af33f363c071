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

from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.facade.pipelines import RefusalKind, refusal_kind

MOST_BODY_BYTES = 65_536
_STATUSES: dict[RefusalKind | None, int] = {
    "does_not_compile": 400,
    "untrusted": 403,
    "unknown": 404,
    "held_elsewhere": 409,
    "failed": 422,
    "quarantined": 423,
    "full": 429,
    None: 500,
}
Body = TypeVar("Body", bound=BaseModel)


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, since half a surrogate pair has no UTF-8.
    text = json.dumps(_plain(content), default=str, separators=(",", ":"))
    return Response(text, status, headers, "application/json")


def refusal(status: int, sentence: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": sentence}, status, headers)


def status_of(error: KognisantError) -> int:
    return 400 if isinstance(error, UsageError) else _STATUSES[refusal_kind(error)]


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
    """Make a value fit for JSON: dataclasses become objects, and an infinity becomes null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value
