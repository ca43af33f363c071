"""Splitting text and names into the terms that are compared: `parseHeaders` is `pars`, `head` and `parseheaders`."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

_NAME = re.compile(r"[^\W\d]\w{1,60}")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ation|ated|ating|ates?|ions?|ings?|ies|ied|ers?|e[ds]|(?<!s)s|[ey])$")
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """an and are as at be but by can do does for from has have how if in into is it its of on or should so that the
        this to was we what when which why will with def func function const let var return self else import""",
    )
)
_MOST_REPEATS = 4

Query = Mapping[str, float]
"""Terms, each with its weight."""


def terms_in(text: str) -> Counter[str]:
    terms: Counter[str] = Counter()
    for name, count in Counter(_NAME.findall(text)).items():
        for term in _terms_of_name(name):
            terms[term] += count
    return terms


def query_of(*weighted_texts: tuple[str, float]) -> dict[str, float]:
    """A term's weight is the sum of those of the texts that hold it."""
    query: dict[str, float] = {}
    for text, weight in weighted_texts:
        for term in terms_in(text):
            query[term] = query.get(term, 0) + weight
    return query


def code_of(term: str) -> str:
    """What stands for a term in the index, which thus holds none of the code's text, and so none of its secrets."""
    return f"{zlib.crc32(term.encode(errors='replace')):08x}"


def coded(text: str) -> str:
    """The codes of a text's terms with spaces between, so that `count` tells how often one occurs."""
    return " ".join(code_of(term) for term, count in terms_in(text).items() for _ in range(min(count, _MOST_REPEATS)))


@lru_cache(maxsize=8192)
def _terms_of_name(name: str) -> tuple[str, ...]:
    parts = [part.lower() for part in _PART.findall(name)]
    stems = [_ENDING.sub("", part) for part in parts if len(part) > 1 and part not in _EMPTY_WORDS]
    return (*stems, "".join(parts)) if len(parts) > 1 else tuple(stems)
