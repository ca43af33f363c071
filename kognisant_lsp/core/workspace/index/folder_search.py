"""Searching one workspace folder as a draft has it, for one request. All of it blocks.

The stored index answers for the files that are as it knows them. All others are read, for as long as time allows.
"""

import contextlib
import stat
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.file_kinds import belongs_to_tests, is_beside_the_product, is_code_name
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.draft import Layer
from kognisant_lsp.core.workspace.index.database import Database, stamp_of
from kognisant_lsp.core.workspace.index.entries import Entry
from kognisant_lsp.core.workspace.index.ranking import rarity, scores
from kognisant_lsp.core.workspace.index.terms import Query, code_of
from kognisant_lsp.core.workspace.project_files import names_of
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import VisibleFiles, can_be_named, list_entries

MOST_LISTED = 2000
_FEWEST_PARSED = 3
_MOST_TERMS, _MOST_POSTINGS, _MOST_CANDIDATES = 64, 8000, 150
_MOST_CHARACTERS_READ = 8_000_000


class FolderSearch:
    def __init__(
        self, root: Path, layer: Layer, database: Database | None, parse: Callable[[str, Lines], list[Entry]]
    ) -> None:
        self.is_partial = False
        """Whether files that the index lacks were left unread."""
        self._root, self._layer, self._database, self._parse = root, layer, database, parse
        self._visible = VisibleFiles(root)
        self._layered = {name for name in names_of(root, layer.paths()) if is_code_name(name)}
        self._parsed: dict[str, list[Entry]] = {}

    def ranked(
        self, query: Query, seconds: float, also: Collection[str] = (), *, by_name: bool = False, start: str = ""
    ) -> list[tuple[float, Entry]]:
        """Give candidates with their scores, all definitions of the files in `also`, and those named `start`…"""
        held = {term: self._database.holding(code_of(term)) if self._database else 0 for term in query}
        stored = self._stored_candidates(held, by_name=by_name)
        stored += self._database.starting_with(start, _MOST_CANDIDATES) if self._database and start else []
        is_current = {name: self._is_indexed(name) for name in {entry.file for entry in stored}}
        asked = self._visible.among([name for name in also if is_code_name(name)]) if also else set()
        asked = {name for name in asked if self._may_read(name)}
        entries = {entry for entry in stored if is_current[entry.file] and self._may_read(entry.file)}
        for name in asked:
            entries.update(self._entries_in(name))
        changed = [name for name, is_so in is_current.items() if not is_so]
        unread = [name for name in (*changed, *self._unindexed) if by_name or not belongs_to_tests(name)]
        self._read_the_likeliest(dict.fromkeys(unread), query, seconds)
        fresh = [entry for each in self._parsed.values() for entry in each]
        among = len(fresh) + (self._totals[1] if self._totals else max(held.values(), default=0))
        codes = {term: code_of(term) for term in query}
        rarities = {
            term: rarity(held[term] + sum(code in each.text_terms or code in each.place_terms for each in fresh), among)
            for term, code in codes.items()
        }
        candidates = sorted({*entries, *fresh})
        return list(zip(scores(candidates, query, rarities), candidates, strict=True))

    @cached_property
    def listing(self) -> tuple[list[str], bool]:
        """The shallowest names, and whether they are all. A large folder with an index is not listed."""
        if self._totals and self._totals[0] > MOST_LISTED:
            return [], False
        return list_entries(self._layer, self._root, self._root, MOST_LISTED)

    @cached_property
    def _totals(self) -> tuple[int, int] | None:
        return self._database.totals() if self._database else None

    @cached_property
    def _unindexed(self) -> list[str]:
        names, is_whole = self.listing
        self.is_partial |= not is_whole
        layered = self._visible.among(self._layered) if self._layered and not is_whole else set()
        return [*sorted(layered), *(name for name in names if is_code_name(name) and not self._is_indexed(name))]

    def _stored_candidates(self, held: Mapping[str, int], *, by_name: bool) -> list[Entry]:
        """The rarest terms choose them. A common one would have all of a large project ranked, and says little."""
        terms: list[str] = []
        for term in sorted(filter(held.get, held), key=held.__getitem__)[:_MOST_TERMS]:
            if sum(held[each] for each in (*terms, term)) <= _MOST_POSTINGS:
                terms.append(term)
        if not (self._database and terms):
            return []
        return self._database.best(map(code_of, terms), _MOST_CANDIDATES, by_name=by_name)

    def _read_the_likeliest(self, names: Iterable[str], query: Query, seconds: float) -> None:
        """Reading is far quicker than parsing, so the files' texts say which to parse first."""
        started, texts, size = time.monotonic(), dict[str, str](), 0
        waiting = [name for name in names if name not in self._parsed]
        for name in sorted(waiting, key=lambda name: -sum(term in name.lower() for term in query)):
            if len(texts) >= _FEWEST_PARSED and (
                time.monotonic() - started > seconds / 2 or size > _MOST_CHARACTERS_READ
            ):
                self.is_partial = True
                break
            if self._may_read(name):
                texts[name] = f"{name} {name} {''.join(self._lines(name))}".lower()
                size += len(texts[name])
        likelihood = dict.fromkeys(texts, 0.0)
        for term in sorted(query, key=query.__getitem__, reverse=True)[:_MOST_TERMS]:
            counts = {name: count for name, text in texts.items() if (count := text.count(term))}
            for name, count in counts.items():
                share = count / (count + 2) / (2 if is_beside_the_product(name) else 1)
                likelihood[name] += query[term] * rarity(len(counts), len(texts)) * share
        for number, name in enumerate(sorted(texts, key=lambda name: -likelihood[name])):
            if number >= _FEWEST_PARSED and time.monotonic() - started > seconds:
                self.is_partial = True
                break
            self._entries_in(name)

    def _entries_in(self, name: str) -> list[Entry]:
        if self._database and name not in self._parsed and self._is_indexed(name):
            return self._database.entries_in(name)
        if name not in self._parsed:
            self._parsed[name] = self._parse(name, self._lines(name))
        return self._parsed[name]

    def _is_indexed(self, name: str) -> bool:
        if self._database and name not in self._layered:
            with contextlib.suppress(OSError):
                return self._database.stamp(name) == stamp_of((self._root / name).lstat())
        return False

    def _may_read(self, name: str) -> bool:
        """A link may lead to a hidden file, or out of the workspace."""
        with contextlib.suppress(OSError):
            if not stat.S_ISREG((self._root / name).lstat().st_mode):
                return False
        return can_be_named(name) and self._visible.shows(name) and not is_secret(self._root / name)

    def _lines(self, name: str) -> Lines:
        try:
            return self._layer.read(self._root / name) or ()
        except Refusal:
            return ()
