"""Which files hold secrets."""

import re
from pathlib import Path

_SECRET_NAME = re.compile(
    r"(?:.*\.)?env|\.env[-_.](?!(?:.*\.)?(?:example|sample|template|dist)$).*|\.envrc"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[-\w]*|.*\.(?:pem|key|p12|pfx|jks|keystore|tfvars)|[._]netrc|\.npmrc|\.pypirc"
    r"|\.pgpass|\.git-credentials|credentials(?:\.json)?|secrets?\.(?:json|ya?ml|toml)",
    re.IGNORECASE,
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kognisant_core"}


def is_secret(path: Path) -> bool:
    return bool(_SECRET_NAME.fullmatch(path.name)) or not _SECRET_FOLDERS.isdisjoint(map(str.lower, path.parts))


def is_secret_name(name: str, *, is_folder: bool) -> bool:
    return name.lower() in _SECRET_FOLDERS if is_folder else bool(_SECRET_NAME.fullmatch(name))
