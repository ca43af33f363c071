"""The one table that says whether something is allowed, denied or asked about, and in what words. It does no I/O."""

from fnmatch import fnmatchcase
from typing import assert_never

from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.permissions import actions
from kognisant_lsp.core.permissions.command_families import family_of, matches_rule
from kognisant_lsp.core.permissions.rulings import Allow, Always, Ask, Circumstances, Deny, Grant, Ruling
from kognisant_lsp.core.storage.permits import Kind
from kognisant_lsp.core.workspace.execution.confinement import ALL_REACH, Reach

MCP_GRANT = "mcp "
"""How the session's grants for MCP tools begin."""
_SESSION, _PROJECT = "for the rest of this session", "in this project"
_REACH_WORDS: dict[Reach, str] = {
    "write_files": "change or delete your real files",
    "read_home": "read your home folder",
    "network": "use the network",
    "sockets": "talk to other programs on this machine",
    "resources": "use up memory and processes",
}
_NETWORK: frozenset[Reach] = frozenset({"network"})
_HIDDEN_TEXT = Deny("The command has control characters, which would hide part of it from the user.")


def decide(action: actions.Action, given: Circumstances) -> Ruling:
    match action:
        case actions.RunOnDraft():
            return _run_on_draft(action, given)
        case actions.RunWithNetwork():
            return _run_with_network(action, given)
        case actions.RunInProject():
            return _run_in_project(action, given)
        case actions.AcceptBeforeCommand():
            return _accept_before_command(action, given)
        case actions.EditDraft():
            return _edit_draft(action, given)
        case actions.CallMcpTool():
            return _call_mcp_tool(action, given)
        case actions.StartMcpServer():
            return _start_mcp_server(action, given)
        case actions.StartOutsideAgent():
            return _start_outside_agent(action, given)
        case actions.AgentAsks():
            return _agent_asks(action, given)
        case actions.SendSecretsFile():
            return _send_secrets_file(action, given)
        case actions.FetchUrl():
            return _fetch_url(action, given)
        case actions.LoadPipelineFile():
            return _load_pipeline_file(action, given)
        case actions.ApplyUnreviewed():
            return _apply_unreviewed(action, given)
        case actions.Confirm():
            return _confirm(action, given)
        case _:
            assert_never(action)


def reach_in_words(reach: frozenset[Reach]) -> str:
    """A command's reach as words that follow "It can". The reach must not be empty."""
    *first, last = (words for each, words in _REACH_WORDS.items() if each in reach)
    return f"{', '.join(first)} and {last}" if first else last


def command_grant(command: str, reach: frozenset[Reach], kind: Kind = "commands") -> str:
    """A session's grant for a command or a family. It names the reach, so that it ends if the sandbox does."""
    return f"{kind} ({' '.join(sorted(reach))}) {command}"


def _run_on_draft(action: actions.RunOnDraft, given: Circumstances) -> Ruling:
    settings, command, is_confined = given.settings, action.command, not action.reach
    is_listed = (
        action.is_check
        or ("commands", command) in given.permits
        or matches_rule(command, [*settings.allow_commands, *given.permits_of("command_families")])
    )
    is_plan = settings.mode == "plan" and not given.is_background
    # The network is a way out of the sandbox, so with it only the `full` tier runs whatever the model likes.
    is_harmless = not action.has_network or (settings.autonomy == "full" and not is_plan)
    lists_count = settings.autonomy != "ask"
    if is_confined and lists_count and (is_listed or (is_harmless and not settings.ask_before_commands)):
        return Allow()
    may_remember = is_confined or not is_plan
    if may_remember and _is_granted(action, given):
        return Allow()
    if printable(command) != command:
        return _HIDDEN_TEXT
    title = _title_of_run(action) + _where(action.folder)
    if action.keeps_running:
        title += " It keeps running until the turn ends."
    if not may_remember:
        return Ask("command", title, command)
    always = _always_for(action, is_stored=is_confined and lists_count)
    if is_listed and lists_count:
        title += " You have allowed this command before, so a yes holds for the session."
        return Ask("command", title, command, always, on_yes=Grant(command_grant(command, action.reach)))
    return Ask("command", title, command, always)


def _is_granted(action: actions.RunOnDraft, given: Circumstances) -> bool:
    start = command_grant("", action.reach, "command_families")
    families = [each.removeprefix(start) for each in given.session_grants if each.startswith(start)]
    return command_grant(action.command, action.reach) in given.session_grants or matches_rule(action.command, families)


