"""The failure and the suspects as one request with no tools, and the reply to it as new text for the files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.strategies.repair.excerpts import Excerpt
from kognisant_lsp.core.strategies.repair.failing_tests import Failure
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Suspect
from kognisant_lsp.core.syntax.outcomes import Placed, Placement, Refused
from kognisant_lsp.core.text.lines import split_lines

_MOST_TEST_CHARACTERS = 800
_TRAILING_MENTIONS = re.compile(r"(?<=[.?!\n])(?:\s*+@\S++)++\s*$")


@dataclass(frozen=True)
class Brief:
    """Its methods block on the disk."""

    code: ProjectCode
    failure: Failure
    request: str
    excerpts: Sequence[Excerpt]
    """Those of the first request come first, so that a server answers that far from its cache."""
    unmask: Callable[[Path, str], str]
    """Puts a file's own secrets back into text for it, or raises a `Refusal`."""
    attempt: int = 0
    pointed_at: Suspect | None = None

    @property
    def most_repeated(self) -> str:
        """The most that a reply could sensibly repeat."""
        return self._block[1].code if self._block else "".join(each.text for each in self._current)

    @cached_property
    def facts(self) -> str:
        """The request without the form of its reply."""
        parts = []
        if tests := self._tests():
            parts.append(prompts.FAILING_TESTS.format(tests=_fenced(tests, self.excerpts[0].path.name)))
        if self.failure.symptoms:
            parts.append(prompts.FAILURE.format(output=fenced(self.failure.symptoms)))
        # After the tests, since a small model rewrites whatever code it read last.
        parts += [f"{(name := self.code.name(each.path))}:\n{_fenced(each.text, name)}" for each in self.excerpts]
        return "\n\n".join([*parts, self._asked])

    @cached_property
    def message(self) -> str:
        if self._block:
            name, code = self._block[1].name, _fenced(self._block[1].code, self._block[1].name)
            form = prompts.GIVE_THIS_BLOCK.format(name=name, code=code, language=PurePath(name).suffix[1:])
            return f"{self.facts}\n\n{form}"
        parts, names = [self.facts], list(dict.fromkeys(self.code.name(each.path) for each in self.excerpts))
        if self.pointed_at and self.failure.symptoms:
            header = self.code.outline(self.pointed_at.path).texts[self.pointed_at.entry.head]
            parts.append(prompts.LOOK_AT.format(header=header.strip().rstrip(":{( ")))
        # Unless it is told of both, a small model changes one file even where the request names two.
        is_each_asked_for = len(names) == 1 or all(PurePath(name).name in self._asked for name in names)
        where = f" of {' and '.join(names)}" if is_each_asked_for else ""
        return "\n\n".join([*parts, prompts.GIVE_CHANGED_FUNCTIONS.format(language=_label(names[0]), where=where)])

    @property
    def _asked(self) -> str:
        return _TRAILING_MENTIONS.sub("", self.request)

    def placement(self, replies: Sequence[str], *, is_tested: bool) -> Placement:
        """A later reply corrects an earlier one. A secret's mask that cannot be filled raises a `Refusal`."""
        if self._block:
            path, passage = self._block
            return syntax.placing.place_in_passage(passage, self.unmask(path, replies[-1]), self.request)
        files = list(self._shown.values())
        placement = syntax.placing.place_in_files(
            files, replies, self.request, self.failure.symptoms, is_tested=is_tested
        )
        if not isinstance(placement, Placed):
            return placement
        texts = {}
        for path, file in self._shown.items():
            if (text := placement.texts.get(file.name)) is None:
                continue
            if folds := self._folds(path):
                lines = syntax.folding.unfolded(self.code.lines(path), folds, split_lines(text))
                verdict = syntax.guard.check_change(file.name, self.code.lines(path), lines, is_explicit=True)
                if isinstance(verdict, Refused):
                    return verdict
                text = "".join(lines)
            # Only now is it known which file the code is for, and so whose secrets it may get.
            texts[file.name] = self.unmask(path, text)
        return replace(placement, texts=texts)

    @cached_property
    def _current(self) -> list[Excerpt]:
        """Of a long function that is shown twice, the later part is the one that can be changed."""
        return list({(each.path, each.span): each for each in self.excerpts}.values())

    def _folds(self, path: Path) -> list[syntax.folding.Fold]:
        return [fold for each in self._current if each.path == path for fold in each.folds]

    @cached_property
    def _shown(self) -> dict[Path, syntax.passage.ShownFile]:
        shown = {}
        for path in dict.fromkeys(each.path for each in self.excerpts):
            folds, at = self._folds(path), syntax.folding.folded_row
            spans = [each.span for each in self._current if each.path == path]
            shown[path] = syntax.passage.ShownFile(
                self.code.name(path),
                syntax.folding.folded(self.code.lines(path), folds),
                tuple(range(at(span.start, folds), at(span.stop, folds)) for span in spans),
            )
        return shown

    @cached_property
    def _block(self) -> tuple[Path, syntax.passage.Passage] | None:
        """The one block to give back, in a language with no grammar. Without it, functions are placed by name."""
        if all(file.takes_definitions for file in self._shown.values()):
            return None
        chosen = self.excerpts[self.attempt % len(self.excerpts)]
        return chosen.path, syntax.passage.Passage(
            self.code.name(chosen.path), self.code.lines(chosen.path), chosen.span
        )

    def _tests(self) -> str:
        shown = [each.code for each in self.failure.tests[:1]]
        for test in self.failure.tests[1:]:
            if sum(map(len, shown)) + len(test.code) <= _MOST_TEST_CHARACTERS:
                shown.append(test.code)
        return "\n".join(shown)


def _label(name: str) -> str:
    """The word that opens the reply's fence."""
    is_python = syntax.languages.language_of(name) is syntax.languages.PYTHON
    return "python" if is_python else PurePath(name).suffix[1:]


def _fenced(code: str, name: str) -> str:
    return fenced(code, PurePath(name).suffix.lstrip("."))
