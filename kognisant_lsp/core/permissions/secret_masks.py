"""Putting masks in place of secret values, and the values back. A mask never spans lines, so line numbers hold."""

import hmac
import re
import threading
from collections.abc import Callable, Iterable, Sequence

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.permissions.secret_shapes import secrets_files_in_diff, tokens_in
from kognisant_lsp.core.permissions.secret_values import SecretValues, private_part, telling_settings, values_in_file

MASK_START = "MASKED_SECRET_"
MASK = re.compile(rf"{MASK_START}[0-9a-f]{{0,8}}")
_LINE_LEAD = re.compile(r"\s*(?:\d+\|)?\s*")
_CUT = re.compile(r"……*|\.\.\.\.*")
_NOTE_OF_A_CUT = re.compile(r"\[[^\[\]\n]{0,60}(?:characters|left out|Cut to)[^\[\]\n]{0,60}\]")
_SHORTEST_FRAGMENT = 6
_LONGEST_FRAGMENT = 300
_MOST_CACHED_CHARACTERS = 4_000_000
_NOTHING: frozenset[str] = frozenset()


class SecretMasks:
    """The known secret values and their masks.

    Safe from any thread. A value is never forgotten: a conversation may hold it after its file does not.
    """

    def __init__(self, salt: Callable[[], bytes]) -> None:
        self._salt = salt
        self._lock = threading.RLock()
        self._distinctive: set[str] = set()
        self._by_start: dict[str, list[str]] = {}
        self._by_end: dict[str, list[str]] = {}
        self._ordinary: dict[tuple[str, str], re.Pattern[str]] = {}
        self._private_lines: dict[str, tuple[str, ...]] = {}
        """Whole lines, with the parts of each that are masked there and nowhere else."""
        self._values: dict[str, str] = {}
        """By their masks."""
        self._cache: dict[tuple[str, frozenset[str]], str] = {}
        self._cached_characters = 0

    def learn(self, values: SecretValues) -> None:
        with self._lock:
            distinctive = {value for value in values.distinctive - self._distinctive if MASK_START not in value}
            ordinary = values.ordinary - self._ordinary.keys()
            self._distinctive |= distinctive
            for value in distinctive:
                self._by_start.setdefault(value[:_SHORTEST_FRAGMENT], []).append(value)
                self._by_end.setdefault(value[-_SHORTEST_FRAGMENT:], []).append(value)
            for name, value in ordinary:
                lead = rf"""{re.escape(name)}(?:["'\]]*[ \t]*[=:][ \t]*["']?|(?<=password) +)""" if name else r"\b"
                self._ordinary[name, value] = re.compile(rf"({lead}){re.escape(value)}(?![\w(])")
            if distinctive or ordinary:
                self._cache.clear()

    def learn_whole_file(self, text: str) -> set[str]:
        """From now on mask every line of a file that a model may quote. Gives all that its masks stand for."""
        values = values_in_file(text)
        values.distinctive |= tokens_in(text)
        values.ordinary |= {("", value) for _, value in values.ordinary if len(value) >= 4}
        values.ordinary |= telling_settings(text)
        lines = {line: (part,) for line in map(str.strip, text.splitlines()) if (part := private_part(line))}
        with self._lock:
            self.learn(values)
            self._private_lines |= lines
            self._cache.clear()
        return {*values.distinctive, *(value for _, value in values.ordinary), *(part for (part,) in lines.values())}

    def masked(self, text: str, shown: frozenset[str] = _NOTHING) -> str:
        """`text` with a mask for each secret but those `shown`."""
        with self._lock:
            if (masked := self._cache.get((text, shown))) is None:
                masked = self._masked(text, shown)
                if not self._cache or self._cached_characters > _MOST_CACHED_CHARACTERS:
                    self._cache, self._cached_characters = {}, 0
                self._cache[text, shown] = masked
                self._cached_characters += len(text) + 100
            return masked

    def unmasked(self, text: str, sources: Sequence[str]) -> str:
        """`text` with the value for each mask whose value one of `sources` holds. Other masks stay."""
        if MASK_START not in text:
            return text
        with self._lock:
            for source in sources:  # After a restart, this is how a stored mask is known again.
                self.masked(source)
            values = {mask: self._values[mask] for mask in MASK.findall(text) if mask in self._values}
            values = {mask: value for mask, value in values.items() if any(value in source for source in sources)}

            def restored(part: str) -> str:
                return MASK.sub(lambda found: values.get(found[0], found[0]), part)

            # An ordinary value may now stand without its name, and must not go back to the model like that.
            for line in text.splitlines():
                used = [values[mask] for mask in MASK.findall(line) if mask in values]
                if parts := tuple(value for value in used if value not in self._distinctive):
                    self._private_lines[restored(line).strip()] = parts
                    self._cache.clear()
            return restored(text)

    def values_behind(self, text: str) -> list[str]:
        with self._lock:
            return [self._values[mask] for mask in MASK.findall(self.masked(text)) if mask in self._values]

    def _masked(self, text: str, shown: frozenset[str]) -> str:
        self.learn(SecretValues(tokens_in(text)))
        for lines in secrets_files_in_diff(text):
            self.learn(values_in_file(lines))
        spans = [
            *self._spans_of_values(text, shown),
            *self._spans_in_private_lines(text, shown),
            *self._spans_of_fragments(text, shown),
        ]
        if not spans:
            return text
        masks = [found.span() for found in MASK.finditer(text)]
        pieces, done = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > done and not any(start < after and before < end for before, after in masks):
                pieces += [text[done:start], self._mask_for(text[max(start, done) : end])]
                done = end
        return "".join([*pieces, text[done:]])

    def _spans_of_values(self, text: str, shown: frozenset[str]) -> Iterable[tuple[int, int]]:
        for value in [each for each in self._distinctive if each in text and each not in shown]:
            yield from (found.span() for found in re.finditer(re.escape(value), text))
        for (_, value), pattern in self._ordinary.items():
            if value in text and value not in shown:
                yield from ((found.end(1), found.end()) for found in pattern.finditer(text))

    def _spans_in_private_lines(self, text: str, shown: frozenset[str]) -> Iterable[tuple[int, int]]:
        start = 0
        for line in text.splitlines(keepends=True) if self._private_lines else ():
            bare = _LINE_LEAD.sub("", line, count=1).strip()
            in_a_diff = bare[1:].strip() if bare.startswith(("+", "-")) else ""
            for part in self._private_lines.get(bare) or self._private_lines.get(in_a_diff, ()):
                if part not in shown and (at := line.rfind(part)) >= 0:
                    yield start + at, start + at + len(part)
            start += len(line)

    def _spans_of_fragments(self, text: str, shown: frozenset[str]) -> Iterable[tuple[int, int]]:
        """Where pieces of secrets lie: the start of a value before a cut, and the end of one after it."""
        for cut in [*_CUT.finditer(text), *_NOTE_OF_A_CUT.finditer(text)] if self._distinctive else ():
            first = max(0, cut.start() - _LONGEST_FRAGMENT)
            before = text[first : cut.start()].rstrip()
            for at in range(len(before) - _SHORTEST_FRAGMENT + 1):
                values = self._by_start.get(before[at : at + _SHORTEST_FRAGMENT], ())
                if values and any(value.startswith(before[at:]) and value not in shown for value in values):
                    yield first + at, first + len(before)
            after = text[cut.end() : cut.end() + _LONGEST_FRAGMENT]
            skipped, after = len(after) - len(after.lstrip()), after.lstrip()
            for end in range(_SHORTEST_FRAGMENT, len(after) + 1):
                values = self._by_end.get(after[end - _SHORTEST_FRAGMENT : end], ())
                if values and any(value.endswith(after[:end]) and value not in shown for value in values):
                    yield cut.end() + skipped, cut.end() + skipped + end

    def _mask_for(self, value: str) -> str:
        """The mask of a value. It is salted, so that whoever has a mask cannot test guesses against it."""
        mask = MASK_START + hmac.digest(self._salt(), value.encode(errors="replace"), "sha256").hex()[:8]
        self._values[mask] = value
        return mask


def refuse_new_masks(text: str, before: str) -> None:
    """Raise a `Refusal` if `text` has a mask that the text `before` it did not spell out itself."""
    for mask in MASK.findall(text):
        if mask not in before:
            raise Refusal(
                f"{mask} stands for a secret that you are not shown. It can only stay, spelled exactly so, in a file "
                "that already holds that secret. Elsewhere, read the value at run time or ask the user to put it in."
            )
