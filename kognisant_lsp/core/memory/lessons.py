"""What one thing that the user did says for or against a rule. A rule is its own sentence.

No sentence holds more of the user's text than a name: never a line of code, a string or a command's arguments.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePosixPath

COMMAND_NOT_FOUND = 127
# A larger hunk is a rewrite, which shows no single habit and is slow to compare.
LARGEST_HUNK = 8000

_STRING = r"\"(?:[^\"\\\n]|\\.)*\"|'(?:[^'\\\n]|\\.)*'"
_TOKEN = re.compile(rf"{_STRING}|(?:#|//) .*|\w+|\S")
_NAME = re.compile(r"[^\W\d]\w{0,29}")
_IMPORT = re.compile(
    r"^[ \t]*(?:from (\w{1,30})[\w.]* import |import (\w{1,30})[\w.]*(?: as \w+)?$"
    r"|import .* from [\"'](@?\w[\w/-]{0,40})[\"'])",
    re.MULTILINE,
)
_ADDITIONS = {
    "comments": re.compile(r"(?:^|[ \t])(?:#|//) ", re.MULTILINE),
    "docstrings": re.compile(r"^[ \t]*(?:\"\"\"|'''|/\*\*|/// )", re.MULTILINE),
    "print statements": re.compile(r"^[ \t]*(?:print|console\.log|println!|dbg!|fmt\.Println)\(", re.MULTILINE),
}
# Each style beside its opposite: (sign of the one, its rule, sign of the other, its rule).
_STYLES = (
    (r"'[^'\"\n]*'", "Use single quotes", r"\"[^'\"\n]+\"(?!\")", "Use double quotes"),
    (r"^\t", "Indent with tabs", r"^  ", "Indent with spaces"),
    (r";$", "End statements with semicolons", r"[\w)\]\"']$", "Leave out semicolons at line ends"),
)
_PROSE_SUFFIXES = {".md", ".txt", ".rst"}
_EVERYDAY_PROGRAMS = frozenset(
    {"awk", "cat", "cd", "cp", "diff", "echo", "export", "find", "git", "grep", "head", "ls", "mkdir", "mv"}
    | {"printf", "pwd", "rg", "rm", "sed", "sleep", "sort", "tail", "touch", "tree", "true", "wc", "which"}
)
_HAS_SUBCOMMANDS = frozenset(
    {"bun", "bundle", "cargo", "docker", "dotnet", "git", "go", "gradle", "just", "kubectl", "make", "mvn", "npm"}
    | {"npx", "pip", "pnpm", "poetry", "ruff", "terraform", "uv", "yarn", "run", "exec", "-m"}
)


@dataclass
class Lesson:
    supports: set[str] = field(default_factory=set)
    contradicts: set[str] = field(default_factory=set)


def from_command(command: str, exit_code: int) -> Lesson:
    names = _command_names(command)
    lesson = Lesson(contradicts={_do_not_run(name) for name in names})
    if len(names) != 1 or (program := names[0].split()[0]) in _EVERYDAY_PROGRAMS:
        return lesson  # The exit code of several commands says nothing about any one of them.
    works, missing = f"`{names[0]}` works in this project.", f"`{program}` is not installed here."
    if exit_code == COMMAND_NOT_FOUND:
        return Lesson({missing}, lesson.contradicts | {works})
    return Lesson({works} if exit_code == 0 else set(), lesson.contradicts | {missing})


def from_denied_command(command: str) -> Lesson:
    names = _command_names(command)
    return Lesson({_do_not_run(names[0])} if len(names) == 1 else set())


def from_rejected(path: str, old: Sequence[str], new: Sequence[str]) -> Lesson:
    before, after = _texts(path, old, new)
    reasons = _additions(before, after)
    if before != after and before.strip() and _bare(before) == _bare(after):
        reasons.add("Do not reformat lines that need no other change.")
    return Lesson(reasons | {_leave_alone(path)})


def from_accepted(path: str, old: Sequence[str], new: Sequence[str]) -> Lesson:
    return Lesson(contradicts=from_rejected(path, old, new).supports)


def from_amended(path: str, proposed: Sequence[str], users: Sequence[str]) -> Lesson:
    before, after = _texts(path, proposed, users)
    lesson = Lesson(_additions(after, before), _additions(before, after) | {_leave_alone(path)})
    for sign, rule, other_sign, other_rule in _STYLES:
        gained, other_gained = (_gain(re.compile(each, re.MULTILINE), before, after) for each in (sign, other_sign))
        if gained * other_gained < 0:
            preferred, dropped = (rule, other_rule) if gained > 0 else (other_rule, rule)
            lesson.supports.add(f"{preferred} in {_file_kind(path)}.")
            lesson.contradicts.add(f"{dropped} in {_file_kind(path)}.")
    for was, now in _replaced_names(before, after):
        lesson.supports.add(f"Write `{now}` rather than `{was}`.")
        lesson.contradicts.add(f"Write `{was}` rather than `{now}`.")
    return lesson


def _command_names(command: str) -> list[str]:
    """Name each command of a shell line by its program and subcommands, such as `uv run pytest`."""
    names = []
    for part in re.split(r"&&|[|;\n]", re.sub(_STRING, "''", command[:LARGEST_HUNK])):
        words = [word for word in part.split() if not re.match(r"\w+=", word)]
        if not words or words[0] == "cd" or not re.fullmatch(r"[\w./+-]{1,40}", words[0]):
            continue
        name = words[:1]
        for word in words[1:4]:
            is_subcommand = name[-1] in _HAS_SUBCOMMANDS and re.fullmatch(r"[a-z][a-z0-9:_-]{0,19}", word)
            if not (is_subcommand or (word == "-m" and "python" in name[-1])):
                break
            name.append(word)
        names.append(" ".join(name))
    return names


def _do_not_run(name: str) -> str:
    return f"Do not run `{name}` unless asked."


def _leave_alone(path: str) -> str:
    folder = PurePosixPath(path).parent
    place = f"files in `{folder}/`" if folder.name else f"`{path}`"
    return f"Do not change {place} unless asked."


def _file_kind(path: str) -> str:
    file = PurePosixPath(path)
    return f"`{file.suffix or file.name}` files"


def _texts(path: str, *sides: Sequence[str]) -> list[str]:
    texts = ["\n".join(line.rstrip() for line in lines) for lines in sides]
    is_comparable = max(map(len, texts)) <= LARGEST_HUNK and PurePosixPath(path).suffix.lower() not in _PROSE_SUFFIXES
    return texts if is_comparable else [""] * len(texts)


def _bare(text: str) -> str:
    return "".join(text.replace("'", '"').split())


def _gain(sign: re.Pattern[str], before: str, after: str) -> int:
    return len(sign.findall(after)) - len(sign.findall(before))


def _additions(before: str, after: str) -> set[str]:
    """Give the rules that going from `before` to `after` would break."""
    rules = {f"Do not add {what} unless asked." for what, sign in _ADDITIONS.items() if _gain(sign, before, after) > 0}
    had, has = ({"".join(found) for found in _IMPORT.findall(text)} for text in (before, after))
    return rules | {f"Do not import `{module}` unless asked." for module in has - had}


def _replaced_names(before: str, after: str) -> set[tuple[str, str]]:
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    swaps = {
        (old[i1], new[j1])
        for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new).get_opcodes()
        if tag == "replace" and i2 - i1 == j2 - j1 == 1
    }
    # A name that stays elsewhere was a slip in one place, and one with many digits may be a key.
    return {
        (was, now)
        for was, now in swaps
        if was not in new and all(_NAME.fullmatch(name) and sum(map(str.isdigit, name)) <= 3 for name in (was, now))
    }
