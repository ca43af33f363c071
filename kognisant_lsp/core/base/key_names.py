"""The names that give a key away."""

import re

SECRET_WORD = r"(?:key|token|secret|passw(?:or)?d|passphrase|credential)s?"
"""For masking, where a false alarm costs a word."""

_API_KEY = re.compile(r"API_?KEY|^KOGNISANT_TOKEN$|^HF_TOKEN$", re.IGNORECASE)


def is_api_key_variable(name: str) -> bool:
    """For withholding, where a false alarm breaks a command: git needs GIT_CONFIG_KEY_0, and tests a DB_PASSWORD."""
    return bool(_API_KEY.search(name))
