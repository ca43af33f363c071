"""Notices a model that has fallen into writing the same thing over and over."""

PROSE_LIMIT = 3_000
CODE_LIMIT = 16_000
"""How many characters of code or data may repeat. Tables, grids and fixtures do so for good reasons."""
_LEAST_REPEATS = 4
_CHECK_EVERY = 500


class RepetitionGuard:
    """Detects exact repetition. Each check reads a bounded tail, so the work is linear in the stream."""

    def __init__(self, largest_piece: int) -> None:
        """Watch pieces of up to `largest_piece` characters.

        A larger one was already written, so stopping saves nothing.
        """
        self._largest_piece = largest_piece
        self._tail = ""
        self._unchecked = ""

    def is_looping(self, text: str, *, in_code: bool) -> bool:
        if len(text) > self._largest_piece:
            self._tail = self._unchecked = ""
            return False
        self._unchecked += text
        if len(self._unchecked) < _CHECK_EVERY:
            return False
        self._tail, self._unchecked = (self._tail + self._unchecked)[-CODE_LIMIT:], ""
        if _repeated_unit(self._tail, CODE_LIMIT):
            return True
        return not in_code and _is_prose(_repeated_unit(self._tail, PROSE_LIMIT))


def _repeated_unit(text: str, length: int) -> str:
    """What the last `length` characters are nothing but copies of, if anything."""
    if len(text) < length:
        return ""
    tail, longest = text[-length:], length // _LEAST_REPEATS
    period = tail.find(tail[:longest], 1, 2 * longest)
    return tail[:period] if period > 0 and tail[period:] == tail[:-period] else ""


def _is_prose(unit: str) -> bool:
    """Whether text is prose. Code may come with no fence, so it is known by its brackets and its few letters."""
    return len(set(unit)) > 2 and sum(map(str.isalpha, unit)) * 2 > len(unit) and not set(unit) & set("{}[]=")
