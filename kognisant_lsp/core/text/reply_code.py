"""Taking the code, and nothing else, out of a model's reply."""

import re
from itertools import pairwise

from rapidfuzz import fuzz

from kognisant_lsp.core.text.imports import split_imports
from kognisant_lsp.core.text.lines import indent_of
from kognisant_lsp.core.text.splice import pieces

_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)\s*+([^`\s]*+)[^`]*+$")
_SENTENCE = re.compile(
    r"(?:[-*] |\d+\. |#{2,} )?[*_]*[A-Z][a-z',](?:`[^`]*`|[^=;{}`])*(?:[.:!?][*_]*| \w+ \w+ \w+)\s*$"
)
_FIRST_PERSON = re.compile(r"I(?:'\w+)? [a-z]|OK\b|A [a-z]+ [a-z]")
_PREAMBLE = re.compile(r"(?:sure|certainly|of course|okay|here(?:'s| is| are))\b.*[:!]\s*$", re.IGNORECASE)
_COMMENT_START = re.compile(r"^[ \t]*+/\*", re.MULTILINE)
_NOT_SOURCE = {"diff", "patch", "console", "output"}
_PROSE_LANGUAGES = {"markdown", "md", "text", "txt", "plaintext", "rst", "adoc", "asciidoc", "tex", "latex", "org"}
DEFINED_NAME = re.compile(r"^[ \t]*+(?:\w++ ){0,3}(?:def|fn|fun|func|function|class) (\w+)", re.MULTILINE)


def fenced(code: str, language: str = "") -> str:
    """`code` in a Markdown fence that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    body = code if code.endswith("\n") else code + "\n"
    return f"{fence}{language}\n{body}{fence}"


def code_in_reply(reply: str, original: str, *, is_prose: bool = False) -> str | None:
    """The reply's new version of `original`, or None if it only talks. In a prose file, sentences are the content."""
    lines = pieces(reply)
    if is_prose:
        return _prose(lines, original) or None
    known = set(pieces(original))
    fence = next((number for number, line in enumerate(lines) if _FENCE.match(line)), len(lines))
    above = _without_chatter(lines[:fence], known)
    # A fence in a string or comment belongs to the code.
    if fence == len(lines) or is_inside_text("\n".join(above)):
        return _tidy(_without_chatter(lines, known)) or None
    blocks = [text for block in _fenced_blocks(lines) if (text := _tidy(block))]
    if blocks:
        return _chosen(blocks, original)
    return _tidy(above) or None  # A closing fence that nothing opened.


def code_blocks(reply: str) -> list[str]:
    """Every fenced block, or else the code among the reply's words."""
    blocks = [text for block in _fenced_blocks(pieces(reply)) if (text := _tidy(block))]
    return blocks or list(filter(None, [code_in_reply(reply, "")]))


def _prose(lines: list[str], original: str) -> str:
    """A document has fences of its own, so only one pair that is around all of it is taken off."""
    if _PREAMBLE.match(lines[0][:500]) and lines[0] not in pieces(original):
        lines = lines[1:]
    whole = _tidy(lines)
    fences = [(number, fence) for number, line in enumerate(lines) if (fence := _FENCE.match(line))]
    if len(fences) == sum(bool(line.strip()) for line in lines):  # Fences around nothing.
        return ""
    if len(fences) < 2:
        return whole
    (first, opening), (last, _) = fences[0], fences[-1]
    inner = _tidy(lines[first + 1 : last])
    is_first, is_last = (not "".join(outside).strip() for outside in (lines[:first], lines[last + 1 :]))
    is_around_all = is_first and is_last and len(fences) == 2
    is_wrapper = opening[2].lower() in _PROSE_LANGUAGES or (not opening[2] and (is_around_all or not original))
    if is_wrapper and opening[0] not in pieces(original):
        return inner if is_first or fuzz.ratio(inner, original) >= fuzz.ratio(whole, original) else whole
    return inner if fuzz.ratio(inner, original) > fuzz.ratio(whole, original) else whole


def _chosen(blocks: list[str], original: str) -> str:
    """Models quote the old code before the new, add examples after it, and give imports and helpers apart."""
    defining = [block for block in blocks if DEFINED_NAME.search(block)] if DEFINED_NAME.search(original) else []
    candidates = defining or [block for block in blocks if split_imports(block)[1]] or blocks
    changed = [block for block in candidates if block.strip() != original.strip()] or candidates
    # Of a function and the helper that was taken out of it, the helper may be more like the original.
    own = set(DEFINED_NAME.findall(original))
    main = max(changed, key=lambda block: (bool(own & {*DEFINED_NAME.findall(block)}), fuzz.ratio(block, original)))
    called = set(re.findall(r"\b(\w++)\(", main)) - own - set(DEFINED_NAME.findall(main))
    imports = [block for block in blocks if block != main and not split_imports(block)[1]]
    helpers = [block for block in blocks if (names := {*DEFINED_NAME.findall(block)}) and names <= called]
    if not helpers:
        return "".join(imports) + main
    parts = [split_imports(block) for block in (*helpers, main)]
    imports += [statement for statements, _ in parts for statement in statements]
    return "".join(imports) + "\n\n".join(code for _, code in parts)


def _fenced_blocks(lines: list[str]) -> list[list[str]]:
    blocks: list[list[str]] = []
    block: list[str] = []
    opening = margin = ""
    nested = 0
    for line in lines:
        fence = _FENCE.match(line)
        if not opening:
            if fence:
                opening, margin, block = fence[1], indent_of(line), []
                if fence[2].lower() not in _NOT_SOURCE:
                    blocks.append(block)
            continue
        if fence and fence[1].startswith(opening) and len(indent_of(line)) <= len(margin):
            if not fence[2] and not nested:
                opening = ""
                continue
            nested += 1 if fence[2] else -1
        elif line.endswith(opening) and line.count("`") == len(opening) and line.strip("`*/#! \t"):
            line, opening = line.removesuffix(opening), ""
        block.append(line.removeprefix(margin))
    return blocks


def _without_chatter(lines: list[str], known: set[str]) -> list[str]:
    code: list[str] = []
    for line, following in pairwise([*lines, ""]):
        talks = line not in known and bool(_SENTENCE.match(line[:500]) or _FIRST_PERSON.match(line))
        # A label, or a heading in a comment, can look like a sentence.
        goes_on = bool(following.strip()) and following in known and following != "".join(code[:1])
        if talks and code and not goes_on and not is_inside_text("\n".join(code)):
            break
        if code or (line.strip() and not talks):
            code.append(line)
    return code


def is_inside_text(code: str) -> bool:
    """Whether `code` stops in the middle of a long string or comment."""
    in_comment = _COMMENT_START.search(code.rpartition("*/")[2])
    return bool(in_comment) or any(code.count(quotes) % 2 for quotes in ('"""', "'''"))


def _tidy(lines: list[str]) -> str:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return "".join(line + "\n" for line in lines[filled[0] : filled[-1] + 1]) if filled else ""
