"""Reading what a recorded run of tests has left in its folder: the lines that ran. It blocks on the disk.

The tests could write anything there, so only numbers and names are taken from it.
"""

import contextlib
import json
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kognisant_lsp.core.text.lines import Lines

Spot = tuple[str, int | str]
"""A file as the runner names it, and a row in it or, where the runner compiled the file first, a function's name."""
_MOST_BYTES, _MOST_ROWS_A_BLOCK = 100_000_000, 2000
_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ ([1-9]\d*)$", re.MULTILINE)
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError)


def suspicion_from_traces(folder: Path, restored: Callable[[str], str]) -> dict[Spot, float]:
    """Ochiai's measure for each line of Python: 1 if all failing tests ran it and no other did."""
    by_failing: Counter[Spot] = Counter()
    by_all: Counter[Spot] = Counter()
    failing = 0
    for line in (line for text in _texts(folder, "trace-*.jsonl") for line in text.splitlines()):
        with contextlib.suppress(*_MALFORMED):
            test = json.loads(line)
            files = {restored(name): numbers for name, numbers in test["lines"].items()}
            spots = [(name, int(number) - 1) for name, numbers in files.items() for number in numbers]
            by_all.update(spots)
            if test["failed"] and spots:
                by_failing.update(spots)
                failing += 1
    return {spot: count / math.sqrt(failing * by_all[spot]) for spot, count in by_failing.items()}


def suspicion_from_counts(by_failing: Mapping[Spot, int], by_all: Mapping[Spot, int]) -> dict[Spot, float]:
    """The like for Go and Node, which count a whole run: the failing tests' share of the times that a line ran."""
    return {spot: math.sqrt(count / max(count, by_all.get(spot, 0))) for spot, count in by_failing.items()}


def counts_in(folder: Path, restored: Callable[[str], str], lines_of: Callable[[str], Lines | None]) -> Counter[Spot]:
    """How often each line ran. `lines_of` gives the text of a file of the project, and None for any other."""
    counts: Counter[Spot] = Counter()
    for name, first, last, count in (each for text in _texts(folder, "go.cover") for each in _GO_BLOCK.findall(text)):
        # A block starts on the line of its condition, which ran whether or not the block did.
        rows = range(min(int(first), int(last) - 1), int(last))[:_MOST_ROWS_A_BLOCK]
        counts.update({(name, row): int(count) for row in rows})
    for text in _texts(folder, "v8/coverage-*.json"):
        with contextlib.suppress(*_MALFORMED):
            for script in json.loads(text)["result"]:
                name = restored(unquote(re.sub(r"^file://(?:/(?=[A-Za-z]:))?|\?.*", "", script["url"])))
                if "/node_modules/" not in name and not name.startswith("node:") and (lines := lines_of(name)):
                    counts.update({(name, at): count for at, count in _of_script(script["functions"], lines).items()})
    return +counts


def _of_script(functions: list[Any], lines: Lines) -> dict[int | str, int]:
    ends = list(accumulate(len(line.encode("utf-16-le", errors="replace")) // 2 for line in lines))
    if abs(functions[0]["ranges"][0]["endOffset"] - ends[-1]) > 1:  # It was compiled, or has a BOM.
        named = (each for each in functions if each["functionName"])
        return {re.split(r"[ .]", each["functionName"])[-1]: int(each["ranges"][0]["count"]) for each in named}
    starts = [start + len(line) - len(line.lstrip()) for start, line in zip([0, *ends], lines, strict=False)]
    counts: dict[int | str, int] = {}
    for function in functions[1:]:  # Outer ones come first. The first is the file, which runs when it is imported.
        for number, block in enumerate(function["ranges"]):
            first = bisect_left(starts, block["startOffset"]) if number else bisect_right(ends, block["startOffset"])
            counts |= dict.fromkeys(range(first, bisect_left(starts, block["endOffset"])), int(block["count"]))
    return counts


def _texts(folder: Path, pattern: str) -> Iterator[str]:
    room = _MOST_BYTES
    for path in sorted(folder.glob(pattern)):
        with contextlib.suppress(OSError):
            is_plain = path.is_file() and not path.is_symlink() and not path.parent.is_symlink()
            if is_plain and (room := room - path.stat().st_size) >= 0:
                yield path.read_text("utf-8", errors="replace")
