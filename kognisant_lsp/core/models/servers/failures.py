"""Turns a server's report of a failure into an error whose sentence names the cause and the next step."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.models.decoding.events import DECLINED, ErrorReport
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
_UNKNOWN_MODEL = re.compile(
    r"models?\b.*(not found|not exist)|model_not_found|(invalid|unknown|not a valid) model|not_found_error model:"
    r"|deploymentnotfound"
)
_RETIRED_MODEL = re.compile(
    r"model\b.{0,80}(decommissioned|retired|has been deprecated|no longer (available|supported))"
)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credits)|credit balance is too low|credits are depleted")
_BAD_KEY = re.compile(r"api key (not valid|expired)|incorrect api key|pass a valid api key")
_PER_MINUTE = re.compile(r"per.?min(ute)?\b|\b[io]?[tr]pm\b")
_TOKEN_CAP = re.compile(r"tokens per min.*?limit:? (\d{1,9}), requested:? (\d{1,9})")
_WAIT = re.compile(r"(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s)[a-z]* ?)+)")
_WAIT_PART = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(ms|milli|h|m|s)")
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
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
    if _PER_MINUTE.search(_said(report)):
        return False
    return report.status == 413 or (report.status != 429 and bool(_OVERFLOW.search(_said(report))))


def objects_to_an_image(report: ErrorReport) -> bool:
    return report.status != 429 and bool(re.search(r"(?<![a-z-])(image|multimodal|vision)", _said(report)))


def exceeded_minute_cap(report: ErrorReport) -> int | None:
    """The account's cap on tokens a minute, if this one request is over it, so that no wait would help."""
    found = _TOKEN_CAP.search(_said(report))
    return int(found[1]) if found and int(found[2]) > int(found[1]) else None


def explain(report: ErrorReport, endpoint: Endpoint, model: str, *, is_ollama: bool = False) -> ModelError:
    status, url = report.status, endpoint.address.shown
    message = mend(endpoint.redact(report.message))
    detail = f"{f'HTTP {status}' if status else 'In the stream'}: {message[:2000]}"
    quote = quoted(report, endpoint)
    if is_overflow(report):
        return overflow(model, _window_in(report), detail)
    if is_loading(report):
        return ServerFault(f"The server at {url} is still loading its model; try again in a moment.", detail=detail)
    said = _said(report)
    if status == 402 or _NO_CREDIT.search(said):
        return ModelError(f"The account at {url} is out of credit ({quote}); add some, or switch model.", detail=detail)
    if cap := exceeded_minute_cap(report):
        return ModelError(
            f"The request is larger than the account's cap of {cap:,} tokens per minute for {model}; "
            "ask with less text, raise the cap, or switch model.",
            detail=detail,
        )
    if status in (None, 413, 429) and _PER_MINUTE.search(said):
        sentence = f"The account at {url} has reached a per-minute cap ({quote}); wait, or switch model."
        return ServerFault(sentence, detail=detail)
    if status == 429:
        return ServerFault(f"The server at {url} is limiting requests ({quote}); wait, or switch model.", detail=detail)
    if status in _TRANSIENT:
        return ServerFault(f"The server at {url} failed ({quote}); try again, or look in its log.", detail=detail)
    if status == 401 and not endpoint.has_key:
        sentence = f"The server at {url} wants an API key (HTTP 401); set api_key_env or KOGNISANT_API_KEY."
    elif status in (401, 403) or _BAD_KEY.search(said):
        sentence = f"The server at {url} refused access ({quote}); check the API key and what it may use."
    elif DECLINED in report.code:
        sentence = f"{model} declined the request ({_quote(None, message)}); reword it, or switch model."
    elif _RETIRED_MODEL.search(said):
        sentence = f"The server at {url} has retired {model} ({quote}); name a current model."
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


def seconds_to_wait(report: ErrorReport, retry_after: str, now: datetime) -> float | None:
    """The wait that a server asks for: in a `Retry-After` header, as seconds or a date, or else in its error."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError:
        in_words = _WAIT.search(_said(report))
        parts = _WAIT_PART.findall(report.retry_delay or (in_words[1] if in_words else ""))
        return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts) if parts else None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())


def quoted(report: ErrorReport, endpoint: Endpoint) -> str:
    """The status and the start of the server's own words, with no credentials in them."""
    return _quote(report.status, mend(endpoint.redact(report.message)))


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
