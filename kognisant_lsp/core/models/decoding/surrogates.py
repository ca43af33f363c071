"""Mends halves of characters, which JSON can spell and UTF-8 cannot. A host may cut an emoji between two chunks."""


def mend(text: str) -> str:
    """Join the halves that are side by side, and replace the others."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class PairJoiner:
    """Holds back a character's first half until the next chunk brings the second."""

    def __init__(self) -> None:
        self._first_half = ""

    def feed(self, text: str) -> str:
        text, self._first_half = self._first_half + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._first_half = text[:-1], text[-1]
        return mend(text)
