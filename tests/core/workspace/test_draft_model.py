"""Random work on a draft, held against two dicts: what the disk has, and what the agent should see."""

import tempfile
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from kognisant_lsp.core.text.lines import split_lines
from tests.core.workspace.project import Project

NAMES = ["a", "b", "c", "sub/d"]
names = st.sampled_from(NAMES)
places = st.integers(0, 6)
steps = st.lists(st.tuples(st.sampled_from(["write", "delete", "move", "move"]), names, names, places), max_size=4)


def view(draft, root):
    return {name: "".join(lines) for name in NAMES if (lines := draft.read(root / name)) is not None}


class DraftMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.disk = {name: "".join(f"{name}{number}\n" for number in range(6)) for name in "ab"}
        self.drafted = dict(self.disk)
        self.project = Project(Path(self.folder.name).resolve(), self.disk)
        self.numbers = count()
        self.before_accepting = None

    def teardown(self):
        self.folder.cleanup()

    def changed(self, text, place, word):
        lines = list(split_lines(text))
        lines[place : place + place % 2] = [f"{word} {next(self.numbers)}\n"]
        return "".join(lines)

    def work(self, draft, model, steps):
        root = self.project.root
        for verb, name, other, place in steps:
            if verb == "write":
                model[name] = self.changed(model.get(name, ""), place, "drafted")
                draft.write(root / name, split_lines(model[name]))
            elif verb == "delete" and name in model:
                del model[name]
                draft.delete(root / name)
            elif verb == "move" and name in model and other not in model:
                model[other] = model.pop(name)
                draft.move(root / name, root / other)
            assert view(draft, root) == model

    def some_hunks(self, data):
        return {each for each in self.project.hunk_ids() if data.draw(st.booleans())}

    @rule(steps=steps)
    def draft_directly(self, steps):
        self.work(self.project.draft, self.drafted, steps)

    @rule(first=steps, second=steps, completes=st.booleans())
    def turn(self, first, second, completes):
        model, fork = dict(self.drafted), self.project.draft.fork()
        self.work(fork, model, first)
        call = fork.fork()
        self.work(call, model, second)
        fork.absorb(call)
        assert view(fork, self.project.root) == model
        if completes:
            self.drafted = model
            if self.project.review.revise(fork):
                self.before_accepting = None

    @rule(name=names, place=places)
    def user_types(self, name, place):
        self.disk[name] = self.changed(self.disk.get(name, ""), place, "typed")
        (typed,) = set(split_lines(self.disk[name])) - set(split_lines(self.project.files().get(name, "")))
        self.project.save(name, self.disk[name])
        self.drafted = view(self.project.draft, self.project.root)
        assert typed in self.drafted[name]
        self.project.review.undos.clear()
        self.before_accepting = None

    @rule(data=st.data(), everything=st.booleans())
    def accept(self, data, everything):
        undos = self.project.review.undos
        if not undos or undos[-1].first_proposal_id != self.project.review.first_proposal_id:
            self.before_accepting = dict(self.disk)
        outcome = self.project.accept(None if everything else self.some_hunks(data))
        assert not outcome.refusals
        self.disk = self.project.files()
        assert not everything or self.disk == self.drafted
        if not outcome.applied and self.before_accepting == self.disk:
            self.before_accepting = None

    @rule(data=st.data())
    def reject(self, data):
        ids = self.some_hunks(data)
        kept = set(self.project.hunk_ids()) - ids
        self.project.review.reject(ids)
        assert set(self.project.hunk_ids()) == kept
        self.drafted = view(self.project.draft, self.project.root) if kept else dict(self.disk)

    @precondition(lambda self: self.before_accepting is not None)
    @rule()
    def undo(self):
        self.project.review.reject(None)
        assert not self.project.undo().conflicts
        self.disk, self.drafted, self.before_accepting = self.before_accepting, dict(self.before_accepting), None

    @invariant()
    def both_agree_with_the_model(self):
        assert self.project.files() == self.disk
        assert view(self.project.draft, self.project.root) == self.drafted


TestDraftMachine = DraftMachine.TestCase
TestDraftMachine.settings = settings(max_examples=50, stateful_step_count=15)
