"""Restoring the lines that a project's options for pytest leave out of its output."""

import re

_SECTION = re.compile(r"^=+ (.+) =+$", re.MULTILINE)
_PROGRESS = re.compile(r"^([.FEsxXRu,]+)(?: +\[ *\d+(?:%|/\d+)\])?$", re.MULTILINE)
_LAST_PROGRESS = re.compile(r"^[.FEsxXRu,]+ +\[(?:100%|(\d+)/\1)\]$", re.MULTILINE)
_HEADING = re.compile(r"^_+ (?:ERROR at \w+ of )?([^\W_][\w.]*)(\[.*\])?(?: [(\[].*)? _+$", re.MULTILINE)
_NAME = re.compile(r"^(?:FAILED|ERROR|SUBFAILED\S*) \S", re.MULTILINE)
TOTALS = r"^(?:=+ )?(?:\d+ (?:subtests )?[a-z]+, )*\d+ (?:subtests )?[a-z]+ in [\d.]+s.*$"


def with_omitted_lines(output: str) -> str:
    """Add the failing tests' names, which an `-r` without `f` omits, and the totals, which a second `-q` omits.

    A failure's heading does not name its file, so `*` stands for that. Another program's output stays as it is.
    """
    _, *parts = _SECTION.split(output)
    reports = [text for title, text in zip(parts[::2], parts[1::2], strict=True) if title in ("FAILURES", "ERRORS")]
    if not _NAME.search(output):
        names = (name.replace(".", "::") + case for name, case in _HEADING.findall("".join(reports)))
        output += "".join(f"\nFAILED *::{each}" for each in names)
    # A run that crashed or was stopped has no totals either, and must not get any.
    if re.search(TOTALS, output, re.MULTILINE) or not (reports or _LAST_PROGRESS.search(output)):
        return output
    marks = "".join(_PROGRESS.findall(output.partition(reports[0])[0] if reports else output))
    failed = max(marks.count("F") + marks.count("E"), len(_NAME.findall(output)))
    return f"{output}\n{failed} failed, {marks.count('.')} passed in 0s"
