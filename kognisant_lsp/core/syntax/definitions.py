"""Putting each definition of a reply in the place of its counterpart, and leaving all else as it is."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.additions import Addition, add_definitions, removal
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.guard import asks_to_empty
from kognisant_lsp.core.syntax.matching import Matcher, may_be_one_thing
from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.syntax.passage import ShownFile
from kognisant_lsp.core.syntax.plan import Plan
from kognisant_lsp.core.syntax.replacing import documentation_edit, replacement
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.splicing import Edit, fitted

_EXAMPLE_NAME = re.compile(r"(?i:main|program)$|[Tt]ests?(?![a-z])|(?i:example|demo|usage)")


class DefinitionMerge:
    """`is_selection` says that the user chose the shown lines, so that the reply is meant as their new version.

    `takes_the_last` says that of several new versions of a definition the last counts, where they are else refused.
    """

    def __init__(
        self,
        files: Sequence[ShownFile],
        request: Request,
        *,
        is_selection: bool,
        hints: str = "",
        takes_the_last: bool = False,
    ) -> None:
        self._files = files
        self._request = request
        self._hints = Request(f"{hints}\n{request.text}")
        self._is_selection = is_selection
        self._takes_the_last = takes_the_last
        self._matcher = Matcher(files, request, is_selection=is_selection)
        self._versions: dict[Definition, Definition] = {}
        """The new version of each old definition that is replaced whole."""
        self._counterparts: dict[Definition, Definition] = {}
        """For every definition of the reply that has one."""
        self._additions: list[Addition] = []
        self._abandoned: list[Definition] = []
        """The versions that a later one has corrected."""
        self._gone: list[Definition] = []
        self._plan = Plan()
        self.is_plain = True
        """The reply has no wrapper, neighbour, example or partial class, and so could stand as it is."""

    def read(self, fragments: Sequence[Fragment]) -> None:
        """Take in one reply. A later one corrects it."""
        earlier, self._versions = self._versions, {}
        for fragment in fragments:
            self._pair(_without_examples(fragment, self._files), None)
        self._versions = earlier | self._versions
        self._drop_examples()
        self._pair_renamed()

    def has_all_of(self, file: Outline, rows: range, given: Fragment) -> bool:
        """Whether the reply leaves out nothing of `rows` but what the request removes."""
        return self._covers(file.outermost_in(rows), bool(file.loose_rows(rows)), given.outermost, given, given.rows)

    def plan(self, *, may_remove: bool = True) -> Plan:
        """With `may_remove` false, a renamed definition is added beside the old one."""
        plan = Plan(notes=list(self._plan.notes), fault=self._plan.fault)
        for name, edits in self._plan.edits.items():
            plan.edits[name] = list(edits)
        additions = list(self._additions)
        for old, new in self._versions.items():
            if any(each in self._versions for each in old.ancestors()) or (old.name != new.name and not may_remove):
                additions.append(Addition(new, None))
                continue
            if (old.name, old.owner) != (new.name, new.owner):
                plan.may_go.add(old.qualified_name)
                plan.notes.append(f"Replaces `{old.qualified_name}` with `{new.name}`.")
            if edit := replacement(
                old, new, self._matcher.file_of(old), self._request, keeps_layout=not self._is_selection
            ):
                plan.edit(self._matcher.file_of(old).name, edit)
        self._refuse_if_beside_the_point()
        for old in self._to_remove() if may_remove else ():
            plan.edit(self._matcher.file_of(old).name, removal(old))
            plan.may_go.add(old.qualified_name)
            plan.notes.append(f"Removes `{old.qualified_name}`.")
        anchors = {new: old for new, old in self._counterparts.items() if self._matcher.is_in_view(old)}
        add_definitions(additions, anchors, self._files, self._hints, plan, is_selection=self._is_selection)
        return plan

    def renamed(self) -> dict[str, str]:
        return {old.name: new.name for old, new in self._versions.items() if old.name != new.name}

    def names_that_go(self) -> set[str]:
        """They must not be in use afterwards. What is moved keeps its name."""
        return {*self.renamed(), *(old.name for old in self._to_remove() if old not in self._gone)}

    def _pair(self, news: Iterable[Definition], container: Definition | None) -> None:
        for new in news:
            old = self._matcher.counterpart(new, container)
            if old and self._is_for_another_file(old, new):
                old = None
            if old is None and self._is_invented_wrapper(new):
                self.is_plain = False
                self._pair(new.members, None)
            elif old is None:
                self._additions.append(Addition(new, container))
            else:
                self._counterparts[new] = old
                self._take(old, new)

    def _take(self, old: Definition, new: Definition) -> None:
        is_shown = self._matcher.is_shown(old)
        is_open = (
            old.kind == new.kind != "function"
            and bool(old.members)
            and len(old.code_span) > 1
            and all(each.has_own_lines for each in new.members)
        )
        if is_open and not (is_shown and self._covers_members(old, new)):
            self.is_plain = False
            if is_shown:
                self._take_own_lines(old, new)
            self._pair(new.members, old)
        elif not is_shown:
            self.is_plain = False
            if new.tokens != old.tokens and not new.is_empty:
                self._plan.notes.append(
                    f"Leaves out the reply's change to `{old.qualified_name}`, which is outside the selection."
                )
        elif self._is_stand_in(old, new):
            self.is_plain = False
            self._plan.fault = (
                f"The reply's {new.name} has no body, or only what stands in for code: write it out in full."
            )
            if edit := documentation_edit(old, new):
                self._plan.edit(self._matcher.file_of(old).name, edit)
        else:
            self._choose(old, new)

    def _choose(self, old: Definition, new: Definition) -> None:
        """Models quote the old code beside the new."""
        rival = self._versions.setdefault(old, new)
        if rival is new:
            return
        self.is_plain = False
        if old.source.language.has_overloads and rival.parameters != new.parameters:
            kept, other = (new, rival) if new.parameters == old.parameters else (rival, new)
            self._versions[old] = kept
            del self._counterparts[other]
            self._additions.append(Addition(other, old.parent))
        elif _is_same(rival, old) and not _is_same(new, old):
            self._versions[old] = new
        elif not (_is_same(new, old) or _is_same(new, rival)):
            # Two in one block may both be meant to stand, as a property's getter and setter are.
            if not self._takes_the_last or new.source is rival.source:
                raise Refusal(f"The reply has more than one new version of {new.name}: give one.")
            self._versions[old] = new
            self._abandoned.append(rival)
            del self._counterparts[rival]

    def _take_own_lines(self, old: Definition, new: Definition) -> None:
        """What a partial class changes besides its members. A header that only lacks something is left as it was."""
        known = {old.source.texts[row].strip() for row in old.span}
        loose = [new.source.texts[row].strip() for row in new.source.loose_rows(new.inner_rows)]
        if any(text not in known and re.search(r"\w", text) and text != "pass" for text in loose):
            raise Refusal(f"The reply has only a part of {old.name}: give all of it.")
        name = self._matcher.file_of(old).name
        if not new.members:
            self._plan.fault = f"The reply's {new.name} has no body: write it out in full."
        if set(new.signature_tokens) - set(old.signature_tokens) or set(new.decorators) - set(old.decorators):
            rows, span = (range(each.code_span.start, each.inner_rows.start) for each in (new, old))
            self._plan.edit(name, Edit(span, fitted(new.source, rows, new.margin, old.source, span, old.margin)))
        if edit := documentation_edit(old, new):
            self._plan.edit(name, edit)

    def _covers_members(self, old: Definition, new: Definition) -> bool:
        return self._covers(
            old.members, bool(old.source.loose_rows(old.inner_rows)), new.members, new.source, new.inner_rows
        )

    def _covers(
        self, olds: Sequence[Definition], has_loose: bool, news: Sequence[Definition], given: Outline, rows: range
    ) -> bool:
        loose = [row for row in given.loose_rows(rows) if re.search(r"\w", given.texts[row])]
        if (has_loose and not loose) or any(given.texts[row].strip() in ("...", "…") for row in given.loose_rows(rows)):
            return False
        waiting = list(news)
        for old in olds:
            namesakes = [
                new for new in waiting if (new.name, new.owner, new.variant) == (old.name, old.owner, old.variant)
            ]
            namesakes = [new for new in namesakes if may_be_one_thing(old, new)]
            new = next((each for each in namesakes if each.parameters == old.parameters), next(iter(namesakes), None))
            if new is None:
                is_of_a_statement = (old.kind == "value" and not old.parent) or old.is_local or not old.has_own_lines
                is_variable = is_of_a_statement and has_loose and old.name not in given.words(rows)
                if not (is_variable or self._may_be_left_out(old, news)):
                    return False
                continue
            waiting.remove(new)
            if self._is_stand_in(old, new) or (
                old.kind == new.kind != "function" and not self._covers_members(old, new)
            ):
                return False
        return True

    def _may_be_left_out(self, old: Definition, news: Sequence[Definition]) -> bool:
        request = self._request
        if not self._is_selection:
            return False
        has_successor = any(new.kind == old.kind and not old.source.named(new.name) for new in news)
        is_renamed = has_successor and request.renames_something and any(_has_the_shape_of(old, new) for new in news)
        is_replaced = has_successor and old.kind == "value" and request.replaces(old.name)
        return request.removes(old.name) or is_renamed or is_replaced or (has_successor and request.reshapes(old.name))

    def _is_stand_in(self, old: Definition, new: Definition) -> bool:
        return new.is_empty and not old.is_empty and not asks_to_empty(self._request)

    def _is_for_another_file(self, old: Definition, new: Definition) -> bool:
        label = new.source.label if isinstance(new.source, Fragment) else ""
        target = next((file for file in self._files if file.name == label), None)
        if target is None or target.outline is old.source or old.parent:
            return False
        if self._request.moves(old.name) and self._matcher.is_shown(old):
            self._gone.append(old)
            return True
        return not target.lines

    def _is_invented_wrapper(self, new: Definition) -> bool:
        """As `class Solution` is, around a method that was selected."""
        if not self._is_selection or new.kind != "container" or self._request.speaks_of(rf"\b{re.escape(new.name)}\b"):
            return False
        targets = self._targets()
        names = {
            old.name
            for old in targets
            if old.parent or new.variant in ("namespace", "mod") or new.source.language.has_overloads
        }
        is_renamed = any(old.kind == "container" and _has_the_shape_of(old, new) for old in targets)
        return not is_renamed and any(each.name in names for each in new.descendants())

    def _targets(self) -> list[Definition]:
        return [old for file in self._files for span in file.spans for old in file.outline.outermost_in(span)]

    def _drop_examples(self) -> None:
        """A new definition stays if the code or the request needs it, or if it is plainly part of the answer."""
        users = [new for new in self._counterparts if new.kind == "function" or new in self._versions.values()]
        used = (
            {word for file in self._files for word in file.outline.words(range(len(file.lines)))}
            if self._additions
            else set()
        )
        waiting = list({_slot(each.new): each for each in self._additions}.values())
        kept: list[Addition] = []
        while wanted := [each for each in waiting if self._is_wanted(each, users, used)]:
            kept += wanted
            users += [each.new for each in wanted]
            waiting = [each for each in waiting if each not in wanted]
        self.is_plain = self.is_plain and len(kept) == len(self._additions)
        self._additions = [each for each in self._additions if each in kept]

    def _is_wanted(self, addition: Addition, users: Sequence[Definition], used_in_files: set[str]) -> bool:
        new = addition.new
        given = new.source
        if given.language.kind == "data" or any(_uses(user, new.name) for user in users):
            return True
        if any(_uses(each, new.name) for each in self._abandoned):
            return self._hints.names(new.name) or new.name in used_in_files
        if _EXAMPLE_NAME.match(new.name) and not self._is_about_tests(new):
            return self._request.names(new.name) and not new.name.startswith("test")
        if addition.container or not isinstance(given, Fragment):
            return True
        if new.kind == "value":
            is_script = self._is_selection and any(file.outline.loose_rows(file.spans[0]) for file in self._files)
            is_named = self._hints.names(new.name) or new.name in used_in_files
            return is_script or (is_named and (new.name.isupper() or not given.loose))
        blocks = {each.source.block for each in self._counterparts if isinstance(each.source, Fragment)}
        shows_a_use = given.block not in blocks and any(_uses(new, old.name) for old in self._versions)
        return not shows_a_use or self._hints.names(new.name) or new.name in used_in_files

    def _is_about_tests(self, new: Definition) -> bool:
        if not (self._is_selection and "test" in new.name.lower()):
            return False
        return self._request.speaks_of("test") or any("test" in old.name.lower() for old in self._targets())

    def _pair_renamed(self) -> None:
        seen = set(self._counterparts.values())
        shown = [
            old
            for file in self._files
            for old in file.outline.definitions
            if old not in seen
            and not old.is_local
            and file.shows(old)
            and not any(each in self._versions for each in old.ancestors())
        ]
        targets = self._targets()
        for addition in list(self._additions):
            new = addition.new
            fitting = [
                old
                for old in shown
                if self._is_renamed(old, new, is_only=targets == [old] and len(self._additions) == 1)
            ]
            if len(fitting) == 1:
                shown.remove(fitting[0])
                self._additions.remove(addition)
                self._versions[fitting[0]], self._counterparts[new] = new, fitting[0]

    def _is_renamed(self, old: Definition, new: Definition, *, is_only: bool) -> bool:
        request = self._request
        if old.name == new.name:
            # It gains or loses its receiver, or an abstract method gets its body.
            return (
                self._is_selection
                and old.kind == new.kind == "function"
                and old.variant == new.variant
                and new.has_body
                and (
                    not old.has_body
                    if old.owner == new.owner
                    else not (old.owner and new.owner) and request.speaks_of("method|receiver|function")
                )
            )
        if old.kind != new.kind or old.name in new.source.words(range(new.head + 1, new.span.stop)) or new.is_empty:
            return False
        if not self._is_selection:
            return request.renames(old.name, new.name) and request.replaces(old.name)
        if _has_the_shape_of(old, new):
            return is_only or request.renames_something
        return is_only and request.renames_something and (old.kind == "function" or self._covers_members(old, new))

    def _to_remove(self) -> list[Definition]:
        """What the request tells to remove, and the reply leaves out."""
        request, seen = self._request, set(self._counterparts.values())
        if not (request.removes_something and self._counterparts):
            return self._gone
        is_whole_change = (
            self._is_selection
            and request.removes_definitions
            and all(_is_same(new, old) for old, new in self._versions.items())
        )
        olds = [
            old for file in self._files for old in file.outline.definitions if file.shows(old) and old.has_own_lines
        ]
        olds = [old for old in olds if old not in seen and not any(each in self._versions for each in old.ancestors())]
        olds = [old for old in olds if seen.isdisjoint(old.descendants())]
        named = [old for old in olds if request.removes(old.name) and len(old.source.named(old.name)) == 1]
        chosen = [old for old in olds if is_whole_change and old.kind == "function" and not old.is_local]
        return list(dict.fromkeys([*self._gone, *(named or chosen)]))

    def _refuse_if_beside_the_point(self) -> None:
        if not self._is_selection or any(self._matcher.is_shown(old) for old in self._counterparts.values()):
            return
        targets = self._targets()
        is_asked = any(self._request.names(each.new.name) for each in self._additions) or (
            len(targets) > 1 and self._request.speaks_of(r"\b(?:add|write|create)\b")
        )
        if not (self._additions and (is_asked or targets[0].source.language.kind == "data")):
            raise Refusal(f"The reply has no definition in place of {targets[0].name}: give all of it.")


def _without_examples(fragment: Fragment, files: Sequence[ShownFile]) -> list[Definition]:
    """The fragment's definitions but for those inside a statement, and the variables of an example of use."""
    known = {text.strip() for file in files for text in file.outline.texts}
    last = max((each.span.stop for each in fragment.outermost if each.kind != "value"), default=0)
    has_example = any(
        row >= last and fragment.texts[row].strip() not in known and re.search(r"\w", fragment.texts[row])
        for row in fragment.loose
    )
    margin = min((len(each.margin) for each in fragment.outermost), default=0)
    kept = []
    for each in fragment.outermost:
        exists = any(file.outline.named(each.name) for file in files)
        is_example = has_example and each.kind == "value" and each.head >= last and exists
        if not is_example and (exists or len(each.margin) == margin):
            kept.append(each)
    return kept


