"""Usage: python -m benchmarks.reply_replay FOLDER... It exits with 1 if a target is missed."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random

from benchmarks.reply_replay.functions import Function, functions_by_file
from benchmarks.reply_replay.slips import Case, cases_for
from kognisant_lsp.core.syntax.blocks import enclosing_block
from kognisant_lsp.core.syntax.outcomes import Placed, Placement, Prose
from kognisant_lsp.core.syntax.passage import Passage, ShownFile
from kognisant_lsp.core.syntax.placing import place_in_files, place_in_passage

LEAST_SHARE_PLACED = 0.98
MAY_START_A_FUNCTION = re.compile(
    r"\b(?:function|def|fn|class|struct|enum|type|record|interface|impl|void)\b|=>|^\s*[@#/*-]|\{\s*$"
)
Tally = Counter[tuple[str, str, str]]
"""By language, slip and result."""


def sample(folders: Sequence[Path], count: int, random: Random) -> Iterator[tuple[Function, Function | None]]:
    """Up to `count` functions of each language, each with the one right after it."""
    by_language = defaultdict(list)
    for folder in folders:
        for functions in functions_by_file(folder):
            for each in functions:
                after = next((other for other in functions if other.start >= each.stop), None)
                is_next = (
                    after and after.margin == each.margin and not "".join(each.lines[each.stop : after.start]).strip()
                )
                by_language[each.dialect.name].append((each, after if is_next else None))
    for _, pairs in sorted(by_language.items()):
        yield from sorted(random.sample(pairs, min(count, len(pairs))), key=lambda pair: pair[0].path)


def replay(folders: Sequence[Path], count: int, seed: int, tell: Callable[[str], object]) -> Tally:
    tally: Tally = Counter()
    random = Random(seed)
    for function, following in sample(folders, count, random):
        language, where = function.dialect.name, f"{function.path}:{function.head + 1}"
        rows = {function.start, function.head}
        if not MAY_START_A_FUNCTION.search(function.lines[function.body]) and function.lines[function.body].strip():
            rows.add(function.body)
        if language != "Python":
            rows.add(function.stop - 1)
        blocks = {enclosing_block(function.path.name, function.lines, row) for row in rows}
        tally[language, "block", "correct" if blocks == {function.span} else "wrong"] += 1
        if blocks != {function.span}:
            tell(f"block: {where}: {blocks}, not {function.span}")
        for case in cases_for(function, following, random):
            placement = _placed(function, case)
            result = _judged(case, placement)
            tally[language, case.slip, result] += 1
            if result != "correct":
                tell(f"{result}: {case.slip}: {where}: {getattr(placement, 'reason', type(placement).__name__)}")
    return tally


def _placed(function: Function, case: Case) -> Placement:
    name, request = function.path.name, f"Add a trace call at the start of {function.name}."
    if case.is_guided:
        return place_in_files([ShownFile(name, function.lines, (case.span,))], [case.reply], request)
    return place_in_passage(Passage(name, function.lines, case.span), case.reply, request)


def _judged(case: Case, placement: Placement) -> str:
    """For a reply that holds no whole function, leaving the file alone is correct."""
    if isinstance(placement, Placed):
        return "correct" if list(placement.texts.values()) == [case.expected] else "wrong"
    if case.slip == "prose":
        return "correct" if isinstance(placement, Prose) else "refused"
    return "correct" if case.expected is None else "refused"


def _count(tally: Tally, result: str, language: str = "", slips: Sequence[str] = ()) -> int:
    return sum(
        n
        for key, n in tally.items()
        if key[2] == result and language in ("", key[0]) and (not slips or key[1] in slips)
    )


def _slips(tally: Tally, *, are_whole: bool) -> list[str]:
    slips = dict.fromkeys(slip for _, slip, _ in tally if slip != "block")
    return [slip for slip in slips if (slip not in ("cut short", "last line lost", "prose")) == are_whole]


def share_placed(tally: Tally, language: str = "") -> float:
    counts = [
        _count(tally, result, language, _slips(tally, are_whole=True)) for result in ("correct", "refused", "wrong")
    ]
    return counts[0] / max(1, sum(counts))


def meets_the_targets(tally: Tally) -> bool:
    languages = {language for language, _, _ in tally}
    return (
        bool(tally)
        and not _count(tally, "wrong")
        and all(share_placed(tally, each) >= LEAST_SHARE_PLACED for each in languages)
    )


def report(tally: Tally) -> str:
    slips = [*_slips(tally, are_whole=True), *_slips(tally, are_whole=False)]
    results = ("correct", "refused", "wrong")
    rows = ["| Language | Functions | Block right | Correct | Refused | Wrong | Placed |", "|---" * 7 + "|"]
    for language in [*sorted({language for language, _, _ in tally}), ""]:
        right, wrong = (_count(tally, result, language, ["block"]) for result in ("correct", "wrong"))
        counts = " | ".join(f"{_count(tally, result, language, slips):,}" for result in results)
        rows.append(
            f"| {language or 'All'} | {right + wrong:,} | {right:,} | {counts} | {share_placed(tally, language):.1%} |"
        )
    rows += ["", "| Reply | Correct | Refused | Wrong |", "|---" * 4 + "|"]
    rows += [
        f"| {slip} | {' | '.join(f'{_count(tally, result, slips=[slip]):,}' for result in results)} |" for slip in slips
    ]
    return "\n".join(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="folders of real code")
    parser.add_argument("--functions", type=int, default=100, help="how many to take of each language")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if missing := [folder for folder in arguments.folders if not folder.is_dir()]:
        parser.error(f"{missing[0]} is not a folder")
    tally = replay(arguments.folders, arguments.functions, arguments.seed, lambda line: print(line, file=sys.stderr))
    print(report(tally))
    return 0 if meets_the_targets(tally) else 1


if __name__ == "__main__":
    sys.exit(main())
