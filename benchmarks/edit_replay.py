"""Replay hunks from git history as `edit_file` calls: .venv/bin/python -m benchmarks.edit_replay REPOSITORY..."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from benchmarks.edit_replay_history import Change, changes_in, git
from benchmarks.edit_replay_slips import FORGIVEN, TO_BE_REFUSED, Call
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.edit_file import EditFile
from kognisant_lsp.core.tools.tool import ToolContext
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import Folders

LEAST_CORRECT = 0.99
Counts = dict[str, Counter[str]]
_TRAILING_SPACE = re.compile(r"[ \t]+(?=\r?$)", re.MULTILINE)


def edited(call: Call, root: Path) -> str | None:
    """The file as the draft has it after the call, or None if that was refused."""
    change, draft = call.change, Draft(Buffers())
    (path := root / change.name).write_bytes((change.above + change.old + change.below).encode())
    tool = EditFile(path=change.name, old_text=call.old_text, new_text=call.new_text)
    try:
        tool.work(ToolContext(draft, Folders([root]), {}, 10_000))
    except Refusal:
        return None
    return "".join(draft.read(path))


def verdict(call: Call, result: str | None) -> str:
    if result is None:
        return "refused"
    change = call.change
    middle, wanted = result[len(change.above) : len(result) - len(change.below)], change.new
    if result != change.above + middle + change.below:
        return "wrong"
    if call.ignores_trailing_space:
        middle, wanted = _TRAILING_SPACE.sub("", middle), _TRAILING_SPACE.sub("", wanted)
    return "correct" if middle == wanted else "wrong"


def is_unique(change: Change) -> bool:
    """Whether the old lines are in the file once, white space aside."""
    whole, old = ("".join(text.split()) for text in (change.above + change.old + change.below, change.old))
    return bool(old) and whole.find(old) == whole.rfind(old)


def names_another_place(call: Call) -> bool:
    """The slip has made it a faultless call for other lines, which no tool could know."""
    change = call.change
    whole = f"{change.above}{change.old}{change.below}\n".replace("\r\n", "\n")
    above, found, _ = whole.partition(call.old_text)
    return bool(found) and above.count("\n") != change.above.count("\n")


def replay(changes: Iterable[Change]) -> Counts:
    counts: Counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for change in changes:
            unique = is_unique(change)
            for name, slip in (FORGIVEN | TO_BE_REFUSED).items():
                if (call := slip(change)) is None:
                    continue
                found = verdict(call, edited(call, Path(folder).resolve()))
                if found == "wrong" and names_another_place(call):
                    found = "other place"
                elif found == "wrong":
                    print(f"Wrong: {change.origin}, {name}: {call.old_text!r} to {call.new_text!r}", file=sys.stderr)
                counts[name].update(["calls", found, *["unique", f"unique {found}"] * unique])
    return counts


def report(counts: Counts) -> str:
    def row(name: str, each: Counter[str], *, is_forgiven: bool = True) -> str:
        figures = [f"{each[kind]:,}" for kind in ("calls", "correct", "refused", "other place", "wrong")]
        share = f"{each['unique correct'] / each['unique']:.1%}" if is_forgiven and each["unique"] else ""
        return f"| {' | '.join([name, *figures, share])} |"

    head = ["| Call | Calls | Correct | Refused | Other place | Wrong | Correct where unique |", "| --- " * 7 + "|"]
    rows = [*(row(name, counts[name]) for name in FORGIVEN), row("**All of those**", forgiven(counts))]
    return "\n".join([*head, *rows, *(row(name, counts[name], is_forgiven=False) for name in TO_BE_REFUSED)])


def forgiven(counts: Counts) -> Counter[str]:
    return sum((counts[name] for name in FORGIVEN), Counter())


def meets_the_targets(counts: Counts) -> bool:
    total = forgiven(counts)
    return not any(each["wrong"] for each in counts.values()) and (
        total["unique correct"] >= LEAST_CORRECT * total["unique"] > 0
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.edit_replay", description="See docs/faults.md.")
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--hunks", type=int, default=400, metavar="N", help="from each repository")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for repository in arguments.repositories:
        try:
            print(f"{repository} at {git(repository, 'rev-parse', '--short=10', 'HEAD').decode().strip()}")
        except subprocess.CalledProcessError:
            parser.error(f"{repository} is not a git repository with commits")
    each = (islice(changes_in(path, arguments.seed), arguments.hunks) for path in arguments.repositories)
    counts = replay(chain.from_iterable(each))
    print(report(counts))
    return 0 if meets_the_targets(counts) else 1


if __name__ == "__main__":
    sys.exit(main())
