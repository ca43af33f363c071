"""Finding real functions without tree-sitter, so that the code under test does not mark its own work.

Python's come from its own parser. The others are found by layout: a header that a pattern knows, and the first closing
line at its indentation.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.text.lines import indent_of, split_lines

MOST_FILE_LINES, MOST_FUNCTION_LINES = 3000, 120
SKIPPED_FOLDERS = {".git", "node_modules", "vendor", "dist", "third_party", "testdata", "fixtures"}
NOT_A_TYPE = r"(?!.*\b(?:class|record) \w)"
NOT_A_HEADER = r"(?!(?:if|else|for|foreach|while|switch|catch|do|return|new|try|using|lock|case|synchronized|await)\b)"
TYPED = (
    NOT_A_HEADER + r"(?:[\w<>\[\],.?*&:]+ )+[*&]*(?:\w+::)*(?P<name>\w+)\([^;=]*\)(?: const| override| throws [\w, ]+)*"
)
SCRIPT = (
    r"(?:(?:export |default |async )*function\*? (?P<name>\w+) ?(?:<.*>)?\(.*\)(?:: [^{]+)?"
    r"|(?:export )?const (?P<arrow>\w+) = (?:async )?(?:<.*>)?\(.*\)(?:: [^{]+)? =>"
    rf"|{NOT_A_HEADER}(?:(?:public|private|protected|static|async|get"
    rf"|set) )*(?!function)(?P<method>#?\w+)\([^()'\"]*\)(?:: [^{{]+)?)"
)


@dataclass(frozen=True)
class Dialect:
    name: str
    header: str
    statement: str
    """What each reply adds at the top of the function."""
    comment: str = "//"
    closing: str = "}"
    opening: str = "{"


DIALECTS = {
    ".py": Dialect("Python", "", "print(4711)", "#"),
    ".js": Dialect("JavaScript", SCRIPT, "trace(4711);"),
    ".ts": Dialect("TypeScript", SCRIPT, "trace(4711);"),
    ".tsx": Dialect("TypeScript", SCRIPT, "trace(4711);"),
    ".go": Dialect("Go", r"func (?:\([^)]*\) )?(?P<name>\w+)[(\[].*", "trace(4711)"),
    ".rs": Dialect("Rust", r"(?:pub(?:\(\w+\))? |const |async |unsafe )*fn (?P<name>\w+).*\).*", "trace(4711);"),
    ".java": Dialect("Java", NOT_A_TYPE + TYPED, "trace(4711);"),
    ".c": Dialect("C", TYPED, "trace(4711);"),
    ".cc": Dialect("C++", TYPED, "trace(4711);"),
    ".cpp": Dialect("C++", TYPED, "trace(4711);"),
    ".cs": Dialect("C#", NOT_A_TYPE + TYPED, "Trace(4711);"),
    ".rb": Dialect("Ruby", r"def (?:self\.)?(?P<name>\w+[?!=]?)(?:\(.*\))?", "trace(4711)", "#", "end", ""),
    ".php": Dialect("PHP", r"(?:\w+ )*function (?P<name>\w+)\(.*\)(?:: \S+)?", "trace(4711);"),
    ".lua": Dialect(
        "Lua",
        r"(?:local )?function (?:\w+[.:])*(?P<name>\w+)\([^()]*\)|(?:local |\w+\.)(?P<value>\w+) = function\([^()]*\)",
        "trace(4711)",
        "--",
        "end",
        "",
    ),
    ".bash": Dialect("Shell", r"(?:function )?(?P<name>\w+) ?\(\)", "trace 4711", "#"),
    ".sh": Dialect("Shell", r"(?:function )?(?P<name>\w+) ?\(\)", "trace 4711", "#"),
}


@dataclass(frozen=True)
class Function:
    path: Path
    lines: tuple[str, ...]
    name: str
    start: int
    """With its comments and decorators."""
    head: int
    body: int
    stop: int

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.path.suffix]

    @property
    def span(self) -> range:
        return range(self.start, self.stop)

    @property
    def margin(self) -> str:
        return indent_of(self.lines[self.head])


def functions_by_file(folder: Path) -> Iterator[list[Function]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in DIALECTS and path.is_file() and SKIPPED_FOLDERS.isdisjoint(path.relative_to(folder).parts):
            try:
                lines = split_lines(path.read_bytes().decode("utf-8-sig"))
                found = list(_in_python(path, lines) if path.suffix == ".py" else _by_layout(path, lines))
            except (UnicodeDecodeError, SyntaxError):
                continue
            if len(lines) <= MOST_FILE_LINES:
                yield sorted(
                    (each for each in found if len(each.span) <= MOST_FUNCTION_LINES), key=lambda each: each.head
                )


def _in_python(path: Path, lines: tuple[str, ...]) -> Iterator[Function]:
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            statements = node.body[1:] if ast.get_docstring(node) else node.body
            if statements and not lines[statements[0].lineno - 1][: statements[0].col_offset].strip():
                start = min(each.lineno for each in (node, *node.decorator_list)) - 1
                body = min(each.lineno for each in (statements[0], *getattr(statements[0], "decorator_list", ()))) - 1
                stop, margin = node.end_lineno, indent_of(lines[node.lineno - 1])
                while start and lines[start - 1].lstrip().startswith("#"):
                    start -= 1
                for row in range(stop, len(lines)):
                    if lines[row].strip() and not (
                        lines[row].lstrip().startswith("#") and len(indent_of(lines[row])) > len(margin)
                    ):
                        break
                    stop = row + 1 if lines[row].strip() else stop
                yield Function(path, lines, node.name, start, node.lineno - 1, body, stop)


def _by_layout(path: Path, lines: tuple[str, ...]) -> Iterator[Function]:
    dialect = DIALECTS[path.suffix]
    header = re.compile(dialect.header)
    hidden = _rows_that_are_not_plain_code(lines, dialect)
    for head, line in enumerate(lines[:-2]):
        text, margin = line.strip(), indent_of(line)
        is_opened = text.endswith(dialect.opening)
        found = header.fullmatch(text.removesuffix(dialect.opening).rstrip()) if len(text) < 200 else None
        if not found or head in hidden or not (is_opened or lines[head + 1].rstrip() == margin + "{"):
            continue
        body = head + (1 if is_opened else 2)
        outer = (row for row in range(body, len(lines)) if _is_at_or_outside(lines[row], margin))
        last = next(outer, None)
        if (
            last is None
            or last in hidden
            or lines[last].rstrip().rstrip(";,") != margin + dialect.closing
            or not "".join(lines[body:last]).strip()
        ):
            continue
        start = _start_of_comments(lines, head, dialect)
        # After anything else, the line above may be a part of the header.
        if start == 0 or not lines[start - 1].strip() or lines[start - 1].rstrip().endswith(("{", "}", ";", "end")):
            yield Function(path, lines, next(filter(None, found.groups())), start, head, body, last + 1)


def _is_at_or_outside(line: str, margin: str) -> bool:
    goes_on = line.lstrip().startswith(("#", "rescue", "ensure", "//")) or re.fullmatch(r"\s*\w+:\s*", line)
    return bool(line.strip()) and len(indent_of(line)) <= len(margin) and not goes_on


def _start_of_comments(lines: tuple[str, ...], start: int, dialect: Dialect) -> int:
    while start:
        text = lines[start - 1].strip()
        if text.endswith("*/") and dialect.comment == "//":
            opening = next((row for row in range(start - 1, -1, -1) if "/*" in lines[row]), 0)
            if not lines[opening].lstrip().startswith("/*"):
                break
            start = opening
        elif text.startswith((dialect.comment, "@", "#[", "[")) and not text.startswith(("#!", "//!")):
            start -= 1
        else:
            break
    return start


def _rows_that_are_not_plain_code(lines: tuple[str, ...], dialect: Dialect) -> set[int]:
    """Roughly, those in block comments, long strings, here-documents and the bodies of Rust's macros."""
    pattern = {
        "Ruby": r"<<[~-]?['\"]?([A-Z_]+\b|end;).*?^\s*\1$",
        "Shell": r"<<-? ?['\"]?(\w+)\b.*?^\s*\1$",
        "Lua": r"\[(=*)\[.*?\]\1\]",
        "Rust": r"^([ \t]*)[\w:]+! ?\w* ?[{(]\s*$.*?^\1[})]|/\*.*?\*/|r#\".*?\"#",
    }.get(dialect.name, r"^\s*/\*.*?\*/|`[^`]*`|\"\"\".*?\"\"\"|@\"[^\"]*\"")
    text = "".join(lines).replace("\r\n", "\n")
    spans = (each.span() for each in re.finditer(pattern, text, re.DOTALL | re.MULTILINE))
    return {row for start, end in spans for row in range(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1)}
