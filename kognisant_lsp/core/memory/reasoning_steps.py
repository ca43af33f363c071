"""Cutting a model's reasoning into readable steps while it streams."""

import re

# Words are handled only once they are whole, which makes the result the same for any chunking.
_WORD_END = re.compile(r"([\s。！？])")
_SENTENCE_END = re.compile(r"(?<!\.)[.!?][\"'”’)\]*_]{0,4}$")
_ABBREVIATION = re.compile(r"[(\"']?(?:e\.g|i\.e|eg|ie|vs|cf|approx|incl|resp|fig|mr|mrs|dr|a\.k\.a|w\.r\.t)\.", re.I)
_MARKER = re.compile(r"[-*+•>]|#{1,6}|(?:\*\*)?\(?\d{1,3}[.)](?:\*\*)?")
_STEP_LABEL = re.compile(r"^step \d+ ?[:.)-] ?", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`+([^`]*)`+")
# Stars are emphasis only in pairs that hug their text, which spares a*b, a ** b and (*args, **kwargs).
_EMPHASIS = re.compile(r"(?<![\w*)\]])(\*{1,3})(?=[^\s*,./])([^*]{1,300})(?<=[^\s(,/])\1(?![\w*(])")
_UNPAIRED_BOLD = re.compile(r"^\*\*(?=[A-Z])|(?<=[.!?:])\*\*(?= |$)")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\(https?://[^\s()]{1,500}\)")
_FILLER = re.compile(
    r"ok|okay|alright|all|right|hm+|um+|uh|oh|ah|so|well|wait|now|but|yes|yeah|no|good|great|got|it|done"
    r"|let|lets|me|us|s|see|think|check|again|about|this|that|hold|on"
)
# Stands in for a code span while markup is stripped around it.
_HOLE = "\0"


class StepSplitter:
    """Cuts reasoning into steps: a sentence, a line with those indented below it, or a fenced block."""

    def __init__(self) -> None:
        self._partial_word: list[str] = []
        self._words: list[str] = []
        self._steps: list[str] = []
        self._at_line_start = True
        self._is_indented = False
        self._in_span = False
        self._in_fence = False

    def feed(self, text: str) -> list[str]:
        """Take more text, and give the steps that it completes."""
        *pieces, rest = _WORD_END.split(text.replace(_HOLE, ""))
        for piece, end in zip(pieces[::2], pieces[1::2], strict=True):
            self._partial_word.append(piece if end.isspace() else piece + end)
            self._end_word()
            if end == "\n":
                self._end_line()
            elif self._at_line_start:
                self._is_indented = True
        self._partial_word.append(rest)
        steps, self._steps = self._steps, []
        return steps

    def flush(self) -> list[str]:
        """Give the last step, if any. The splitter is then as new."""
        self._end_word()
        self._end_step()
        self._at_line_start, self._is_indented, self._in_fence = True, False, False
        steps, self._steps = self._steps, []
        return steps

    def _end_word(self) -> None:
        word = "".join(self._partial_word)
        self._partial_word.clear()
        if not word:
            return
        at_line_start, self._at_line_start = self._at_line_start, False
        if at_line_start and not self._in_fence and (not self._is_indented or _MARKER.fullmatch(word)):
            self._end_step()
        if (at_line_start or self._in_fence) and word.startswith(("```", "~~~")) and "`" not in word.lstrip("`"):
            self._end_step()
            self._in_fence = not self._in_fence
        elif self._in_fence:
            self._words.append(word)
        elif self._words or not _MARKER.fullmatch(word):
            self._words.append(word)
            self._in_span ^= len(re.findall("`+", word)) % 2 == 1
            if not self._in_span and not word.endswith('"""') and _ends_a_sentence(word):
                self._end_step()

    def _end_line(self) -> None:
        if self._at_line_start and not self._in_fence:  # A blank line.
            self._end_step()
        self._at_line_start, self._is_indented = True, False

    def _end_step(self) -> None:
        text = " ".join(self._words)
        self._words.clear()
        self._in_span = False
        step = text if self._in_fence else _without_markup(text)
        if not all(_FILLER.fullmatch(word) for word in re.findall(r"[^\W_]+", step.casefold())):
            self._steps.append(step)


def _ends_a_sentence(word: str) -> bool:
    if word.endswith(("。", "！", "？")):
        return True
    # A mark that stands alone is an operator, as in "a ? b : c".
    return len(word) > 1 and bool(_SENTENCE_END.search(word[-6:])) and not _ABBREVIATION.fullmatch(word)


def _without_markup(text: str) -> str:
    pieces = _CODE_SPAN.split(text)
    prose = _LINK.sub(r"\1", _EMPHASIS.sub(r"\2", _HOLE.join(pieces[::2])))
    prose = _STEP_LABEL.sub("", _UNPAIRED_BOLD.sub("", prose))
    spans = iter(pieces[1::2])
    return re.sub(_HOLE, lambda _: next(spans, ""), prose).strip()
