"""Noticing that a reply has given its code and now only talks, or repeats it: a slow model takes long over that."""

import re

_MOST_CHARACTERS = 90
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
_MOST_WATCHED = 20_000


class AfterwordGuard:
    def __init__(self) -> None:
        self._text = ""

    def has_begun(self, more: str) -> bool:
        """A first sentence that has not ended may yet lead to more code."""
        self._text = (self._text + more)[:_MOST_WATCHED]
        if len(self._text) == _MOST_WATCHED or not more[:1].isspace():
            return False
        *fenced, after = _FENCE.split(self._text)
        if not fenced or len(fenced) % 2:
            return False
        blocks = fenced[1::2]
        talks = len(after) > _MOST_CHARACTERS and re.search(r"[a-z`)]\.\s", after)
        return bool(talks) or len(set(blocks)) < len(blocks)
