"""Where a model server is, read from its base URL alone: no name is ever resolved."""

import ipaddress
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

_VERSION_SEGMENT = re.compile(r"/v\d[^/]*(/|$)")
_CHAT_PATH = re.compile(r"/(chat/completions|responses|messages)$")
_PRIVATE_DOMAINS = (".local", ".lan", ".internal", ".home.arpa")
_MACHINE_NAME = re.compile(r"[a-z][\w-]*")  # With no dot, only the local network can resolve it.


@dataclass(frozen=True)
class Address:
    base_url: str

    @cached_property
    def host(self) -> str:
        return (urlsplit(self.base_url).hostname or "").rstrip(".")

    @cached_property
    def is_tls(self) -> bool:
        return urlsplit(self.base_url).scheme == "https"

    @cached_property
    def is_loopback(self) -> bool:
        if ip := self._ip:
            return ip.is_loopback or ip.is_unspecified
        return self.host == "localhost" or self.host.endswith(".localhost")

    @cached_property
    def is_local(self) -> bool:
        if ip := self._ip:
            return not ip.is_global
        return self.is_loopback or self.host.endswith(_PRIVATE_DOMAINS) or bool(_MACHINE_NAME.fullmatch(self.host))

    @cached_property
    def server(self) -> str:
        """A key that is the same for every spelling of one server's address."""
        port = urlsplit(self.base_url).port or (443 if self.is_tls else 80)
        return f"{'localhost' if self.host in ('127.0.0.1', '::1', '0.0.0.0') else self.host}:{port}"

    @cached_property
    def shown(self) -> str:
        """The address for messages, without the user name, password and query, which may hold a key."""
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")

    @cached_property
    def has_version(self) -> bool:
        return bool(_VERSION_SEGMENT.search(self._path)) or self.is_dated_azure

    @cached_property
    def is_dated_azure(self) -> bool:
        """Whether it is one of Azure's older addresses, which have their version in the query."""
        is_azure = "/openai/deployments/" in self._path or "api-version=" in urlsplit(self.base_url).query
        return is_azure and not self._path.endswith("/v1")

    def versioned(self, endpoint: str, *, add_version: bool = True) -> str:
        """The URL of an endpoint under `/v1`, or under the version that the base URL names."""
        version = "/v1" if add_version and not self.has_version else ""
        return self._with_path(f"{self._path}{version}{endpoint}")

    def native(self, endpoint: str) -> str:
        """An endpoint of the server's own, beside `/v1`."""
        return self._with_path(self._path.removesuffix("/v1") + endpoint)

    @cached_property
    def _path(self) -> str:
        return _CHAT_PATH.sub("", urlsplit(self.base_url).path.rstrip("/"))

    def _with_path(self, path: str) -> str:
        return urlsplit(self.base_url)._replace(path=path, fragment="").geturl()

    @cached_property
    def _ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
        try:
            ip = ipaddress.ip_address(self.host)
        except ValueError:
            return None
        return getattr(ip, "ipv4_mapped", None) or ip
