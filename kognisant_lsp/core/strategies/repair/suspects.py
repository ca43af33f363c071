"""Ranking the definitions that may need the change: by what the tests ran, the stack, git, and their words."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.strategies.repair.failing_tests import Failure
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.tracing import Suspicion
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.index.code_index import CodeIndex, Hit
from kognisant_lsp.core.workspace.index.entries import Entry
from kognisant_lsp.core.workspace.index.terms import Query, query_of, terms_in

_SECONDS_TO_READ = 1.0
_MOST_TRACED_FILES, _MOST_SUSPECTS, _MOST_CALLERS = 40, 60, 3
# What each lead adds to a definition's score, in which the best match of words counts 1.
_RAN, _ON_THE_STACK, _NAMED, _IN_A_NAMED_FILE, _EDITED = 0.8, 0.5, 0.5, 0.5, 1.5
# What a score is multiplied by.
_NEVER_RAN, _NO_FUNCTION, _SHORTEST = 0.3, 0.4, 0.7
# What a function gets of its caller's score. A request names the code to change more often than a test does.
_CALLED, _CALLED_IN_A_FAILURE = 0.2, 0.6
_LINES_OF_A_LONG_FUNCTION, _MOST_FILES_OF_A_TINY_PROJECT = 30, 3
_LEAST_SHARE_OF_THE_BEST = 0.12


@dataclass(frozen=True)
class Leads:
    """All that points at code."""

    request: str
    """The user's words, or empty if the request is only to make the tests pass."""
    files: Sequence[Path] = ()
    """Those that the user named, or is in."""
    failure: Failure = field(default_factory=Failure)
    test_names: Sequence[str] = ()
    suspicion: Suspicion = field(default_factory=dict)
    edited: Mapping[Path, Set[int]] = field(default_factory=dict)
    """The rows that the user has changed since the last commit, if a check fails."""

    @property
    def query(self) -> Query:
        tests = self.failure.tests
        return query_of(
            (self.request, 1),
            (" ".join(self.test_names[:5]), 1),
            ("\n".join(each.code for each in tests), 1),
            ("\n".join(each.failed_line for each in tests), 0.5),
            (self.failure.symptoms, 0.25),
        )


@dataclass(frozen=True)
class Suspect:
    path: Path
    entry: Entry
    score: float


def rank_suspects(index: CodeIndex, draft: Draft, code: ProjectCode, leads: Leads) -> list[Suspect]:
    """Give the likeliest first. It blocks on the disk."""
    suspicion, frames = leads.suspicion, leads.failure.frames
    traced = sorted(suspicion, key=lambda path: -max(suspicion[path].values()))[:_MOST_TRACED_FILES]
    also = {*leads.files, *leads.edited, *traced, *(path for path, _ in frames)}
    hits = index.search(draft, leads.query, 0 if traced else _SECONDS_TO_READ, also)
    hits = [hit for hit in hits if not code.is_in_tests(hit.path, hit.entry.head)]
    ran = {hit: _suspicion_of(hit.entry, suspicion.get(hit.path, {})) for hit in hits}
    best_ran = max(ran.values(), default=0)
    best_words = max((hit.score for hit in hits if ran[hit] or not best_ran), default=0)
    named = set(re.findall(r"\w+", leads.request))
    scores: dict[tuple[Path, Entry], float] = {}
    for hit in hits:
        entry, score = hit.entry, min(hit.score / best_words, 1) if best_words else 0.0
        if best_ran:
            score = score + _RAN * ran[hit] / best_ran if ran[hit] else score * _NEVER_RAN
        depths = (depth for depth, (path, row) in enumerate(frames) if path == hit.path and row in entry.span)
        score += _ON_THE_STACK / (1 + next(depths, float("inf")) / 2)
        if _is_named(entry.own_name, named, leads.request):
            score += _NAMED
        if hit.path in leads.files:
            score += _IN_A_NAMED_FILE
        may_have_run = entry.kind == "value" or (entry.kind == "function" and (ran[hit] or not best_ran))
        if may_have_run and not leads.edited.get(hit.path, set()).isdisjoint(entry.span):
            score += _EDITED
        scores[hit.path, entry] = score * _prior(entry)
    if not best_ran:
        _add_callees(index, draft, code, scores, _CALLED_IN_A_FAILURE if leads.failure.symptoms else _CALLED)
    if not any(scores.values()) and len({path for path, _ in scores}) <= _MOST_FILES_OF_A_TINY_PROJECT:
        scores = {(path, entry): _prior(entry) for path, entry in scores}
    ranked = sorted(scores, key=lambda each: -scores[each])[:_MOST_SUSPECTS]
    return [
        Suspect(*each, scores[each]) for each in ranked if scores[each] > _LEAST_SHARE_OF_THE_BEST * scores[ranked[0]]
    ]


