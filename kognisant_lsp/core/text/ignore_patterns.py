"""Patterns in the syntax of `.gitignore`, for the files that git cannot be asked about."""

import re
import string

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+\]|\*+|.", re.DOTALL)
_SET_MEMBER = re.compile(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_UP_TO_TRAILING_SPACES = re.compile(r"(?: *+(?:\\.?|[^ ]))*+", re.DOTALL)
_NAMED_SETS = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "digit": string.digits,
    "lower": string.ascii_lowercase,
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}
_NOTHING = "(?!)"


class IgnorePatterns:
    """The patterns of one file. A name is relative to that file's folder, and a folder's name ends in `/`."""

    def __init__(self, text: str, *, ignore_case: bool = False) -> None:
        lines = (line.removesuffix("\r") for line in text.removeprefix("\ufeff").split("\n"))
        trimmed = (_UP_TO_TRAILING_SPACES.findall(line)[0] for line in lines if not line.startswith("#"))
        # The last pattern that fits decides. Neighbours with the same verdict share one expression, which is faster.
        runs: list[tuple[bool, list[str]]] = []
        for pattern in filter(None, trimmed):
            ignores = not pattern.startswith("!")
            if not runs or runs[-1][0] != ignores:
                runs.append((ignores, []))
            runs[-1][1].append(pattern.removeprefix("!"))
        flags = re.DOTALL | re.IGNORECASE if ignore_case else re.DOTALL
        self._runs = [(ignores, *_compiled(patterns, flags)) for ignores, patterns in reversed(runs)]

    def verdict(self, name: str) -> bool | None:
        """Whether the patterns ignore this entry itself, or None if none fits. Its folders are not judged."""
        last_part = name.rfind("/", 0, -1) + 1
        for ignores, anchored, anywhere in self._runs:
            if anywhere.fullmatch(name, last_part) or anchored.fullmatch(name):
                return ignores
        return None


def _compiled(patterns: list[str], flags: re.RegexFlag) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One expression for whole names, and one for their last parts."""
    anchored, anywhere = [_NOTHING], [_NOTHING]
    for pattern in patterns:
        body = pattern.removesuffix("/")
        end = "/" if pattern.endswith("/") else "/?"
        if "/" in body:
            anchored.append(_path_expression(_split_at_slashes(body.removeprefix("/"))) + end)
        else:
            anywhere.append(_part_expression(body) + end)
    return re.compile("|".join(anchored), flags), re.compile("|".join(anywhere), flags)


def _split_at_slashes(pattern: str) -> list[str]:
    """A pattern split at its slashes. A slash inside brackets does not split it."""
    parts = [""]
    for token in _TOKEN.findall(pattern):
        if token in ("/", "\\/"):
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _path_expression(parts: list[str]) -> str:
    stretches = [""]
    for part in parts[:-1]:
        if _is_any_depth(part):
            stretches.append("")
        else:
            stretches[-1] += _part_expression(part) + "/"
    stretches[-1] += ".*[^/]" if _is_any_depth(parts[-1]) else _part_expression(parts[-1])
    return _joined_by_gaps(stretches, "(?:[^/]+/)*")


def _is_any_depth(part: str) -> bool:
    return len(part) > 1 and not part.strip("*")


def _part_expression(part: str) -> str:
    stretches = [""]
    for token in _TOKEN.findall(part):
        if token.startswith("*"):
            stretches.append("")
        elif token == "?":
            stretches[-1] += "[^/]"
        elif token in ("[", "\\"):
            return _NOTHING
        elif token.startswith("["):
            stretches[-1] += _set_expression(token[1:-1])
        else:
            stretches[-1] += re.escape(token[-1])
    expression = _joined_by_gaps(stretches, "[^/]*")
    return expression if any(stretches) else f"(?=[^/]){expression}"


def _joined_by_gaps(stretches: list[str], gap: str) -> str:
    """One expression for the stretches, with gaps between them.

    Each inner stretch takes its first place for good, so that no pattern can take exponential time.
    """
    if len(stretches) == 1:
        return stretches[0]
    first, *inner, last = stretches
    return first + "".join(f"(?>{gap}?{stretch})" for stretch in inner) + gap + last


def _set_expression(members: str) -> str:
    is_negated = members.startswith(("!", "^"))
    listed = "/"
    for name, low, high in _SET_MEMBER.findall(members[1:] if is_negated else members):
        if name:
            listed += re.escape(_NAMED_SETS.get(name, ""))
        else:
            listed += f"{re.escape(low)}-{re.escape(max(low, high))}"
    return f"[^{listed}]" if is_negated else f"(?!/)[{listed}]"
