"""Which definition of a file a reply's definition is the new version of."""

import re
from collections.abc import Callable, Sequence

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.comparison import decorator_name
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.outline import Definition
from kognisant_lsp.core.syntax.passage import ShownFile
from kognisant_lsp.core.syntax.request import Request

_Test = Callable[[Definition], bool]


class Matcher:
    def __init__(self, files: Sequence[ShownFile], request: Request, *, is_selection: bool) -> None:
        self._files = files
        self._request = request
        self._is_selection = is_selection

    def file_of(self, old: Definition) -> ShownFile:
        return next(file for file in self._files if file.outline is old.source)

    def is_shown(self, old: Definition) -> bool:
        return self.file_of(old).shows(old)

    def is_in_view(self, old: Definition) -> bool:
        return self.file_of(old).shows_part_of(old.code_span)

    def counterpart(self, new: Definition, container: Definition | None) -> Definition | None:
        """`container` is the counterpart of the one that the reply put around it. Refuses if several fit."""
        found = [
            old for file in self._files for old in file.outline.named(new.name) if self._may_be(old, new, container)
        ]
        for test in self._tests(new, found):
            if len(found) > 1:
                found = list(filter(test, found)) or found
        if len(found) > 1:
            found = _with_lines_of(new, found)
        if len(found) > 1 and any(map(self.is_in_view, found)):
            places = " or ".join(sorted({f"{old.qualified_name} in {self.file_of(old).name}" for old in found})[:3])
            raise Refusal(
                f"{new.name} could be more than one definition ({places}): give it in its class, with its decorators."
            )
        return found[0] if found else None

    def _may_be(self, old: Definition, new: Definition, container: Definition | None) -> bool:
        if (old.owner, old.variant, old.has_body) != (new.owner, new.variant, new.has_body):
            return False
        if container:
            # A class may be continued, and a type may have several `impl` blocks.
            parent = old.parent
            return (
                parent is not None
                and old.source is container.source
                and (parent.qualified_name, parent.variant) == (container.qualified_name, container.variant)
            )
        if old.source.language.family != new.source.language.family:
            return False
        if self._is_selection and self.is_shown(old):
            return may_be_one_thing(old, new)
        if self._is_selection and old.parent and not self.is_in_view(old.parent):
            return False
        is_comparable = old.kind == new.kind or "container" not in (old.kind, new.kind)
        return is_comparable and old.takes_self == new.takes_self

    def _tests(self, new: Definition, found: Sequence[Definition]) -> list[_Test]:
        """From the surest sign to the least."""
        given = new.source if isinstance(new.source, Fragment) else None
        language = new.source.language
        scopes = {old.parent for old in found if self.is_in_view(old)}
        decorators = set(map(decorator_name, new.decorators))

        def is_quoted(old: Definition) -> bool:
            return (old.tokens, old.decorators) == (new.tokens, new.decorators)

        def has_the_decorators(old: Definition) -> bool:
            return bool(decorators) and set(map(decorator_name, old.decorators)) == decorators

        def is_in_the_named_class(old: Definition) -> bool:
            return old.parent is not None and self._request.names(old.parent.name)

        def is_written_alike(old: Definition) -> bool:
            """In JavaScript a method has another form than a function."""
            is_method = old.node.type == "method_definition"
            return language.family == "script" and is_method == (new.node.type == "method_definition")

        return [
            lambda old: old.kind == new.kind,
            lambda old: old.parent in scopes,
            lambda old: given is not None and self.file_of(old).name == given.label,
            lambda old: bool(new.parent and old.parent and new.parent.signature_tokens == old.parent.signature_tokens),
            is_quoted,
            lambda old: old.parent is not None and self._request.names(f"{old.parent.name}.{old.name}"),
            lambda old: has_the_decorators(old) and not language.has_overloads and len(scopes) == 1,
            lambda old: old.signature_tokens == new.signature_tokens,
            lambda old: old.parameters == new.parameters,
            self.is_in_view,
            lambda old: bool(decorators) and old.decorators == new.decorators,
            lambda old: len(scopes) == 1 and old.parameters.count(",") == new.parameters.count(","),
            lambda old: not any(each.endswith("overload") for each in old.decorators),
            is_in_the_named_class,
            is_written_alike,
            lambda old: bool(re.search(rf"(?<![\w/]){re.escape(self.file_of(old).name)}\b", self._request.text)),
        ]


def may_be_one_thing(old: Definition, new: Definition) -> bool:
    """A function may become a class, but a constructor is not the class whose name it has."""
    return old.kind == new.kind or "container" not in (old.kind, new.kind) or not old.source.language.has_overloads


def _with_lines_of(new: Definition, found: list[Definition]) -> list[Definition]:
    """The one that has every line which the reply shares with any of them. No other may have them all."""
    shared = {old: _lines(old) & _lines(new) for old in found}
    every = set().union(*shared.values())
    fitting = [old for old in found if shared[old] == every]
    return fitting if len(fitting) == 1 else found


def _lines(definition: Definition) -> set[str]:
    texts = (definition.source.texts[row].strip() for row in definition.span)
    return {text for text in texts if re.search(r"\w", text)}
