"""The names of methods, commands and action kinds, which `initialize` needs before the core has loaded."""

from lsprotocol import types

PROTOCOL_VERSION = 1

EVENT = "kognisant/event"
TURN_STARTED = "kognisant/turnStarted"
TURN_ENDED = "kognisant/turnEnded"
APPROVE = "kognisant/approve"
OWN_METHODS = [
    f"kognisant/{name}"
    for name in (
        *("turn", "inline", "revise", "cancel", "prefill"),
        *("apply", "reject", "preview", "amend"),
        *("status", "sessions", "session", "models", "complete", "inspector"),
        *("rewind", "renameSession", "deleteSession", "place"),
    )
]
SERVED_BY_THE_CORE = [
    *OWN_METHODS,
    types.TEXT_DOCUMENT_CODE_ACTION,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.WORKSPACE_EXECUTE_COMMAND,
    types.WORKSPACE_DID_RENAME_FILES,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL,
]

ASK = "kognisant.ask"
ASK_AT = "kognisant.askAt"
ACT = "kognisant.act"
ACCEPT = "kognisant.accept"
REJECT = "kognisant.reject"
REDO = "kognisant.redo"
SHOW = "kognisant.show"
DECIDE = "kognisant.decide"
STOP = "kognisant.stop"
COMMANDS = [ASK, ASK_AT, ACT, ACCEPT, REJECT, REDO, SHOW, DECIDE, STOP]

REWRITE_KIND = "refactor.rewrite.kognisant"
FIX_KIND = "quickfix"
SOURCE_KIND = "source.kognisant"
ACTION_KINDS = [REWRITE_KIND, FIX_KIND, SOURCE_KIND]


def command_of(title: str, name: str, arguments: list[object] | None = None) -> types.Command:
    return types.Command(title=title, command=name, arguments=arguments)
