"""JSON can spell half of a character, as a host does that cuts an emoji between two chunks. UTF-8 cannot."""


def mend(text: str) -> str:
    """Join the halves that are side by side, and replace the others."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class PairJoiner:
    def __init__(self) -> None:
        self._first_half = ""

    def feed(self, text: str) -> str:
        text, self._first_half = self._first_half + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._first_half = text[:-1], text[-1]
        return mend(text)
