"""What a server's report means, as an error whose sentence names the cause and the next step."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.models.decoding.events import ErrorReport
from kognisant_lsp.core.models.decoding.surrogates import mend
from kognisant_lsp.core.models.servers.endpoint import Endpoint

_TRANSIENT = (None, 429, 500, 502, 503, 504, 529)  # None is an error inside a stream, with no status of its own.
_OVERFLOW = re.compile(
    r"context.length.exceeded|exceed_context_size|maximum (context|model|prompt) length|prompt is too long"
    r"|exceeds? (the )?(\w+ ){0,3}context|context length of only|input token count.*exceeds|exceeded model token limit"
    r"|reduce the length of the messages|greater than the context length"
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)|(?:model|prompt) length|tokens allowed|token limit|n_ctx)"
    r"(?: is| of| only|[ :(=])*(\d[\d,]*)|(\d[\d,]*) maximum"
)
_UNKNOWN_MODEL = re.compile(r"model\b.*(not found|not exist)|model_not_found|(invalid|unknown|not a valid) model")
_LACKS_TOOLS = re.compile(
    r"(not|n't) support (tool|function)|tools param requires|tool choice requires|support tool use"
    r"|(tools?|function)[\w ]{0,12}['\"`]? (is|are) (not supported|unsupported|not enabled)"
    r"|(unsupported|unknown|unrecognized) [\w ]{0,30}:? ['\"`]?tools\b"
)


def says_it_lacks_tools(report: ErrorReport) -> bool:
    return bool(_LACKS_TOOLS.search(report.message.lower()))


def is_loading(report: ErrorReport) -> bool:
    return report.status == 503 and "loading model" in report.message.lower()


def is_overflow(report: ErrorReport) -> bool:
    return report.status == 413 or (report.status != 429 and bool(_OVERFLOW.search(_said(report))))


def explain(report: ErrorReport, endpoint: Endpoint, model: str, *, is_ollama: bool = False) -> ModelError:
    status, url = report.status, endpoint.address.shown
    message = mend(endpoint.redact(report.message))
    detail = f"{f'HTTP {status}' if status else 'In the stream'}: {message[:2000]}"
    quote = _quote(status, message)
    if is_overflow(report):
        return overflow(model, _window_in(report), detail)
    if is_loading(report):
        return ServerFault(f"The server at {url} is still loading its model; try again in a moment.", detail=detail)
    if status == 429:
        return ServerFault(f"The server at {url} is limiting requests ({quote}); wait, or switch model.", detail=detail)
    if status in _TRANSIENT:
        return ServerFault(f"The server at {url} failed ({quote}); try again, or look in its log.", detail=detail)
    if status == 401 and not endpoint.has_key:
        sentence = f"The server at {url} wants an API key (HTTP 401); set api_key_env or KOGNISANT_API_KEY."
    elif status in (401, 403):
        sentence = f"The server at {url} refused access ({quote}); check the API key and what it may use."
    elif status == 402:
        sentence = f"The account at {url} is out of credit ({quote}); add some, or switch model."
    elif names_unknown_model(report):
        advice = f"run `ollama pull {model}`" if is_ollama else "check the name against the server's list"
        sentence = f"The server at {url} has no model named {model}; {advice}."
    elif status in (404, 405) or (status or 0) < 400:
        sentence = f"There is no model API at {url} ({quote}); correct base_url."
    else:
        sentence = f"The server at {url} refused the request for {model} ({quote}); check its settings or switch model."
    return ModelError(sentence, detail=detail)


def overflow(model: str, window: int | None, detail: str) -> ContextOverflow:
    size = f" of {window:,} tokens" if window else ""
    return ContextOverflow(
        f"The request does not fit {model}'s context window{size}; ask with less text, or give the model a larger one.",
        window=window,
        detail=detail,
    )


def names_unknown_model(report: ErrorReport) -> bool:
    return bool(_UNKNOWN_MODEL.search(_said(report)))


def seconds_to_wait(retry_after: str, now: datetime) -> float | None:
    """Read a `Retry-After` header, which holds seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())


def _said(report: ErrorReport) -> str:
    return f"{report.code} {report.message[:2000]}".lower()


def _window_in(report: ErrorReport) -> int | None:
    found = _WINDOW.search(_said(report))
    window = report.window or (int((found[1] or found[2]).replace(",", "")) if found else 0)
    return window if window >= 256 else None


def _quote(status: int | None, message: str) -> str:
    """The start of the server's own words, unless they are a web page or a stack trace."""
    words = "".join(filter(str.isprintable, message.strip().partition("\n")[0])).rstrip(". ")
    if words.startswith("<") or "Traceback" in words:
        words = ""
    clipped = words if len(words) <= 160 else words[:159] + "…"
    return ": ".join(filter(None, [f"HTTP {status}" if status else "", clipped])) or "no reason given"