def _title_of_run(action: actions.RunOnDraft) -> str:
    if action.reach:
        reach = action.reach | _NETWORK if action.has_network else action.reach
        return f"Run this on a copy of the draft? It is not confined: it can {reach_in_words(reach)}."
    if action.has_network:
        return "Run this on the draft? It can read the project and use the network, but cannot change your files."
    return "Run this on the draft? It can read the project, but cannot change your files or use the network."


def _where(folder: str) -> str:
    return f" It starts in the folder {folder!r}." if folder else ""


def _always_for(action: actions.RunOnDraft, *, is_stored: bool) -> Always:
    family = family_of(action.command)
    kind: Kind = "command_families" if family else "commands"
    rule, covered = (family, f"{family} …") if family else (action.command, "this exact command")
    grant = Grant(command_grant(rule, action.reach, kind), (kind, rule) if is_stored else None)
    return Always(f"{covered} {_PROJECT if is_stored else _SESSION}", grant)


def _run_with_network(action: actions.RunWithNetwork, given: Circumstances) -> Ruling:
    if given.is_background or given.settings.mode == "plan":
        return Deny()
    reach = action.reach | _NETWORK
    if (grant := f"network {command_grant(action.command, reach)}") in given.session_grants:
        return Allow()
    if printable(action.command) != action.command:
        return _HIDDEN_TEXT
    title = f"It seems to need the network. Run it again? It can then read the project and {reach_in_words(reach)}."
    always = Always(f"the network for this exact command {_SESSION}", Grant(grant))
    return Ask("command", title + _where(action.folder), action.command, always)


def _run_in_project(action: actions.RunInProject, given: Circumstances) -> Ruling:
    if given.is_background:
        return Deny()
    if given.settings.mode == "plan":
        return Deny("Plan mode changes nothing: leave out in_project.")
    if printable(action.command) != action.command:
        return _HIDDEN_TEXT
    title = f"Run this in the real project folder? It is not confined: it can {reach_in_words(ALL_REACH)}."
    if action.unseen_files:
        title += f" It will not see the pending or unsaved edits in {action.unseen_files}."
    return Ask("command", title + _where(action.folder), action.command)


def _accept_before_command(action: actions.AcceptBeforeCommand, given: Circumstances) -> Ruling:
    if given.is_background or not (action.diff or action.can_save):
        return Deny()
    verbs = "accept and save" if action.diff and action.can_save else "accept" if action.diff else "save"
    title = f"The next command runs in the real folder. First {verbs} the edits in {action.files}, or run without them?"
    return Ask("accept", title, action.diff or action.files, accept=verbs.capitalize())


def _edit_draft(action: actions.EditDraft, given: Circumstances) -> Ruling:
    if given.settings.mode == "plan":
        return Deny("Plan mode changes nothing.")
    if given.settings.autonomy != "ask" or "edits" in given.session_grants:
        return Allow()
    return Ask("edit", f"{action.title}?", action.diff, Always(f"every edit {_SESSION}", Grant("edits")))


def _call_mcp_tool(action: actions.CallMcpTool, given: Circumstances) -> Ruling:
    """The ruling on a call of an MCP tool. No tier lets it pass by itself, since nothing confines it."""
    settings, grant = given.settings, MCP_GRANT + action.permit
    if settings.mode == "plan" and not action.is_read_only:
        return Deny(f"Plan mode changes nothing, and {action.shown_path} is not marked as read-only.")
    permit: tuple[Kind, str] = ("mcp_tools", action.permit)
    is_listed = permit in given.permits or any(fnmatchcase(action.path, x.strip()) for x in settings.allow_mcp_tools)
    lists_count = settings.autonomy != "ask"
    if grant in given.session_grants or (is_listed and lists_count):
        return Allow()
    if given.is_background:
        return Deny()
    title = f"Call {action.shown_path}? It runs outside the sandbox and acts on the real world, not on the draft."
    wording = f"{action.shown_path} with any arguments {_PROJECT if lists_count else _SESSION}"
    return Ask("command", title, action.shown_call, Always(wording, Grant(grant, permit if lists_count else None)))


