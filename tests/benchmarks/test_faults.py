import asyncio
from collections import Counter

import pytest

from benchmarks.faults import commands, sequence
from benchmarks.faults.model import FAULTS
from benchmarks.faults.runner import run_seeds
from kognisant_lsp.core.base.operations import CreateFile
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.text import merge
from kognisant_lsp.core.workspace import applying, review
from kognisant_lsp.core.workspace.execution import harvest
from kognisant_lsp.core.workspace.execution.runner import Runner
from kognisant_lsp.lsp.edits import EditSender

# Commands take real time, so few even seeds are here: one or two for each method, each with several commands.
# Seed 8451 retypes a lone brace elsewhere, which an insertion must not follow.
SLICE = [*range(1, 48, 2), 8451, 56, 26, 4, 54, 62]
BARE_COPY_SEEDS = [seed for seed in range(800) if sequence.method_for(seed) == "bare_copy"]


def test_a_slice_of_the_seeds_passes_and_meets_every_kind_of_event():
    records = list(run_seeds(SLICE))
    assert not "\n\n".join(record.failure() for record in records if record.violation)
    met = sum((record.tally for record in records), Counter())
    kinds = ["save", "change on disk", "cancel", "accept some", "/undo", "kill", "hunks in applied"]
    kinds += ["type during kognisant/turn", "type during kognisant/apply", "edit crossed by typing"]
    kinds += ["type during a command", "file taken from a command", "file dropped"]
    kinds += [f"command step: {kind}" for kind in ("half move", "harm a bystander")]
    assert [kind for kind in kinds if not met[kind]] == []
    assert met["shutdown"] + met["shutdown while busy"], "which of the two it is depends on timing"
    assert sum(bool(met[f"stream fault: {fault}"]) for fault in FAULTS) > len(FAULTS) / 2


def merges_over_typing(patch):
    patch.setattr(merge._ChangesSince, "overlap", lambda *_: False)


def sends_no_version(patch):
    patch.setattr(EditSender, "_version", lambda *_: None)


def accepts_every_hunk(patch):
    chosen = review._chosen
    patch.setattr(review, "_chosen", lambda change, ids: chosen(change, None))


def applies_unasked(patch):
    patch.setattr(Session, "settings", lambda _, configured: configured.model_copy(update={"autonomy": "full"}))


def never_answers(patch):
    patch.setattr(sequence, "PATIENCE_SECONDS", 1)
    patch.setattr(Proposals, "accept", lambda *_, **__: asyncio.Future())


@pytest.mark.parametrize(
    ("break_the_server", "first_seed", "verdict"),
    [
        (merges_over_typing, 1, "the user's text was lost"),
        (sends_no_version, 53, "the user's text was lost"),
        (accepts_every_hunk, 17, "a change that was not accepted"),
        (applies_unasked, 1, "changed without an accept"),
        (never_answers, 1, "no answer came"),
    ],
)
def test_a_broken_server_is_caught(monkeypatch, break_the_server, first_seed, verdict):
    """Any seed may catch it. Starting at one that did saves time."""
    break_the_server(monkeypatch)
    assert_caught(range(first_seed, 600, 2), verdict)


def runs_commands_in_the_project(patch):
    patch.setattr(Runner, "run_on_draft", lambda runner, spec, *_, **__: runner.run_in_project(spec))


def proposes_half_a_move(patch):
    patch.setattr(harvest, "carried_off", lambda *_: set())
    patch.setattr(commands, "HALF_MOVES", ["mv {name} build/"])


def forgets_modes(patch):
    patch.setattr(applying, "CreateFile", lambda path, text, mode: CreateFile(path, text))


@pytest.mark.parametrize(
    ("break_the_server", "step", "verdict"),
    [
        (runs_commands_in_the_project, "harm a bystander", "an ignored or large file changed"),
        (proposes_half_a_move, "half move", "whose text would live on nowhere"),
        (forgets_modes, "script", "has mode 644, not 755"),
    ],
)
def test_a_server_that_mishandles_commands_is_caught(monkeypatch, break_the_server, step, verdict):
    break_the_server(monkeypatch)
    monkeypatch.setattr(commands, "ODDS", {step: 1})
    assert_caught(BARE_COPY_SEEDS, verdict)


def assert_caught(seeds, verdict):
    records = run_seeds(seeds)
    failure = next(record.failure() for record in records if verdict in (record.violation or ""))
    records.close()
    assert "-- step 1" in failure and "--replay" in failure
