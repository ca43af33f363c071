"""The tests that a file declares: their rows, and how a runner would name them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.text.hunks import has_words

if TYPE_CHECKING:
    from tree_sitter import Node

_NAME_OF_A_TEST = {
    **dict.fromkeys(("python", "java", "php", "ruby", "lua", "shell"), "test"),
    "go": "(?!TestMain$)(?:Test|Example|Fuzz)(?![a-z])",
}
_MARK_OF_A_TEST = re.compile(r"(?:@|#?\[)(?:[\w.:]*[.:])?(?:\w*[Tt]est(?:Case|Method|_case)?|Fact|Theory)\b(?!\.)")
_FIXTURE = re.compile(r"@[\w.]*fixture\b")
_ONLY_FOR_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b")
_CALLS = frozenset({"call_expression", "call", "function_call"})
_CALL_OF_A_TEST = re.compile(r"(?:\w+\.)?(?:it|test|specify)\b(?!\.(?:describe|step|before|after|extend))")
_CALL_OF_A_GROUP = re.compile(r"(?:\w+\.)?(?:describe|context|suite)\b")
_BODIES = frozenset({"arrow_function", "function_expression", "generator_function", "function_definition"})
_FILLED_IN = re.compile(r"%[\w#$]|[$#]\{.*?\}|\$[\w.]+|\\.", re.DOTALL)
_AROUND_A_FUNCTIONS_NAME = re.compile(r"^\S*\.py::|\[.*| \(.*")


@dataclass(frozen=True)
class DeclaredTest:
    rows: range
    head: int
    name: str | None
    """A function's name, or the title that a call gives. None for a title that is worked out when it runs."""
    group: str | None
    """The name of the class, module or `describe` around it."""
    is_a_call: bool

    def is_named_in(self, failure: str) -> bool:
        """Whether a runner's name for a failing test is this one's, or a namesake's."""
        if self.name is None:
            return False
        if not self.is_a_call:
            return self.name in re.findall(r"\w+", _AROUND_A_FUNCTIONS_NAME.sub("", failure))
        after_its_group = f"|{_pattern_of(self.group)} " if self.group else ""
        return bool(re.search(f"(?:^|[>›] {after_its_group}){_pattern_of(self.name)}$", failure))


def tests_in(outline: Outline) -> list[DeclaredTest]:
    functions = [
        DeclaredTest(each.code_span, each.head, each.name, each.parent.name if each.parent else None, is_a_call=False)
        for each in outline.definitions
        if _is_a_test(each)
    ]
    return [*functions, *_calls_of_tests(outline)]


def rows_of_inline_tests(outline: Outline) -> set[int]:
    """The rows of a Rust file that are compiled only for its tests."""
    definitions = outline.definitions if outline.language.name == "rust" else ()
    own = (each for each in definitions if _is_a_test(each) or any(map(_ONLY_FOR_TESTS.match, each.decorators)))
    return {row for each in own for row in each.span}


def rows_of_doctests(outline: Outline) -> set[int]:
    """The rows of the examples in Python's docstrings and Rust's doc comments, which a runner may run."""
    rows, is_inside = set(), False
    for row in sorted(outline.comment_rows):
        text = outline.texts[row].strip()
        is_inside &= row - 1 in outline.comment_rows
        if outline.language.name == "python":
            is_inside = text.startswith(">>>") or (is_inside and bool(text.strip("\"'")))
        elif outline.language.name == "rust":
            is_inside ^= text.lstrip("/! ").startswith("```")
        if is_inside:
            rows.add(row)
    return rows


def _is_a_test(definition: Definition) -> bool:
    if definition.kind != "function" or definition.is_local or any(map(_FIXTURE.match, definition.decorators)):
        return False
    pattern = _NAME_OF_A_TEST.get(definition.source.language.name)
    return bool(pattern and re.match(pattern, definition.name)) or any(
        map(_MARK_OF_A_TEST.match, definition.decorators)
    )


def _calls_of_tests(outline: Outline) -> Iterator[DeclaredTest]:
    waiting: list[tuple[Node, str | None]] = [(outline.root, None)] if outline.root else []
    while waiting:
        node, group = waiting.pop()
        if node.type in _CALLS and (arguments := _arguments_before_a_body(node)):
            start, title = outline.slice(node.start_byte, node.start_byte + 40), _title(outline, arguments[0])
            if _CALL_OF_A_TEST.match(start):
                yield DeclaredTest(outline.rows_of(node), arguments[0].start_point[0], title, group, is_a_call=True)
            elif _CALL_OF_A_GROUP.match(start):
                group = title
        waiting += ((child, group) for child in reversed(node.named_children))


def _arguments_before_a_body(call: Node) -> list[Node]:
    """Empty if it is given no function or block, as a regular expression's `test` is not."""
    listed = call.child_by_field_name("arguments")
    arguments = listed.named_children if listed else []
    return arguments if call.child_by_field_name("block") or any(each.type in _BODIES for each in arguments) else []


def _title(outline: Outline, argument: Node) -> str | None:
    title = outline.text_of(argument)[1:-1].strip() if argument.type in ("string", "template_string") else ""
    return title if has_words(_FILLED_IN.sub("", title)) else None


def _pattern_of(title: str) -> str:
    """A table of cases fills in a title's placeholders, and TAP escapes `#`."""
    parts = _FILLED_IN.split(title, maxsplit=3)
    if len(parts) > 3:  # More wildcards could take too long to match.
        parts[-1] = ""
    return ".*".join(re.escape(part).replace(r"\#", r"\\?#") for part in parts)
