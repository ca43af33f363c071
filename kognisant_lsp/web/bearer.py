"""The token that every request for data must carry."""

import re
import secrets
from collections.abc import Mapping

from kognisant_lsp.core.base.errors import UsageError

_VARIABLE = "KOGNISANT_TOKEN"


class Token:
    def __init__(self, environ: Mapping[str, str]) -> None:
        given = environ.get(_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", given):
            raise UsageError(f"{_VARIABLE} must fit in a header, so it can hold only ASCII without spaces.")
        self._value = given or secrets.token_hex(24)
        self._is_given = bool(given)

    @property
    def fragment(self) -> str:
        """The end of the page's address, which a browser sends to no server. The user's own token is never shown."""
        return "" if self._is_given else f"#token={self._value}"

    @property
    def advice(self) -> str:
        if self._is_given:
            return f"The page and the API want the token in {_VARIABLE}."
        return "The address holds the token, which shows your prompts and runs your pipelines: keep it to yourself."

    def is_in(self, authorization: str) -> bool:
        scheme, _, offered = authorization.partition(" ")
        return secrets.compare_digest(offered.strip().encode(), self._value.encode()) and scheme.lower() == "bearer"
