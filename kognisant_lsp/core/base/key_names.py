"""The names that give a key away."""

import re

SECRET_WORD = r"(?:key|token|secret|passw(?:or)?d|passphrase|credential)s?"
"""For masking, where a false alarm costs a word."""

_API_KEY = re.compile(
    r"API_?(?:KEY|SECRET)|(?<!EOS_)(?<!BOS_)(?<!PAD_)TOKEN(?:_\d+)?$|^TF_TOKEN_|BEARER_TOKEN|_PAT$|__AUTH$"
    r"|(?:ACCESS_KEY(?:_ID)?|CLIENT_SECRET|PRIVATE_KEY)$",
    re.IGNORECASE,
)


def is_api_key_variable(name: str) -> bool:
    """Whether the variable holds a service's key or token, which commands do not get.

    A false alarm breaks a command: git needs GIT_CONFIG_KEY_0, and tests a DB_PASSWORD.
    """
    return bool(_API_KEY.search(name))
