"""The store in which the SDK keeps its OAuth tokens. Each secret that passes is made known to the gate."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from kognisant_lsp.core.models.decoding.loose_json import mapping, parse, string
from kognisant_lsp.core.storage.sign_ins import SignIns

_SECRET_FIELDS = ("access_token", "refresh_token", "id_token", "client_secret", "registration_access_token")


class TokenStore:
    """The SDK's `OAuthStore`, on a project's stored sign-ins."""

    def __init__(self, stored: SignIns, learn_secrets: Callable[[set[str]], None]) -> None:
        self._stored = stored
        self._learn_secrets = learn_secrets

    def read(self) -> dict[str, str]:
        """All that is stored. It blocks on the disk."""
        values = self._stored.all()
        self._learn_secrets({secret for value in values.values() for secret in _secrets_in(parse(value))})
        return values

    async def get(self, key: object, /) -> str | None:
        return (await asyncio.to_thread(self.read)).get(str(key))

    async def compare_and_set(self, key: object, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        await asyncio.to_thread(self._learn_secrets, set(_secrets_in(parse(value or ""))))
        return await asyncio.to_thread(self._stored.replace, str(key), expected, value, ttl)


def _secrets_in(value: Any) -> Iterator[str]:
    for name, field in mapping(value).items():
        if name in _SECRET_FIELDS and string(field):
            yield field
        yield from _secrets_in(field)