def _start_mcp_server(action: actions.StartMcpServer, given: Circumstances) -> Ruling:
    permit: tuple[Kind, str] = ("mcp_servers", action.fingerprint)
    if not action.is_projects or permit in given.permits:
        return Allow()
    if given.is_background:
        return Deny()
    what = "Connect to it?" if action.is_remote else "Start it, with your rights and no sandbox?"
    title = f"This project sets a new or changed MCP server, {action.name}. {what} A yes holds until it changes."
    return Ask("question", title, action.shown_settings, on_yes=Grant(for_project=permit))


def _start_outside_agent(action: actions.StartOutsideAgent, given: Circumstances) -> Ruling:
    permit: tuple[Kind, str] = ("agents", f"{action.name} {action.fingerprint}")
    if permit in given.permits:
        return Allow()
    title = f"Let {action.name} work on this project? A yes holds until its settings change."
    stranger = "" if given.settings.trusted else " It may obey this project's own files, which you have not trusted."
    detail = (
        "It can read the whole project, except secrets files that git does not track, and send it anywhere.\n"
        "Kognisant cannot see or mask what it sends.\n"
        f"It and its commands get the network, and its own sign-in and state.{stranger}\n"
        f"Its edits reach only the draft.\n\n{action.shown_settings}"
    )
    return Ask("question", title, detail, on_yes=Grant(for_project=permit))


def _agent_asks(action: actions.AgentAsks, given: Circumstances) -> Ruling:
    """The ruling on an outside agent's own question. Its edits need none: they are all shown when it has ended."""
    grant = f"agent {(action.name, action.subject)}"
    if action.stays_in_draft or grant in given.session_grants:
        return Allow()
    title = f"{action.name} asks to do this. It has the network and its own sign-in, but cannot change your files."
    return Ask("command", title, _visible(action.subject), Always(f"exactly this {_SESSION}", Grant(grant)))


def _send_secrets_file(action: actions.SendSecretsFile, given: Circumstances) -> Ruling:
    if (grant := f"read {(action.name, action.model, action.model_address)}") in given.session_grants:
        return Allow()
    if given.is_background:
        return Deny()
    title = f"Send {action.name}, which may hold secrets, to {action.model}?"
    return Ask("read", title, action.name, Always(f"this file for {action.model} {_SESSION}", Grant(grant)))


def _fetch_url(action: actions.FetchUrl, given: Circumstances) -> Ruling:
    """The ruling on a web request. No tier lets it pass by itself, since an address can carry the project's text."""
    if (grant := f"fetch {action.site}") in given.session_grants:
        return Allow()
    if given.is_background:
        return Deny()
    title = f"Fetch this page? {action.site} sees the whole address, and the model gets the page."
    return Ask("read", title, action.url, Always(f"every page of {action.site} {_SESSION}", Grant(grant)))


def _load_pipeline_file(action: actions.LoadPipelineFile, given: Circumstances) -> Ruling:
    if not given.settings.trusted:
        return Deny()
    permit: tuple[Kind, str] = ("pipelines", action.digest)
    if permit in given.permits:
        return Allow()
    title = (
        f"The pipeline file {_visible(action.name)} is new or changed. Let it run by itself? It can read the project, "
        "send that to your model and run confined commands. A yes holds until it changes."
    )
    return Ask("command", title, _visible(action.source), on_yes=Grant(for_project=permit))


def _apply_unreviewed(action: actions.ApplyUnreviewed, given: Circumstances) -> Ruling:
    if given.is_background:
        return Deny("A pipeline drafted it.")
    if action.check == "unset":
        return Allow()
    if action.doubt:
        return Deny(f"The check proves nothing: {action.doubt.rstrip('.')}.")
    reasons = {
        "not_run": "The check did not run on it.",
        "outdated": "It has changed since its check ran.",
        "broken": "It breaks the check.",
        "fails_differently": "The check fails on it, and not as it does without it.",
    }
    if action.check in reasons:
        return Deny(reasons[action.check])
    if action.check == "fails_as_before" and action.was_meant_to_mend:
        return Deny("It was meant to mend the check, which still fails.")
    if action.is_partial:
        return Deny("It was checked together with earlier changes, which you have not accepted.")
    return Allow()


def _confirm(action: actions.Confirm, given: Circumstances) -> Ruling:
    if action.scope in given.session_grants:
        return Allow()
    always = Always(f"this {_SESSION}", Grant(action.scope)) if action.scope else None
    return Ask(action.kind, action.title, action.detail, always)


def _visible(text: str) -> str:
    """`text` with each character that could hide text written as its escape."""
    return "".join(each if printable(each) else each.encode("unicode_escape").decode() for each in text)
