"""A symbol's name in text, and a rename carried from the editor's text to the draft's."""

import re

from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, diff
from kognisant_lsp.core.text.lines import Lines, split_lines

_NEAR = 80
_OWNER = re.compile(r"\w*(?:\.|->|::)\Z")
_WORD = re.compile(r"\w+|\S")


def whole_word(*names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?![\w$])")


def only_renames(before: str, after: str, old: str, new: str) -> bool:
    """Whether two lines differ in nothing but the name."""
    mention = _mention(old, new)
    return mention.split(before) == mention.split(after)


def in_draft(hunks: list[Hunk], line: int) -> tuple[int, Hunk | None]:
    """Where a line of the text beneath is in the draft. If a hunk replaces it: where that starts, and the hunk."""
    shift = 0
    for hunk in hunks:
        if line < hunk.start:
            break
        if line < hunk.end:
            return hunk.start + shift, hunk
        shift += hunk.growth
    return line + shift, None


def carried(before: Lines, renamed: Lines, drafted: Lines, old: str, new: str) -> Lines:
    """`drafted`, with the rename that took `before` to `renamed`. Uses that only the draft has keep the old name."""
    hunks = [_carried_into(hunk, renamed[hunk.start : hunk.end], old, new) for hunk in diff(before, drafted)]
    return apply_hunks(renamed, hunks)


def _carried_into(hunk: Hunk, renamed: Lines, old: str, new: str) -> Hunk:
    """A hunk of the draft, with the rename carried into it.

    Lines that both have changed take the rename only if the draft's uses are plainly those that the editor saw.
    """
    if hunk.old == tuple(renamed):
        return hunk
    word, text = whole_word(old), "".join(hunk.new)
    was, wanted, drafted = (list(_mention(old, new).finditer("".join(each))) for each in (hunk.old, renamed, hunk.new))
    changes = [(one, other[0]) for one, other in zip(was, wanted, strict=True) if word.search(one[0])]
    uses = [each for each in drafted if word.search(each[0])]
    is_uniform = all(word.sub(lambda _: new, one[0]) == result for one, result in changes)
    if [_setting(one, is_uniform) for one, _ in changes] != [_setting(each, is_uniform) for each in uses]:
        return hunk
    for use, (_, result) in reversed(list(zip(uses, changes, strict=True))):
        text = text[: use.start()] + result + text[use.end() :]
    return Hunk(hunk.start, hunk.end, hunk.old, split_lines(text))


def _setting(use: re.Match[str], is_uniform: bool) -> tuple[str, ...]:
    """What must be as it was: whose member it is or, where the uses fare differently, the words on both sides."""
    before = use.string[max(0, use.start() - _NEAR) : use.start()]
    if is_uniform:
        return use[0], *_OWNER.findall(before)
    return use[0], *_WORD.findall(before)[-2:], *_WORD.findall(use.string[use.end() :][:_NEAR])[:1]


def _mention(old: str, new: str) -> re.Pattern[str]:
    """A pattern for either name, or both as servers join them: `old as new`, `old: new` and `old=new`."""
    name = whole_word(old, new).pattern
    return re.compile(rf"{name}(?:[ \t]*(?::|=|\bas\b)[ \t]*{name})*")