def _slot(new: Definition) -> Hashable:
    """The same for two versions of one new definition."""
    overload = tuple(new.parameters) if new.source.language.has_overloads else ()
    return new.qualified_name, new.variant, new.has_body, new.decorators, overload


def _uses(user: Definition, name: str) -> bool:
    """Whether it mentions the name, and not as a parameter or variable of its own."""
    code, word = user.source.text_at(user.source.code_rows(user.code_span)), rf"(?<!\w){re.escape(name)}(?!\w)"
    is_own = name == user.name or any(
        pair in pairwise(user.parameters) for pair in (("(", name), (",", name)) if not name[0].isupper()
    )
    is_assigned = re.search(rf"(?m)^\s*(?:\w+ )?{word} :?= ", code) and "global" not in code
    return bool(re.search(word, code)) and not (is_own or is_assigned)


def _is_same(one: Definition, other: Definition) -> bool:
    """But for layout, and for a doc comment or decorators that `one` leaves out."""
    if not one.decorators and not one.documentation and (other.decorators or other.documentation):
        return one.signature_tokens == other.signature_tokens and one.source.tokens(
            one.parts.get("body")
        ) == other.source.tokens(other.parts.get("body"))
    return one.source.text_at(one.span).split() == other.source.text_at(other.span).split()


def _has_the_shape_of(old: Definition, new: Definition) -> bool:
    """Whether they differ only in their names."""
    return [new.name if token == old.name else token for token in old.tokens] == new.tokens
