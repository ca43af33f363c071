"""The replies to replay for one function, each with the one text that it may lead to."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from benchmarks.reply_replay.functions import Function
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.text.lines import content, indent_of, line_end

ANSWERS = (
    "Which of the two cases do you mean? Tell me and I will change it.",
    "请问你想修改哪个参数",
    "この関数はすでに正しいです。",
    "Эта функция уже делает то, что вы просите.",
    "¿Quieres que cambie también el nombre?",
    "The function looks correct to me:\n\n- it checks its input\n- it returns early",
    "هل تريد تغيير الاسم أيضا؟",
)
HEAD_OF_A_FILE = re.compile(r"package \S+\s*$|<\?php\s*$|#!/|#include <|using [\w.]+;|import [\w.]+;?\s*$")
OPENS_A_CLASS = re.compile(
    r"\s*(?:[a-z]+ )*(?:class|impl|module|trait|struct|interface)\b[^(]*(?:\(.*\))?[^,(]*(?<![<\s])\s*$"
)


@dataclass(frozen=True)
class Case:
    slip: str
    span: range
    reply: str
    expected: str | None
    """None if the file must stay as it is."""
    is_guided: bool = False


def cases_for(function: Function, following: Function | None, random: Random) -> Iterator[Case]:
    """`following` is the next function, if only blank lines are between them."""
    lines, span, label = function.lines, function.span, function.path.suffix[1:]
    changed = _changed(function)
    expected = "".join([*lines[: span.start], *changed, *lines[span.stop :]])
    whole, dedented = _text(changed), _text(changed, function.margin)
    old = _text(lines[span.start : span.stop], function.margin)
    yield Case("whole", span, fenced(whole, label), expected)
    yield Case("dedented", span, f"Here it is:\n{fenced(dedented, label)}\nIt now traces.", expected)
    yield Case("no fence", span, f"这是修改后的代码：\n\n{dedented}\nLet me know if that helps.", expected)
    yield Case("old code first", span, f"Before:\n{fenced(old, label)}\nAfter:\n{fenced(dedented, label)}", expected)
    yield Case(
        "bare header", span, fenced(_text(changed[function.head - span.start :], function.margin), label), expected
    )
    yield Case("wrapped", span, fenced(_wrapped(function, changed), label), expected)
    yield Case("partial", range(len(lines)), fenced(dedented, label), expected)
    yield Case("guided", range(len(lines)), fenced(dedented, label), expected, is_guided=True)
    patch = difflib.unified_diff(old.splitlines(True), dedented.splitlines(True), *[function.path.name] * 2)
    yield Case("diff", span, fenced("".join(patch), random.choice(["diff", ""])), expected)
    if following:
        second = _changed(following)
        both = "".join(
            [*lines[: span.start], *changed, *lines[span.stop : following.start], *second, *lines[following.stop :]]
        )
        reply = f"First:\n{fenced(dedented, label)}\nSecond:\n{fenced(_text(second, following.margin), label)}"
        yield Case("two fences", range(span.start, following.stop), reply, both)
        yield Case(
            "neighbour", span, fenced(f"{whole}\n{_text(lines[following.start : following.stop])}", label), expected
        )
    code_rows = [
        row
        for row, line in enumerate(changed)
        if line.strip() and not line.lstrip().startswith(function.dialect.comment)
    ]
    cut = random.randrange(function.head - span.start + 1, code_rows[-1] + 1)
    yield Case("cut short", span, f"```{label}\n{_text(changed[:cut], function.margin)}", None)
    # With its only line replaced by another, a Python function is whole: nothing shows that it was cut.
    if function.dialect.name != "Python" or sum(row > function.body - span.start for row in code_rows) > 1:
        yield Case("last line lost", span, fenced(_text(changed[: code_rows[-1]], function.margin), label), None)
    yield Case("prose", span, random.choice(ANSWERS), None)


def _changed(function: Function) -> list[str]:
    lines, body = function.lines, function.body
    first = next(line for line in lines[body:] if line.strip() and (line[0] != "#" or function.dialect.comment == "#"))
    if re.match(r"\s*(?:super|this)\(.*;\s*$", lines[body]):
        body += 1  # Java allows no statement above it.
    added = indent_of(first) + function.dialect.statement + line_end(lines[function.head])
    return [*lines[function.start : body], added, *lines[body : function.stop]]


def _text(lines: Sequence[str], margin: str = "") -> str:
    """As a model writes it. Like a model, it takes the margin off strings too."""
    return "".join(content(line).removeprefix(margin) + "\n" for line in lines)


def _wrapped(function: Function, changed: list[str]) -> str:
    """Under the head of its file and, if it is a method, inside its class with no other member."""
    lines, dialect = function.lines, function.dialect
    head = _text([line for line in lines[: min(function.start, 60)] if HEAD_OF_A_FILE.match(line)][:3])
    outer = (
        line
        for line in reversed(lines[: function.start])
        if re.match(r"\s*\w", line) and len(indent_of(line)) < len(function.margin)
    )
    opening = next(outer, "")
    if not OPENS_A_CLASS.match(opening):
        return f"{head}\n{_text(changed)}"
    margin = indent_of(opening)
    is_python = dialect.name == "Python"
    brace = "" if is_python or opening.rstrip().endswith(dialect.opening) else "{\n"
    closing = "" if is_python else "};\n" if dialect.name == "C++" else dialect.closing + "\n"
    return f"{head}\n{_text([opening], margin)}{brace}{_text(changed, margin)}{closing}"
