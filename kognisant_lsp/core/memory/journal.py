"""The journal: what turns and pipelines noted, found by its words, and forgotten when nothing asks for it.

Every method blocks, and is safe from any thread. Only `add` raises, and only `add` creates anything.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import encodable
from kognisant_lsp.core.memory.journal_file import DamagedError, JournalFile
from kognisant_lsp.core.storage.files import ProjectState, Warn

if TYPE_CHECKING:
    from sqlite3 import Connection

Kind = Literal["episodic", "semantic"]

TELEMETRY = "telemetry"
LONGEST_ENTRY = 8000
MOST_TAGS = 16
LONGEST_TAG = 80
MOST_ENTRIES = 5000
MOST_TEXT_BYTES = 4 * 2**20
MOST_TELEMETRY = 50
MOST_QUERY_WORDS = 64
_HOUR = 3600
_EPISODE_SECONDS = 72 * _HOUR
_RECALL_SECONDS = 24 * _HOUR
_DECAY = 0.98
_LEAST_IMPORTANCE = 0.05

_COLUMNS = "id, kind, entries.content, entries.tags, importance, created, recalled"
_BYTES = "length(CAST(content || tags AS BLOB))"
# Tags are stored one a line.
_HAS_TAG = "instr(char(10) || entries.tags || char(10), char(10) || ? || char(10))"


@dataclass(frozen=True)
class Entry:
    id: int
    kind: Kind
    content: str
    tags: tuple[str, ...]
    importance: float
    created: datetime
    recalled: datetime | None


class Journal:
    def __init__(self, state: ProjectState, clock: Clock, warn: Warn) -> None:
        self._file = JournalFile(state, warn)
        self._clock = clock
        self._mask = state.mask

    def add(self, content: str, tags: Sequence[str], importance: float, kind: Kind = "episodic") -> None:
        """Store an entry. Raises a Refusal for one past a limit, and a StorageError if it cannot be saved."""
        _refuse_unfit(content, tags, importance)
        content, tags = self._mask(content), [*map(self._mask, tags)]
        now = self._now()
        row = (kind, encodable(content), "\n".join(sorted(set(map(_tag, tags)) - {""})), importance, now, now)

        def insert(db: Connection) -> bool:
            added = db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row)
            _thin_telemetry(db, kind, MOST_TELEMETRY)
            _make_room(db, added.lastrowid)
            return True

        self._file.write(insert)

    def recall(self, query: str, limit: int) -> list[Entry]:
        """Give what `search` finds, and mark it as recalled."""
        entries = self.search(query, limit)
        self.mark_recalled(entries)
        return entries

    def search(self, query: str, limit: int, without: Sequence[str] = ()) -> list[Entry]:
        """Find the entries with any word of `query` and no tag of `without`, the best match first."""
        words = list(dict.fromkeys(re.findall(r"\w+", query[:LONGEST_ENTRY])))[:MOST_QUERY_WORDS]
        if not words:
            return []
        return self._select(
            f"words JOIN entries ON id = words.rowid WHERE words MATCH ? {f'AND NOT {_HAS_TAG} ' * len(without)}"
            "ORDER BY bm25(words) * (1 + importance), id DESC",
            [" OR ".join(f'"{word}"' for word in words), *map(_tag, without)],
            limit,
        )

    def mark_recalled(self, entries: Sequence[Entry]) -> None:
        if rows := [(self._now(), entry.id) for entry in entries]:
            self._file.maintain(lambda db: db.executemany("UPDATE entries SET recalled = ? WHERE id = ?", rows))

    def forget_tagged(self, tag: str) -> None:
        self._file.maintain(lambda db: db.execute(f"DELETE FROM entries WHERE {_HAS_TAG}", (_tag(tag),)))

    def has_seen(self, text: str) -> bool:
        """Whether an entry contains exactly this text."""
        return bool(self._select("entries WHERE instr(content, ?)", [encodable(self._mask(text))], 1))

    def count_episodes(self) -> int:
        count = "SELECT count(*) FROM entries WHERE kind = 'episodic'"
        return self._file.read(lambda db: int(db.execute(count).fetchone()[0])) or 0

    def consolidate(self, keep: int | None = None) -> int:
        """Make the episodes older than 72 hours, and the oldest beyond `keep`, semantic. Gives their number.

        Their text stays whole, for `has_seen`. Repeats become one entry, and so does all the telemetry among them.
        """

        def promote(db: Connection) -> int:
            promoted = db.execute(
                "UPDATE entries SET kind = 'semantic' WHERE kind = 'episodic' AND (created < ? OR id NOT IN "
                "(SELECT id FROM entries WHERE kind = 'episodic' ORDER BY id DESC LIMIT ?))",
                (self._now() - _EPISODE_SECONDS, _limit(MOST_ENTRIES if keep is None else keep)),
            ).rowcount
            if promoted:
                _thin_telemetry(db, "semantic", 1)
                _merge_repeats(db)
            return promoted

        return self._file.maintain(promote) or 0

    def decay(self) -> int:
        """Fade what was not recalled in the last day, each entry at most once an hour. Gives the number deleted."""

        def fade(db: Connection) -> int:
            now = self._now()
            db.execute(
                "UPDATE entries SET importance = importance * ?, decayed = ? "
                "WHERE decayed <= ? AND (recalled IS NULL OR recalled <= ?)",
                (_DECAY, now, now - _HOUR, now - _RECALL_SECONDS),
            )
            return db.execute("DELETE FROM entries WHERE importance < ?", (_LEAST_IMPORTANCE,)).rowcount

        return self._file.maintain(fade) or 0

    def _select(self, source: str, values: Sequence[str], limit: int) -> list[Entry]:
        statement = f"SELECT {_COLUMNS} FROM {source} LIMIT {_limit(limit)}"
        return self._file.read(lambda db: [_entry(*row) for row in db.execute(statement, values)]) or []

    def _now(self) -> float:
        return self._clock.now().timestamp()


def _refuse_unfit(content: str, tags: Sequence[str], importance: float) -> None:
    if not content.strip() or len(content) > LONGEST_ENTRY:
        raise Refusal(f"A journal entry needs some text, of at most {LONGEST_ENTRY:,} characters.")
    if isinstance(tags, str) or len(tags) > MOST_TAGS or any(len(tag) > LONGEST_TAG for tag in tags):
        raise Refusal(f"A journal entry takes a list of at most {MOST_TAGS} tags, of at most {LONGEST_TAG} characters.")
    if not 0 <= importance <= 1:
        raise Refusal("A journal entry's importance is a number from 0 to 1.")


def _thin_telemetry(db: Connection, kind: Kind, keep: int) -> None:
    newest_first = f"SELECT id FROM entries WHERE kind = ? AND {_HAS_TAG} ORDER BY id DESC"
    db.execute(f"DELETE FROM entries WHERE id IN ({newest_first} LIMIT -1 OFFSET ?)", (kind, TELEMETRY, keep))


def _merge_repeats(db: Connection) -> None:
    """Merge equal entries into the newest, which becomes as important and as lately recalled as any of them."""
    repeats = db.execute(
        "SELECT max(importance), max(recalled), max(id), content, tags FROM entries WHERE kind = 'semantic' "
        "GROUP BY content, tags HAVING count(*) > 1"
    ).fetchall()
    db.executemany("UPDATE entries SET importance = ?, recalled = ? WHERE id = ?", [row[:3] for row in repeats])
    db.execute(
        "DELETE FROM entries WHERE kind = 'semantic' AND id NOT IN "
        "(SELECT max(id) FROM entries WHERE kind = 'semantic' GROUP BY content, tags)"
    )


def _make_room(db: Connection, newest: int | None) -> None:
    """Delete the least important entries past a limit, the oldest first, but never the one just added."""
    count, size = db.execute(f"SELECT count(*), total({_BYTES}) FROM entries").fetchone()
    if count <= MOST_ENTRIES and size <= MOST_TEXT_BYTES:
        return
    others = db.execute(f"SELECT id, {_BYTES} FROM entries WHERE id != ? ORDER BY importance, id", (newest,))
    for number, its_size in others.fetchall():
        db.execute("DELETE FROM entries WHERE id = ?", (number,))
        count, size = count - 1, size - (its_size or 0)
        if count <= MOST_ENTRIES and size <= MOST_TEXT_BYTES:
            return


def _entry(*row: Any) -> Entry:
    number, kind, content, tags, importance, created, recalled = row
    if not (kind in ("episodic", "semantic") and isinstance(content, str) and isinstance(tags, str)):
        raise DamagedError
    try:
        times = _moment(created), None if recalled is None else _moment(recalled)
        return Entry(number, kind, content, tuple(tags.splitlines()), float(importance), *times)
    except (TypeError, ValueError, OverflowError, OSError) as error:
        raise DamagedError from error


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def _limit(wanted: int) -> int:
    """Bring a limit into range, since SQLite takes a negative one for none."""
    return int(max(0, min(wanted, MOST_ENTRIES)))


def _tag(text: str) -> str:
    return " ".join(encodable(text).split())
