import asyncio
from collections import Counter

import pytest

from benchmarks.faults import sequence
from benchmarks.faults.model import FAULTS
from benchmarks.faults.runner import run_seeds
from kognisant_lsp.core.text import merge
from kognisant_lsp.core.turn.desk import Desk
from kognisant_lsp.core.turn.turn import Turn
from kognisant_lsp.core.workspace import review
from kognisant_lsp.lsp.edits import EditSender

# Seed 8451 retypes a lone brace elsewhere, which an insertion must not follow.
SLICE = [*range(40), 8451]


def test_a_slice_of_the_seeds_passes_and_meets_every_kind_of_event():
    records = list(run_seeds(SLICE))
    assert not "\n\n".join(record.failure() for record in records if record.violation)
    met = sum((record.tally for record in records), Counter())
    kinds = ["save", "change on disk", "cancel", "accept some", "/undo", "kill", "shutdown", "hunks in applied"]
    kinds += ["type during kognisant/turn", "type during kognisant/apply", "edit crossed by typing"]
    assert [kind for kind in kinds if not met[kind]] == []
    assert sum(bool(met[f"stream fault: {fault}"]) for fault in FAULTS) > len(FAULTS) / 2


def merges_over_typing(patch):
    patch.setattr(merge._ChangesSince, "overlap", lambda *_: False)


def sends_no_version(patch):
    patch.setattr(EditSender, "_version", lambda *_: None)


def accepts_every_hunk(patch):
    chosen = review._chosen
    patch.setattr(review, "_chosen", lambda change, ids: chosen(change, None))


def applies_unasked(patch):
    settings = Turn.settings.fget
    patch.setattr(Turn, "settings", property(lambda turn: settings(turn).model_copy(update={"autonomy": "full"})))


def never_answers(patch):
    patch.setattr(sequence, "PATIENCE_SECONDS", 1)
    patch.setattr(Desk, "accept", lambda *_: asyncio.Future())


@pytest.mark.parametrize(
    ("break_the_server", "verdict"),
    [
        (merges_over_typing, "the user's text was lost"),
        (sends_no_version, "the user's text was lost"),
        (accepts_every_hunk, "a change that was not accepted"),
        (applies_unasked, "changed without an accept"),
        (never_answers, "no answer came"),
    ],
)
def test_a_broken_server_is_caught(monkeypatch, break_the_server, verdict):
    break_the_server(monkeypatch)
    records = run_seeds(range(300))
    failure = next(record.failure() for record in records if verdict in (record.violation or ""))
    records.close()
    assert "-- step 1" in failure and "--replay" in failure
