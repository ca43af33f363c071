"""Which values of a secrets file, or of the environment, are secrets. It does no I/O.

One reader takes dotenv, JSON, YAML, TOML, INI, netrc and PEM. A backup, a diff and a half-typed buffer do not parse,
and a mask needs a value as it is spelled, not only as it is meant.
"""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from kognisant_lsp.core.base.key_names import is_api_key_variable

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+\'"""
_SETTING = re.compile(r"""[\s#;-]*+(?:export\s+|set\s+)?["']?(?://\S+?:)?([\w.@/-]++)["']?\s*+[=:](?!//)\s*+(.*)""")
_INLINE_SETTING = re.compile(rf"""(?<![\w.-])([\w.-]++)["']?\s*+[=:]\s*+({_QUOTED}|[^\s,{{}}\[\]"']++)""")
_LEADING_QUOTED = re.compile(_QUOTED)
_NETRC_PASSWORD = re.compile(rf"(?:^\s*|\b(?:login|machine)\s+\S+\s+)(password)\s+(?![=:])({_QUOTED}|\S+)")
_PGPASS_PASSWORD = re.compile(r"[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(.+)")
_URL_PASSWORD = re.compile(r"://([^\s:/@]*+:)([^\s/]{1,500})@")
_URL_PARAMETER = re.compile(r"[?&;]\s?([\w.-]++)=([^\s&;\"']++)")
_CERTIFICATE = re.compile(r"-----BEGIN (CERTIFICATE|PUBLIC KEY)-----[^-]*+-----END \1-----")
_RANDOM_RUN = re.compile(r"(?<![A-Za-z\d])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z\d]{20,}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"\w*(?:key|token|secret|passw(?:or)?d|passphrase|credential)s?|pass|pwd?|pin|salt|auth|authorization|pat|cookie"
)
_DESCRIBING_WORD = re.compile(
    r"file|path|dir|folder|url|uri|endpoint|host|hostname|server|domain|port|name|user|username|login|email|id|arn"
    r"|header|type|kind|algorithm|method|provider|backend|driver|engine|mode|model|region|zone|bucket|image|tag"
    r"|version|env|environment|level|prefix|length|size|ttl|timeout|expiry|enabled|required|sock|db|database|project"
    r"|namespace|locale|lang|encoding|charset|date|at|description"
)
_PLACEHOLDER = re.compile(
    r"true|false|yes|no|on|off|none|null|nil|empty|default|required|localhost|postgres(?:ql)?|mysql|redis|root|admin"
    r"|guest|user|test(?:ing)?|dev(?:elopment)?|production|example|dummy|secret|token|pass(?:word)?|change[-_]?(?:me|it|this)"
    r"|lm-studio|not-needed|x+|\W*|<.*>|\$\{.*\}|\$(?-i:[A-Z_]+)|\{\{.*\}\}|\$\(.*\)",
    re.IGNORECASE,
)
_PATH_OR_ADDRESS = re.compile(r"(?:[~.]*|[A-Z]:)[/\\][\w./\\ -]*|[\w+.-]+://.*")
_HOST_OR_FILE = re.compile(r"[\w@/-]+(?:\.[\w-]+)+(?::\d+)?")
_LONGEST_VALUE = 8000
_LONGEST_ORDINARY_WORDS = 11


@dataclass
class SecretValues:
    """Secret values, sorted by where they must be masked."""

    distinctive: set[str] = field(default_factory=set)
    """Masked wherever they are."""
    ordinary: set[tuple[str, str]] = field(default_factory=set)
    """Names with values that could be any word or number, and so are masked only after that name."""


def values_in_file(text: str, *, named_only: bool = False) -> SecretValues:
    """The secret values in a file's text.

    With `named_only`, a value counts only if its name says that it is a secret.
    """
    found = SecretValues()
    for name, value in _settings_in(_CERTIFICATE.sub("", text)):
        for spelling in _spellings(value):
            _judge(name, spelling, found, named_only=named_only)
    return found


def values_in_environment(environ: Mapping[str, str]) -> SecretValues:
    found = SecretValues()
    for name, value in environ.items():
        if not name.startswith("GIT_CONFIG_KEY"):
            for line in value.splitlines():
                _judge("token" if is_api_key_variable(name) else name, line.strip(), found, named_only=True)
    return found


def is_placeholder(value: str) -> bool:
    """Whether the value is one that everybody uses, or only stands for another."""
    return bool(_PLACEHOLDER.fullmatch(value))


