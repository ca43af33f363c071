"""The definitions, bodies and decorators that a proposal takes away, whoever drafted it. It parses, so it blocks."""

from collections.abc import Sequence
from itertools import islice

from kognisant_lsp.core import syntax
from kognisant_lsp.core.workspace.file_draft import FileDraft

_MOST_FILES_PARSED = 100


class Losses:
    """Names what one draft's changes take away. A file is parsed again only when its hunks have changed."""

    def __init__(self) -> None:
        self._by_hunks: dict[tuple[str, ...], tuple[str, ...]] = {}

    def of(self, changes: Sequence[FileDraft]) -> list[tuple[FileDraft, str]]:
        """Give a sentence for each loss, with its file. A deleted file speaks for itself."""
        edited = (each for each in changes if each.text is not None and any(hunk.old for hunk in each.hunks))
        keyed = {_applicable_ids(each): each for each in islice(edited, _MOST_FILES_PARSED)}
        known = self._by_hunks
        found = {key: known[key] if key in known else _in_file(change) for key, change in keyed.items()}
        if found.keys() - known.keys():
            syntax.forget_parsed_files()
        self._by_hunks = found
        return [(keyed[key], sentence) for key, sentences in found.items() for sentence in sentences]


def _applicable_ids(change: FileDraft) -> tuple[str, ...]:
    return str(change.path), *(hunk.id for hunk in change.hunks if not hunk.conflict)


def _in_file(change: FileDraft) -> tuple[str, ...]:
    return syntax.guard.named_losses(change.path.name, change.base or (), change.text or ())