def weights_of_rows(code: ProjectCode, suspect: Suspect, leads: Leads) -> dict[int, float]:
    """How likely each row of a function is to be at or beside the fault."""
    texts, query, span = code.outline(suspect.path).texts, leads.query, suspect.entry.span
    ran = leads.suspicion.get(suspect.path, {})
    terms = {row: terms_in(texts[row]).keys() & query.keys() for row in span if row < len(texts)}
    rows_with = {term: sum(term in each for each in terms.values()) for term in set().union(*terms.values())}
    words = {row: sum(query[term] / rows_with[term] for term in each) for row, each in terms.items()}
    best_words, best_ran = max([1, *words.values()]), max((ran.get(row, 0) for row in span), default=0) or 1
    own = {
        row: words[row] / best_words
        + (row in ran) / 2
        + ran.get(row, 0) / best_ran
        + 2 * ((suspect.path, row) in leads.failure.frames)
        + 2 * (row in leads.edited.get(suspect.path, ()))
        for row in words
    }
    # A missing case belongs next to the lines that ran, and a line is understood only among its neighbours.
    return {row: sum(own.get(row + step, 0) / (1 + abs(step)) for step in range(-4, 5)) for row in own}


def _suspicion_of(entry: Entry, suspicion: Mapping[int | str, float]) -> float:
    if entry.kind != "function" or not suspicion:
        return 0
    return max(suspicion.get(at, 0) for at in (entry.own_name, *entry.span))


def _is_named(name: str, words: set[str], request: str) -> bool:
    """A plain word such as `total` names a function only where it is written as code."""
    is_plain = name.isalpha() and name[1:].islower()
    return name in words and (not is_plain or bool(re.search(rf"[`.#@]{name}\b|\b{name}[(`]", request)))


def _prior(entry: Entry) -> float:
    """More faults lie in more lines, and few lie outside functions."""
    size = min(len(entry.span) / _LINES_OF_A_LONG_FUNCTION, 1)
    return (_SHORTEST + (1 - _SHORTEST) * size) * (1 if entry.kind == "function" else _NO_FUNCTION)


def _add_callees(
    index: CodeIndex, draft: Draft, code: ProjectCode, scores: dict[tuple[Path, Entry], float], share: float
) -> None:
    """With no trace, what the likeliest functions call may have run too."""
    shares: dict[str, float] = {}
    for path, entry in sorted(scores, key=lambda each: -scores[each])[:_MOST_CALLERS][::-1]:
        body = "".join(code.lines(path)[entry.head + 1 : entry.stop])
        shares |= dict.fromkeys(re.findall(r"(\w+)\(", body), scores[path, entry] * share)
    callees: list[Hit] = index.named(draft, shares, 0) if any(shares.values()) else []
    callees = [hit for hit in callees if not code.is_in_tests(hit.path, hit.entry.head)]
    for hit in callees:
        namesakes = sum(each.entry.own_name == hit.entry.own_name for each in callees)
        key = hit.path, hit.entry
        scores[key] = scores.get(key, 0) + shares[hit.entry.own_name] / namesakes
