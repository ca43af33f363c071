"""Works out how large a model's requests and replies may be."""

from kognisant_lsp.core.base.messages import ChatRequest
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.profile import strong_model_name
from kognisant_lsp.core.models.servers.probe import ServerFacts

ASSUMED_LOCAL_WINDOW, ASSUMED_HOSTED_WINDOW, ASSUMED_STRONG_WINDOW = 8_192, 32_768, 128_000
LARGEST_PAID_WINDOW = 200_000
"""The most of a hosted model's window that is used by default. Every step pays for the whole prompt."""
DEFAULT_OUTPUT_LIMIT = 32_000
REASONING_ALLOWANCE = 16_384
"""The least reply limit for a hosted model that reasons, since its reasoning counts against the limit."""
_BYTES_PER_TOKEN = 3


def default_window(settings: ModelSettings, facts: ServerFacts, listed: int | None, *, is_hosted: bool) -> int:
    """The window where the user has set none: the server's word, then the price list's, then an assumption."""
    known = facts.likely_window or facts.window or listed
    if not is_hosted:
        return known or ASSUMED_LOCAL_WINDOW
    if known:
        return min(known, LARGEST_PAID_WINDOW)
    return ASSUMED_STRONG_WINDOW if settings.provider or strong_model_name(settings.name) else ASSUMED_HOSTED_WINDOW


def output_limit(settings: ModelSettings, facts: ServerFacts) -> int:
    chosen = settings.max_output_tokens or DEFAULT_OUTPUT_LIMIT
    return min(chosen, facts.output_limit or chosen)


def with_room_to_reason(request: ChatRequest, settings: ModelSettings, window: int) -> int:
    """The request's reply limit, raised as far as the window allows so that reasoning does not use it all up."""
    room = window - sum(len(message.content) for message in request.messages) // _BYTES_PER_TOKEN
    allowance = settings.max_output_tokens or min(REASONING_ALLOWANCE, window // 4)
    return max(request.max_tokens, min(allowance, room))


def could_be_cut_to(request: ChatRequest, tokens: int) -> bool:
    """Whether leaving out earlier messages could bring the request under `tokens`."""
    asked = next((message for message in reversed(request.messages) if message.role == "user"), None)
    return asked is None or len(asked.content.encode(errors="replace")) // _BYTES_PER_TOKEN < tokens // 2
