"""Blocks by indentation and keywords, for a file with no grammar or a part of one that does not parse."""

import re
from collections.abc import Iterator

from kognisant_lsp.core.text.lines import Lines, indent_of

_KEYWORD = r"(?:def|defp|fn|fun|func|function|sub|class|struct|enum|interface|trait|impl|module)"
_DEFINITION = re.compile(
    r"(?!(?:if|else|elif|for|foreach|while|switch|match|catch|try|do|with|return|await|case|when|unless|using)\b)"
    rf"(?:(?:[\w()]+\s+){{0,4}}{_KEYWORD}[\s(<*]"
    r"|(?:export\s+)?(?:const|let|var)\s.*(?:=>|\bfunction\b)"
    r"|\w[\w\s<>\[\],*&:~]*+\(.*\)[^;=()]*\{\s*$)"
)
_NAME = re.compile(rf"\b{_KEYWORD}\s+(?:\w+[.:])*(\w++)(?!\s+\w+\()|\b(?!{_KEYWORD}\b)(\w++)\s*[(<{{=]")
_ASIDE = re.compile(r"#|//")
_LABEL = re.compile(r"\w+:")
_MOST_HEADER_LINES = 12
_STAYS_OPEN = re.compile(r"\{\s*$|[)\]}].*[{(:]\s*$|(?:else|elif|elsif|except|finally|rescue|ensure)\b")
_CLOSES = re.compile(r"[)\]}]|(?:end|fi|done|esac)\b")


def statement_around(lines: Lines, line: int) -> range:
    """The top-level statement around `line`, or else its paragraph."""
    outermost = min(headers_above(lines, line), default=line)
    end = _block_end(lines, outermost)
    return range(outermost, end) if end > max(line, outermost + 1) else paragraph_around(lines, line)


def indented_definition_around(lines: Lines, line: int) -> range | None:
    for number in headers_above(lines, line):
        if (span := _definition_at(lines, number)) and line in span:
            return span
    return None


def indented_definitions(lines: Lines) -> Iterator[tuple[str, range]]:
    """The name and lines of each."""
    for number, line in enumerate(lines):
        if (name := _NAME.search(line.strip()[:300])) and (span := _definition_at(lines, number)):
            yield name[1] or name[2], span


def _definition_at(lines: Lines, number: int) -> range | None:
    header = lines[number].strip()[:300]
    for following in lines[number + 1 : number + _MOST_HEADER_LINES]:
        # Parameters may run over several lines, and the brace may have a line of its own.
        if header.endswith("{") or (header.count("(") <= header.count(")") and following.strip() != "{"):
            break
        header += " " + following.strip()[:100]
    if not _DEFINITION.match(header):
        return None
    end = _block_end(lines, number)
    # One line that closes nothing is a sentence with "function" or "class" in it.
    is_code = end > number + 1 or header.endswith(("}", ";", " end")) or "=" in header
    return range(_above_decorators(lines, number), end) if is_code else None


def headers_above(lines: Lines, line: int) -> Iterator[int]:
    """`line`, then each line above it that is indented less than all between."""
    depth = len(indent_of(lines[line])) + 1 if lines[line].strip() else 1000
    for number in range(line, -1, -1):
        text = lines[number].strip()
        is_header = text not in ("", "{") and not _CLOSES.match(text) and not _ASIDE.match(text)
        if is_header and len(indent_of(lines[number])) < depth:
            yield number
            if not (depth := len(indent_of(lines[number]))):
                return


def _block_end(lines: Lines, header: int) -> int:
    depth = len(indent_of(lines[header]))
    end = header + 1
    has_braces = any(line.rstrip().endswith("{") for line in lines[header : header + 2])
    for number in range(header + 1, len(lines)):
        text, indent = lines[number].strip(), len(indent_of(lines[number]))
        # `#ifdef` and a label stand at the margin of any block.
        if not text or (indent <= depth and (_ASIDE.match(text) or (has_braces and _LABEL.fullmatch(text)))):
            continue
        if indent > depth or (indent == depth and _STAYS_OPEN.match(text[:300])):
            end = number + 1
        else:
            return number + 1 if indent == depth and _CLOSES.match(text) else end
    return end


def _above_decorators(lines: Lines, header: int) -> int:
    while header > 0 and lines[header - 1].lstrip().startswith(("@", "#[")):
        header -= 1
    return header


def paragraph_around(lines: Lines, line: int) -> range:
    start, end = line, line + 1
    if lines[line].strip():
        while start > 0 and lines[start - 1].strip():
            start -= 1
        while end < len(lines) and lines[end].strip():
            end += 1
    return range(start, end)
