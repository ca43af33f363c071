"""Keeping keys out of an episode, which may later go to another model than the one that first heard it."""

import re
from collections.abc import Iterable, Mapping

from kognisant_lsp.core.base.key_names import SECRET_WORD
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped

_MASK = "[key]"
_MOST_SCANNED = 2000
_SHAPES = re.compile(
    rf"""(?P<lead>{SECRET_WORD}["'`]?(?: ?[:=] ?| is )|--[\w-]{{0,20}}{SECRET_WORD} |\bbearer )"""
    r"""(?:"[^"]*"|'[^']*'|\S+)"""
    r"|(?<=://)[^\s/]+(?=@)"
    r"|-----BEGIN .*"
    # A long run of letters and digits, with the prefix and the other parts of its token.
    r"|(?<![\w+-])[\w+-]*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}[\w+/=.-]*",
    re.IGNORECASE,
)


def keys_in(environ: Mapping[str, str]) -> list[str]:
    """The values of variables that are named like keys. A short one is a switch or a placeholder."""
    return [value for name, value in environ.items() if len(value) >= 8 and re.search(SECRET_WORD, name, re.I)]


def keyless_line(text: str, keys: Iterable[str], limit: int) -> str:
    """The start of `text` on one line, without `keys` or what looks like one. Cutting first could leave half a key."""
    line = one_line(text)
    for key in sorted(map(one_line, keys), key=len, reverse=True):
        line = line.replace(key, _MASK) if len(key) > 3 else line
    return clipped(_SHAPES.sub(lambda found: (found["lead"] or "") + _MASK, line[:_MOST_SCANNED]), limit)
