"""Decides how much a model can take on: from the user's setting, then the server's word, then a table of names."""

import re

from kognisant_lsp.core.base.settings import Profile
from kognisant_lsp.core.models.servers.probe import ServerFacts

SMALL_MODEL_PARAMETERS = 3.5e9

# In millions, a figure of one or two digits is a context length, as in "qwen-turbo-1m".
_SIZE_IN_NAME = re.compile(r"(?<![\d.a-z])(?:(?P<billions>\d{1,4}(?:\.\d{1,2})?)b|(?P<millions>\d{3})m)(?![a-z\d])")
_STRONG_FAMILIES = (
    r"claude-(?:opus|sonnet|haiku|fable|mythos|\d)",
    r"gpt-[4-9]",
    r"o[134](?:-|$)",
    r"gemini-",
    r"grok-",
    r"deepseek-(?:chat|reasoner|flash|v[3-9])",
    r"kimi-k",
)
# A gateway may put its own words first, as in "bedrock/us.anthropic.claude-opus-5".
_STRONG_NAME = re.compile(rf"(?:^|[/.:])((?:{'|'.join(_STRONG_FAMILIES)}).*)")


def choose_profile(setting: Profile | None, name: str, facts: ServerFacts, *, is_local: bool) -> Profile:
    """The profile of the model `name`. `is_local` says whether its server is one of the user's own."""
    if setting:
        return setting
    parameters = facts.parameters or _parameters_in(name)
    if parameters is not None and parameters <= SMALL_MODEL_PARAMETERS:
        return "small"
    return "full" if runs_at_a_provider(name, facts, is_local=is_local) else "lean"


def runs_at_a_provider(name: str, facts: ServerFacts, *, is_local: bool) -> bool:
    """Whether the model is hosted, perhaps behind a local gateway. It may rest on a name, so privacy must not."""
    if not is_local or facts.is_relayed:
        return True
    return not facts.runs_models_itself and strong_model_name(name) is not None


def strong_model_name(name: str) -> str | None:
    """The maker's own name for a known strong model, without what a gateway put before it."""
    found = _STRONG_NAME.search(name.lower())
    return found[1] if found else None


def _parameters_in(name: str) -> float | None:
    """The largest size that a name states, as "qwen3-30b-a3b" states 30 billion."""
    sizes = [
        float(found["billions"]) * 1e9 if found["billions"] else float(found["millions"]) * 1e6
        for found in _SIZE_IN_NAME.finditer(name.lower())
    ]
    return max(sizes, default=None)
