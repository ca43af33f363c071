"""BM25 over a definition's name, place and text."""

import math
from collections.abc import Mapping, Sequence

from kognisant_lsp.core.workspace.index.entries import Entry
from kognisant_lsp.core.workspace.index.terms import Query, code_of

_SATURATION, _LENGTH_EFFECT = 1.2, 0.6
_USUAL_TEXT_CHARACTERS = 9 * 60
"""Sixty terms."""
_NAME_WEIGHT, _PLACE_WEIGHT = 1.5, 0.6


def rarity(holding: int, among: int) -> float:
    return math.log(1 + (max(among - holding, 0) + 0.5) / (holding + 0.5))


def scores(entries: Sequence[Entry], query: Query, rarities: Mapping[str, float]) -> list[float]:
    weights = {code_of(term): weight * rarities[term] for term, weight in query.items()}
    return [_score(entry, weights) for entry in entries]


def _score(entry: Entry, weights: Mapping[str, float]) -> float:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(entry.text_terms) / _USUAL_TEXT_CHARACTERS)
    score = 0.0
    for code, weight in weights.items():
        if count := entry.text_terms.count(code):
            score += weight * count * (_SATURATION + 1) / (count + damping)
        if code in entry.place_terms:
            score += weight * _PLACE_WEIGHT
    if name := entry.name_terms.split():
        # A name counts for more the more of it is asked for: `parse` is a better answer to "parse" than `parse_date`.
        found = [weights[code] for code in name if code in weights]
        score += _NAME_WEIGHT * sum(found) * len(found) / len(name)
    return score
