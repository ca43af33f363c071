from dataclasses import dataclass

from kognisant_lsp.core.syntax.outcomes import Placed, Prose, Refused, Unchanged
from kognisant_lsp.core.syntax.passage import Passage, ShownFile
from kognisant_lsp.core.syntax.placing import place_in_files, place_in_passage
from kognisant_lsp.core.text.lines import split_lines

PROSE, UNCHANGED = Prose(), Unchanged()


@dataclass(frozen=True)
class Change:
    """The file with the one `old` in it replaced by `new`, and words that the notes must hold."""

    old: str
    new: str
    note: str = ""


def unmarked(marked):
    """The lines, and the rows between « and ». With no marks, those are all of them."""
    lines = split_lines(marked.replace("«", "").replace("»", ""))
    if "«" not in marked:
        return lines, range(len(lines))
    before, inside = marked.partition("»")[0].split("«")
    start = len(split_lines(before))
    return lines, range(start, start + len(split_lines(inside)))


def check(files, reply, expected, request="", *, guided=False, **options):
    """`files` maps names to marked text. `expected` is an outcome, or the new text or `Change` of each file."""
    shown = [ShownFile(name, lines, (span,)) for name, text in files.items() for lines, span in [unmarked(text)]]
    if guided:
        placement = place_in_files(shown, [reply] if isinstance(reply, str) else reply, request, **options)
    else:
        placement = place_in_passage(
            Passage(shown[0].name, shown[0].lines, shown[0].spans[0]), reply, request, **options
        )
    if isinstance(expected, Refused):
        assert isinstance(placement, Refused) and expected.reason in placement.reason, placement
    elif isinstance(expected, Prose | Unchanged):
        assert placement == expected
    else:
        assert isinstance(placement, Placed), placement
        texts = dict(expected) if isinstance(expected, dict) else {shown[0].name: expected}
        for file in shown:
            if isinstance(change := texts.get(file.name), Change):
                assert "".join(file.lines).count(change.old) == 1
                assert change.note in " ".join(placement.notes)
                texts[file.name] = "".join(file.lines).replace(change.old, change.new)
        assert placement.texts == texts


def table(cases):
    """Arguments for `parametrize`: one test for each row, under the row's name."""
    return {"argnames": "case", "argvalues": list(cases.values()), "ids": list(cases)}
