"""How a turn's shell command is to run, and what the model is told of its end."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wording import counted, listed
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.tools.read_output import MOST_KEPT_CHARACTERS
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult
from kognisant_lsp.core.turn.activity import Activity
from kognisant_lsp.core.turn.shell.live_output import LiveOutput
from kognisant_lsp.core.workspace.execution.confinement import Method
from kognisant_lsp.core.workspace.execution.process import Ended
from kognisant_lsp.core.workspace.execution.runner import CommandResult, CommandSpec
from kognisant_lsp.core.workspace.folders import Folders, real_path

_MOST_FILES_NAMED = 10
_REFUSED_BY_THE_KERNEL = re.compile("permission denied|read-only file system", re.IGNORECASE)


def has_network(services: Services, settings: Settings) -> bool:
    return any(real_path(Path(each).expanduser()) == services.folders.first for each in settings.sandbox_network)


def folder_name(folders: Folders, folder: Path | None) -> str:
    """Name where a command starts. Empty for the project's own folder."""
    return "" if folder is None or folder == folders.first else folders.name(folder)


def most_output_bytes(context: ToolContext) -> int:
    """The `full` profile's results are clipped later, with a way to the rest."""
    return MOST_KEPT_CHARACTERS if context.is_full_profile else context.most_characters


def refuse_denied(activity: Activity, command: str) -> NoReturn:
    activity.denied_commands.append(command)
    raise Refusal("The user did not allow this command.")


def outcome_of(context: ToolContext, result: CommandResult) -> ToolResult:
    folders, ended, files = context.folders, result.ended, result.files
    notes = [
        _background_note(ended, has_process_tool=context.is_full_profile),
        sandbox_note(result.method, ended.output),
        f"[It may not have run on the draft: {result.doubt}.]" if result.doubt else "",
        f"[None of its changes is kept: {files.refusal}.]" if files.refusal else "",
        _named(folders, "Changed in the draft", files.taken),
        _named(folders, "Not kept, being ignored, binary, a link, a mode or changed by the user", files.dropped),
        _named(
            folders, "Not deleted, since what may hold them now is not kept; delete_file deletes", files.not_deleted
        ),
    ]
    text = "\n".join(filter(None, [ended.output, f"[{verdict(ended)}]", *notes]))
    detail = verdict(ended) + (f", {counted(len(files.taken), 'file')} changed" if files.taken else "")
    return ToolResult(text, detail, went_badly=ended.exit_code != 0)


def command_spec(
    services: Services, settings: Settings, command: str, seconds: float, most_bytes: int, show: Callable[[str], None]
) -> CommandSpec:
    """`show` gets what is new of the output, a few times a second."""
    return CommandSpec(
        command,
        settings,
        seconds,
        most_bytes,
        LiveOutput(show).feed,
        has_network(services, settings),
        services.key_variables(),
    )


def verdict(ended: Ended) -> str:
    return ended.stopped_for or f"exit code {ended.exit_code}"


def _background_note(ended: Ended, *, has_process_tool: bool) -> str:
    if not ended.left_running:
        return ""
    names = listed(ended.left_running, _MOST_FILES_NAMED)
    advice = "The process tool keeps one running." if has_process_tool else "Start a server and use it in one command."
    return f"[Background processes were ended with the command: {names}. {advice}]"


def sandbox_note(method: Method | None, output: str) -> str:
    """Explain an error that the sandbox may have caused, which a model would otherwise try to mend in the code."""
    if method in (None, "bare_copy") or not _REFUSED_BY_THE_KERNEL.search(output):
        return ""
    return "[It ran in a sandbox: it can write only in the project and in $TMPDIR, and cannot read the home folder.]"


def _named(folders: Folders, title: str, paths: Sequence[Path]) -> str:
    names = [*map(folders.name, paths)]
    return f"[{title}: {listed(names, _MOST_FILES_NAMED)}]" if paths else ""
