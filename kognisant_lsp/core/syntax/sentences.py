"""Telling a line of talk from a line of code by its letters and punctuation, in any human language."""

import re
import unicodedata

QUESTION_MARKS = ("?", "？", "؟")
COLONS = (":", "：")
_FULL_STOPS = (".", "!", "。", "！", "।", "۔", "…")
_QUOTED_CODE = re.compile(r"`[^`]*`")
_LIST_OR_EMPHASIS = re.compile(r"^(?:[-*•>] |\d+[.)] |#{2,6} )?[*_¿¡]*|[*_]+$")
_SIGNS_OF_CODE = re.compile(r"[=;{}|$\\<>\[\]]|\w\(| --?[a-z]")
_KEY_AND_VALUE = re.compile(r"\S+: ")
_FEWEST_WORDS = 4


def reads_as_sentence(line: str) -> bool:
    """A parser cannot tell: a Chinese question is a name to Python, and any sentence is a command to a shell."""
    if not line or line[0].isspace():
        return False
    text = _LIST_OR_EMPHASIS.sub("", _QUOTED_CODE.sub("Code", line[:2000].strip()))
    if not text[:1].isalpha():
        return False
    words = text.split()
    is_foreign = any(
        not each.isascii() and unicodedata.category(each)[0] in "LP" for each in re.sub(r"\".*\"|'.*'", "", text)
    )
    has_code = bool(_SIGNS_OF_CODE.search(text))
    if text.endswith((*QUESTION_MARKS, *_FULL_STOPS)):
        is_punctuated = not text[-1].isascii() or not text[-2:-1].isspace()
        is_worded = len(words) >= _FEWEST_WORDS and text[-2:-1].isalpha() and not has_code
        return is_punctuated and (is_foreign or is_worded or (text[0].isupper() and (len(words) > 1 or not has_code)))
    if text.endswith(COLONS):
        return not text[0].islower() and (not has_code or len(words) >= _FEWEST_WORDS or is_foreign)
    if has_code or text[0].islower() or text.endswith((",", "(", ")")) or _KEY_AND_VALUE.match(text):
        return False
    return is_foreign or (len(words) >= _FEWEST_WORDS and words[1].islower())
