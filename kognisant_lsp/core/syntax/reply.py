"""Taking the code, and nothing else, out of a model's reply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from rapidfuzz import fuzz

from kognisant_lsp.core.syntax.diffs import is_diff
from kognisant_lsp.core.syntax.fragments import Fragment, fragment_of, fragments_of
from kognisant_lsp.core.syntax.languages import UNKNOWN, Language, language_labelled, language_of
from kognisant_lsp.core.syntax.passage import CURSOR, ShownFile
from kognisant_lsp.core.syntax.sentences import reads_as_sentence
from kognisant_lsp.core.syntax.source import BOM
from kognisant_lsp.core.text.fences import OUTPUT_LABELS, Part, fence_at, outermost, scan
from kognisant_lsp.core.text.lines import content, split_lines

_SCRIPT_TAG = re.compile(r"\s*<script\b")
_PUNCTUATION_OF_CODE = re.compile(
    r"[=(\[{;$|<>\"]|^\s*(?:return|yield|raise|throw)\b| --?\w|^\s*[\w.-]+:\s", re.MULTILINE
)
_LEAST_LIKENESS = 60
_MOST_CUTS = 20


@dataclass
class Reading:
    fragments: list[Fragment] = field(default_factory=list)
    diffs: list[Part] = field(default_factory=list)


class ReplyReader:
    """It reads replies about `files`, the first of which is in `language`."""

    def __init__(self, files: Sequence[ShownFile], language: Language) -> None:
        self._files = files
        self._languages = {file.name: language_of(file.name) for file in files} | {files[0].name: language}
        self._language = language

    def read(self, reply: str) -> Reading:
        lines = reply_lines(reply, self._files)
        parts = self._parts(lines)
        is_fenced = any(part.opening and not part.is_blank for part in parts)
        # The words after a closing fence that nothing opened look like a block.
        if is_fenced and len(parts) == 2 and not parts[1].is_closed and self._is_talk(parts[1].lines):
            parts, is_fenced = parts[:1], False
        reading = Reading()
        label = ""
        for number, part in enumerate(parts):
            if is_fenced and part.opening is None:
                label = self._file_named("\n".join(part.lines)) or label
            elif is_diff(part, self._files):
                reading.diffs.append(part)
            elif part.opening is None:
                for index, texts in enumerate(self._code_among_words(part.lines)):
                    reading.fragments += self._fragments(texts, self._language, label, number + index)
            elif not part.is_blank and not self._is_talk(part.lines) and not self._is_one_strange_word(part.lines):
                label = self._file_named(part.opening.info) or label
                if language := self._language_for(part, label):
                    fragments = self._fragments(part.lines, language, label, number)
                    for each in fragments[-1:]:
                        each.is_closed = part.is_closed
                    reading.fragments += fragments
        for serial, fragment in enumerate(reading.fragments):
            fragment.serial = serial
        return reading

    def shares_a_line(self, texts: Sequence[str]) -> bool:
        return any(text.strip() in self._known_lines for text in texts if len(re.findall(r"\w", text)) > 3)

    def _parts(self, lines: list[str]) -> list[Part]:
        """A fence in a string or a comment belongs to the code."""
        parts = scan("\n".join(lines))
        fences = [row for row, line in enumerate(lines) if fence_at(line)]
        if len(fences) < 2 or not self._language.grammar:
            return parts
        code = [row for row, line in enumerate(lines) if line.strip() and not reads_as_sentence(line)]
        if code[0] < fences[0] and self._holds_fences_as_text(lines[code[0] : code[-1] + 1]):
            return [Part(lines=lines)]
        if (
            len(fences) > 2
            and (found := outermost(lines))
            and self._holds_fences_as_text(inner := lines[found[1].start : found[1].stop])
        ):
            return [parts[0], Part(found[0], inner, is_closed=True)]
        return parts

    def _holds_fences_as_text(self, texts: Sequence[str]) -> bool:
        fragment = self._parsed(texts)
        rows = (row for row in fragment.rows if fence_at(fragment.texts[row]))
        is_text = all(row in fragment.string_rows or row in fragment.comment_rows for row in rows)
        return is_text and not fragment.errors and bool(fragment.definitions)

    def _language_for(self, part: Part, label: str) -> Language | None:
        """None for a block that is in none of the files' languages, such as a command to run."""
        word = part.opening.language if part.opening else ""
        said, own = language_labelled(word), self._languages.get(label, self._language)
        if word in OUTPUT_LABELS:
            return None
        if said is UNKNOWN or said.kind == "document" or not own.grammar:
            return own
        fitting = (
            each
            for each in (own, *self._languages.values())
            if (each.family or each.name) == (said.family or said.name)
        )
        return next(fitting, own if self.shares_a_line(part.lines) else None)

    def _fragments(self, texts: Sequence[str], language: Language, label: str, block: int) -> list[Fragment]:
        if language.is_in_script_tags and any(map(_SCRIPT_TAG.match, texts)):
            component = Fragment(language, texts)
            texts = [component.texts[row] for span in component.script_spans for row in span]
        if language.is_in_script_tags:
            language = language_labelled("typescript")
        fragments = []
        for name, section in self._sections(texts, label):
            for each in fragments_of(language, section, self._known_names):
                each.label, each.block = name, block
                fragments.append(each)
        return [each for each in fragments if each.rows]

    def _sections(self, texts: Sequence[str], label: str) -> Iterator[tuple[str, Sequence[str]]]:
        """A line with only a file's name, in a comment or not, says whose code follows."""
        start = 0
        for row, text in enumerate(texts):
            bare = re.sub(r"^\W*(?:[Ff]ile(?:name)?: *)?|\W*$", "", text[:300])
            name = self._file_named(bare) if " " not in bare and text.strip() not in self._known_lines else ""
            if (
                name
                and name.endswith(bare)
                and re.match(r"\s*(?:#|//|--|/\*|\w)", text)
                and not re.search("['\"<]", text)
            ):
                yield label, texts[start:row]
                label, start = name, row + 1
        yield label, texts[start:]

    def _file_named(self, text: str) -> str:
        """The file that `text` names last."""
        ends = {
            (found.end(), len(found[0])): file.name
            for file in reversed(self._files)
            for name in (file.name, PurePath(file.name).name)
            for found in re.finditer(rf"(?<![\w-]){re.escape(name)}\b", text)
        }
        return ends[max(ends)] if ends else ""

    def _code_among_words(self, lines: list[str]) -> Iterator[list[str]]:
        """With no fence, code is what lies between sentences, and it must show that it is code."""
        talk = [row for row in range(len(lines)) if self._is_talk_at(lines, row)]
        start, cuts = 0, 0
        for row in [*talk, len(lines)]:
            texts = lines[start:row]
            if any(map(str.strip, texts)):
                cuts += 1
                if row < len(lines) and cuts < _MOST_CUTS and self._is_in_text(lines[start:], row - start):
                    continue
                if self._shows_that_it_is_code(texts, is_among_words=bool(talk)):
                    yield texts
            start = row + 1

    def _is_in_text(self, texts: Sequence[str], index: int) -> bool:
        fragment = self._parsed(texts)
        row = index + len(fragment.texts) - len(texts) - fragment.is_member
        return row in fragment.string_rows or row in fragment.comment_rows

    def _is_talk_at(self, lines: Sequence[str], row: int) -> bool:
        line, following = lines[row], "".join(lines[row + 1 : row + 2])
        if line.strip() in self._known_lines or not reads_as_sentence(line):
            return False
        # A label in Go or C, or a key in YAML, looks like a heading.
        is_label = len(line.split()) == 1 and line.endswith(":") and line.isascii()
        return not (
            is_label
            and (following[:1].isspace() or (row and following.strip() in self._known_lines and lines[row - 1].strip()))
        )

    def _is_talk(self, lines: Sequence[str]) -> bool:
        return all(self._is_talk_at(lines, row) for row, line in enumerate(lines) if line.strip())

    def _is_one_strange_word(self, lines: Sequence[str]) -> bool:
        """Such as "unclear", which parses as a name."""
        word = "".join(lines).strip()
        if (
            not word.isalpha()
            or self._language.parses_words
            or word in ("pass", "break", "continue", "return", "raise")
        ):
            return False
        return not any(word in file.outline.text for file in self._files)

    def _shows_that_it_is_code(self, texts: Sequence[str], *, is_among_words: bool) -> bool:
        if self.shares_a_line(texts):
            return True
        fragment = self._parsed(texts)
        if any(each.kind != "value" or each.name in self._known_names for each in fragment.outermost):
            return True
        shown = "".join(file.code for file in self._files)
        is_alike = fuzz.ratio("".join(fragment.code.split()), "".join(shown.split())) >= _LEAST_LIKENESS
        if fragment.errors or fragment.language.parses_words:
            return is_alike or (
                not fragment.errors and not is_among_words and bool(re.search(r"\w=|\$|\| ", fragment.code))
            )
        is_comment = not fragment.code_rows(fragment.rows) and not is_among_words
        return is_alike or is_comment or bool(fragment.imports or _PUNCTUATION_OF_CODE.search(fragment.code))

    def _parsed(self, texts: Sequence[str]) -> Fragment:
        language = language_labelled("typescript") if self._language.is_in_script_tags else self._language
        return fragment_of(language, texts, self._known_names)

    @cached_property
    def _known_lines(self) -> set[str]:
        return {text.strip() for file in self._files for text in file.outline.texts} - {""}

    @cached_property
    def _known_names(self) -> set[str]:
        return {each.name for file in self._files for each in file.outline.definitions}


def reply_lines(reply: str, files: Sequence[ShownFile]) -> list[str]:
    """Without line ends, and without the prompt's marker unless the file has it."""
    lines = [content(line) for line in split_lines(reply.removeprefix(BOM))]
    if CURSOR not in reply or any(CURSOR in file.code for file in files):
        return lines
    return [line.replace(CURSOR, "") for line in lines if line.strip() != CURSOR]