def telling_settings(text: str) -> set[tuple[str, str]]:
    """The names and values of all settings, secret or not, but those as common as `true` or `8080`."""
    settings = _settings_in(text)
    return {(name, value) for name, value in settings if name and 6 <= len(value) <= 200 and not is_placeholder(value)}


def private_part(line: str) -> str:
    """What a line of a secrets file tells: a setting's value, or all of any other line that is not a mere word."""
    if setting := _SETTING.match(line):
        value = _unquoted(setting[2])
        return value if any(map(str.isalnum, value)) else ""
    return line if len(line) >= 6 and any(map(str.isalnum, line)) else ""


def _settings_in(text: str) -> Iterator[tuple[str, str]]:
    """The names and values in `text`. A line with no name, as in a key or a list, goes by the last name above it."""
    last_name = "secret"
    for line in map(str.strip, text.splitlines()):
        setting = _SETTING.match(line)
        if passwords := _NETRC_PASSWORD.findall(line):
            yield from ((name, _unquoted(value)) for name, value in passwords)
        elif password := _PGPASS_PASSWORD.fullmatch(line):
            yield "password", password[1]
        elif setting and setting[2].strip("=") == "" and _RANDOM_RUN.search(line) and line.endswith("="):
            yield "secret", line  # The last line of base64.
        elif setting:
            last_name = setting[1]
            yield last_name, _unquoted(setting[2])
        elif not line.startswith(("-----", "#", ";", "[", "{")):
            value = _unquoted(line.removeprefix("- "))
            yield "" if " " in value else last_name, value
        if "{" in line or '",' in line:
            yield from ((name, _unquoted(value)) for name, value in _INLINE_SETTING.findall(line))


def _unquoted(value: str) -> str:
    if value.startswith(('"""', "'''")):
        return value.strip(value[0])
    if quoted := _LEADING_QUOTED.match(value):
        return quoted[0][1:-1]
    return re.split(r"\s[#;]", value, maxsplit=1)[0].strip().strip("\"',")


def _spellings(value: str) -> set[str]:
    """The ways in which a value may appear: as it is written, and each line of it as a program would print it."""
    spellings = {value}
    if "\\" in value:
        with contextlib.suppress(ValueError):
            lines = json.loads(f'"{value}"').splitlines()
            spellings = {*lines, value} if len(lines) == 1 else set(lines)
    elif '"' in value or not value.isascii():
        spellings.add(json.dumps(value)[1:-1])
    return {each for each in spellings if not each.startswith(("-----", "{", "["))}


def _judge(name: str, value: str, found: SecretValues, *, named_only: bool) -> None:
    if is_placeholder(value) or len(value) > _LONGEST_VALUE:
        return
    for user, password in _URL_PASSWORD.findall(value):
        for spelling in (password, unquote(password)):
            _add_secret(user.removesuffix(":") or "://", spelling, found)
    for parameter, given in _URL_PARAMETER.findall(value):
        if _is_secret_name(parameter):
            _add_secret(parameter, given, found)
    is_place = bool(_PATH_OR_ADDRESS.fullmatch(value))
    if _is_secret_name(name) and (not is_place or ("://" not in value and _is_mixed_case(value))):
        _add_secret(name, value.removeprefix("Bearer "), found)
    elif named_only:
        return
    elif is_place or _is_describing_name(name) or " " in value or _HOST_OR_FILE.fullmatch(value):
        found.distinctive.update(_RANDOM_RUN.findall(value))
    elif len(value) >= 10 and any(map(str.isdigit, value)) and any(map(str.isalpha, value)):
        found.distinctive.add(value)


def _add_secret(name: str, value: str, found: SecretValues) -> None:
    if is_placeholder(value):
        return
    could_be_ordinary = len(value) < 6 or re.fullmatch(r"[A-Za-z_. -]+|[\d.]+", value)
    if could_be_ordinary and len(value) <= _LONGEST_ORDINARY_WORDS:
        found.ordinary.add((name, value))
    else:
        found.distinctive.add(value)


def _is_mixed_case(value: str) -> bool:
    """Whether it is base64 that happens to begin with a slash, rather than a path."""
    return len(re.findall(r"[a-z\d][A-Z]", value)) >= 4


def _is_secret_name(name: str) -> bool:
    return not _is_describing_name(name) and any(_SECRET_WORD.fullmatch(word.lower()) for word in _WORD.findall(name))


def _is_describing_name(name: str) -> bool:
    """Whether the name is of something about a secret, or beside one, such as `KEY_FILE` or `AWS_REGION`."""
    return any(_DESCRIBING_WORD.fullmatch(word.lower()) for word in _WORD.findall(name)[-1:])
