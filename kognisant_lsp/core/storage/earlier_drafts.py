"""The proposals that were pending as turns began, for rewinding. They live in the home folder, as drafts do."""

import contextlib
import hashlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.storage.drafts import UNDO_LIFETIME, StoredReview
from kognisant_lsp.core.storage.files import Warn, delete_if_there, encode_json, read_json, saving

VERSION = 1
MOST_KEPT = 200


class EarlierDrafts:
    """One project's. A draft is named by its content, so turns that leave it alone share a file."""

    def __init__(self, drafts_folder: Path, warn: Warn) -> None:
        self._folder = drafts_folder / "earlier"
        self._warn = warn

    def add(self, review: StoredReview) -> str:
        data = encode_json({"version": VERSION, **review.model_dump(exclude_defaults=True)})
        draft_id = hashlib.sha256(data).hexdigest()[:24]
        with saving(path := self._folder / f"{draft_id}.json"):
            write_whole(path, data, private=True)
        return draft_id

    def get(self, draft_id: str) -> StoredReview | None:
        """Give None for one that is no longer kept, or is damaged."""
        document = read_json(self._folder / f"{draft_id}.json", self._warn) if draft_id.isalnum() else {}
        with contextlib.suppress(ValidationError):
            review = StoredReview.model_validate(document)
            if document.get("version") == VERSION and all(file.is_consistent() for file in review.files):
                return review
        return None

    def delete(self, draft_ids: Iterable[str]) -> None:
        for draft_id in filter(str.isalnum, draft_ids):
            delete_if_there(self._folder / f"{draft_id}.json")

    def delete_old(self, now: datetime) -> None:
        with contextlib.suppress(OSError):
            newest_first = sorted(((path.stat().st_mtime, path) for path in self._folder.glob("*.json")), reverse=True)
            for number, (modified, path) in enumerate(newest_first):
                if number >= MOST_KEPT or now.timestamp() - modified > UNDO_LIFETIME.total_seconds():
                    path.unlink()
