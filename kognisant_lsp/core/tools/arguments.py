"""Reading a call's arguments, under our names or those of the tools that the model was trained on."""

from typing import Any

from pydantic import ValidationError

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.base.wording import listed
from kognisant_lsp.core.tools.tool import Tool

_OTHER_NAMES = {
    "path": "filepath filename file targetfile absolutepath relativepath directory dirpath dir folder source src",
    "old_text": "oldstring oldstr old search find",
    "new_text": "newstring newstr new replace replacement",
    "content": "contents filetext text",
    "to": "destination dest dst newpath target",
    "command": "cmd",
    "cwd": "workdir workingdirectory directory dirpath",
    "pattern": "query regex",
    "glob": "include filepattern includepattern",
    "ignore_case": "i caseinsensitive",
    "context": "c contextlines",
    "offset": "startline linestart fromline start line",
    "limit": "numlines linecount",
    "name": "skill skillname",
    "choices": "options",
}
_LAST_LINE_NAMES = ("endline", "lineend", "toline", "end")
_REMARKS = ("description", "explanation", "reason", "justification", "instruction", "instructions", "purpose")
"""Other tools take these to show to their users. They never change what a call does."""
_MOST_NAMED = 8


def read_call(tool: type[Tool], arguments: dict[str, Any]) -> tuple[Tool, str]:
    """Give the call, and a note on any argument that it ignores. One that may have mattered to a change refuses it."""
    known, unknown = _by_our_names(tool, arguments)
    usage = f"{tool.tool_name} takes {', '.join(tool.model_fields)}"
    acts = tool.changes_things or "command" in tool.model_fields
    if acts and (weighty := [name for name in unknown if _bare(name) not in _REMARKS]):
        raise Refusal(f"Nothing was done, as {listed(weighty, _MOST_NAMED)} is not understood: {usage}.")
    try:
        call = tool.model_validate(known)
    except ValidationError as error:
        raise Refusal(f"Bad arguments for {tool.tool_name}, {first_fault(error)}.") from error
    return call, f"\n[Ignored: {listed(unknown, _MOST_NAMED)}. {usage}.]" if unknown else ""


def _by_our_names(tool: type[Tool], arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    ours = {other: name for name in tool.model_fields for other in _OTHER_NAMES.get(name, "").split()}
    ours |= {_bare(name): name for name in tool.model_fields}
    known = {name: value for name, value in arguments.items() if name in tool.model_fields}
    others = {name: value for name, value in arguments.items() if name not in known and value is not None}
    for given, value in list(others.items()):
        if (name := ours.get(_bare(given))) and known.setdefault(name, value) == value:
            del others[given]
    for given, value in list(others.items()):
        first = str(known.get("offset") or 1)
        is_last_line = _bare(given) in _LAST_LINE_NAMES and "limit" in tool.model_fields and "limit" not in known
        if is_last_line and first.isdecimal() and str(value).isdecimal():
            known["limit"] = max(1, int(str(value)[:9]) - int(first[:9]) + 1)
            del others[given]
    return known, list(others)


def _bare(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
