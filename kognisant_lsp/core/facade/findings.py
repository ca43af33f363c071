"""The findings of the last review of uncommitted changes, which follow the user's typing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.events import Event
from kognisant_lsp.core.base.lifecycle_events import ChangesReviewed, Finding, LifecycleEvent
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.text.lines import Lines, content
from kognisant_lsp.core.text.merge import carry_span

_LINES_THAT_MUST_STAY = 2
"""On each side of a finding, since a fix is often a line put before it."""


class Findings:
    def __init__(self, services: Services) -> None:
        self._all: Sequence[Finding] = ()
        self.watchers: list[Callable[[Path], None]] = []
        """They hear of each file whose findings a review has changed."""
        services.reporter.listeners.append(self._hear)

    def has_any_in(self, path: Path) -> bool:
        return any(each.path == path for each in self._all)

    def standing_in(self, path: Path, lines: Lines) -> list[Finding]:
        """Place a file's findings on its text as it is now. One whose lines have changed is left out."""
        standing = []
        for finding in (each for each in self._all if each.path == path):
            start = max(0, finding.line - _LINES_THAT_MUST_STAY)
            before = [*map(content, finding.lines[start : finding.line + _LINES_THAT_MUST_STAY + 1])]
            span = carry_span(finding.lines, range(start, start + len(before)), lines)
            now = [*map(content, lines[span.start : span.stop])]
            if (shift := next((n for n in range(len(now)) if now[n : n + len(before)] == before), None)) is not None:
                standing.append(replace(finding, lines=lines, line=span.start + shift + finding.line - start))
        return standing

    def _hear(self, event: Event | LifecycleEvent) -> None:
        if isinstance(event, ChangesReviewed):
            earlier, self._all = self._all, event.findings
            for path in {each.path for each in (*earlier, *self._all)}:
                for watcher in self.watchers:
                    watcher(path)
