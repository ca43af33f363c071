"""Reads a model's key and extra headers from its settings and the environment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.settings import ModelSettings

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True, repr=False)
class Credentials:
    key: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    def redact(self, text: str) -> str:
        """Take the key and the headers' values out of a server's words. Very short ones are parts of words."""
        if len(self.key) > 3:
            text = text.replace(self.key, "[key]")
        for word in " ".join(self.headers.values()).split():
            if len(word) > 7:
                text = text.replace(word, "[header]")
        return text


def read_credentials(entry: ModelSettings, environ: Mapping[str, str]) -> Credentials:
    key = entry.api_key.get_secret_value() if entry.api_key else ""
    if not key and entry.api_key_env:
        key = _value_of(entry.api_key_env, environ, f"{entry.name} has no API key")
    if not _fits_a_header(key := key.strip()):
        raise ModelError(f"The API key for {entry.name} holds characters that no key has; copy it again.")
    headers = {}
    for name, template in entry.headers.items():
        value = _VARIABLE.sub(lambda found: _value_of(found[1], environ, f"{entry.name} lacks a header"), template)
        if not _HEADER_NAME.fullmatch(name) or not _fits_a_header(value := value.strip()):
            raise ModelError(f"One of the headers of {entry.name} holds characters that HTTP forbids; correct it.")
        headers[name] = value
    return Credentials(key, headers)


def secret_variables(entry: ModelSettings) -> set[str]:
    """The environment variables that an entry's key and headers come from."""
    return {*filter(None, [entry.api_key_env]), *_VARIABLE.findall(" ".join(entry.headers.values()))}


def _value_of(variable: str, environ: Mapping[str, str], consequence: str) -> str:
    if value := environ.get(variable):
        return value
    # A key pasted in place of its variable's name must not be shown.
    shown = variable if variable.isidentifier() and variable.isupper() else "that api_key_env names"
    raise ModelError(
        f"The environment variable {shown} is not set, so {consequence}; set it where the editor or command starts."
    )


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()
