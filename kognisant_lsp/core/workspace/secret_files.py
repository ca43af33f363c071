"""Which files hold secrets: those named so, their backups, and whatever such a name links to."""

import re
from collections.abc import Iterable
from pathlib import Path

_STAGE = r"(?:prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|local|test|live|qa|ci)"
_SECRET_NAME = re.compile(
    r"(?:.*\.)?env|\.env[-_.].*|\.envrc(?:\..*)?|\.dev\.vars|\.secrets?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[-\w]*|.*\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore|tfstate|tfvars(?:\.json)?)"
    r"|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.s3cfg|\.htpasswd|\.vault-token|\.git-credentials"
    r"|\.?credentials|kubeconfig|(?:client_secret|service[-_]?account)[-\w.]*\.json"
    rf"|(?:.*\.|{_STAGE}[-_])?(?:secrets?|credentials)(?:\..*|[-_]{_STAGE})?"
    r"\.(?:json|ya?ml|toml|ini|cfg|conf|properties)",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(r"(?:^|[-_.])(?:example|sample|template|dist|schema)(?:\.(?:env|json|ya?ml|toml|ini))?$", re.I)
_BACKUP_MARK = re.compile(
    r"^\.?#|#$|(?:\.~\d+|\.un)?~$|[-_.](?:bak|bkp?|backup|old|orig|save|tmp|copy|sw[a-p])\d*$|\.\d[-\d_]*$"
    r"|(?: -)? copy(?: \d+)?(?=\.|$)| \(\d+\)(?=\.|$)",
    re.IGNORECASE,
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kognisant_core"}

_PARTS_OF_SECRET_NAMES = (
    "env vars secret id_ pem key ppk p8 p12 pfx jks tfstate netrc npmrc pypirc pgpass cnf s3cfg htpasswd token "
    "credentials kubeconfig account ssh aws gnupg kognisant_core"
)
"""Every name above holds one of these."""
# A link's target does not show what links to it. This is a fact about the disk, so the whole process shares it.
_link_targets: dict[Path, frozenset[Path]] = {}


def is_secret(path: Path) -> bool:
    """Whether the file holds secrets. A link's target is known once `SecretsIndex` has met the link."""
    if is_secret_name(path.name, is_folder=False) or not _SECRET_FOLDERS.isdisjoint(map(str.lower, path.parts)):
        return True
    return any(path.is_relative_to(target) for targets in list(_link_targets.values()) for target in targets)


def may_hold_secret_names(names: Iterable[str]) -> bool:
    """A quick look at all of a folder's names, which spares most folders of a large project the patterns."""
    text = "/".join(names).lower()
    return not text.isascii() or any(part in text for part in _PARTS_OF_SECRET_NAMES.split())


def is_secret_name(name: str, *, is_folder: bool) -> bool:
    if is_folder:
        return name.lower() in _SECRET_FOLDERS
    original = name_before_backup(name)
    # Vim hides its swap and undo files behind a dot.
    spellings = {original} if original == name else {original, original.removeprefix(".")}
    return any(map(_SECRET_NAME.fullmatch, spellings)) and not is_template_name(original)


def is_template_name(name: str) -> bool:
    """Whether the file only shows what a secrets file looks like, as `.env.example` does."""
    return bool(_TEMPLATE.search(name))


def name_before_backup(name: str) -> str:
    """The name without the marks that editors and people give to copies: `.env` for `#.env#`."""
    while (shorter := _BACKUP_MARK.sub("", name)) != name:
        name = shorter
    return name


def note_link_targets(root: Path, targets: Iterable[Path]) -> None:
    """Record all that the links with a secrets file's name under `root` now lead to."""
    if found := frozenset(targets):
        _link_targets[root] = found
    else:
        _link_targets.pop(root, None)
