"""The one table of slash commands. `/help`, completion and the docs all come from it."""

import asyncio
import difflib
import re

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash import (
    checks,
    conversation,
    drafts,
    git_jobs,
    knowledge,
    models,
    specs,
    state,
    swarm,
    tools,
)
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand, bullets
from kognisant_lsp.core.slash.prompt_commands import prompt_commands

_COMMAND = re.compile(r"\s*/([^\W\d_][\w-]*)(?:\s+(.*))?", re.DOTALL)


def parse_command(message: str) -> tuple[str, str] | None:
    """A slash command's name and argument. A message that starts with a path, such as /etc/hosts, is no command."""
    found = _COMMAND.fullmatch(message)
    return (found[1].lower(), (found[2] or "").strip()) if found else None


async def _help(call: SlashCall) -> str:
    rows = [f"`{command.usage}`: {command.summary}" for command in await asyncio.to_thread(call.all_commands)]
    attaching = "In a message, `@` attaches a file, `folder/`, symbol or URL, or `diff`, `problems` or `terminal`."
    return f"{bullets(rows)}\n\n{attaching}"


BUILT_IN = (
    SlashCommand("help", "", "List these commands.", _help),
    SlashCommand(
        "model",
        "[NAME | add PROVIDER [NAME] | add NAME URL [KEY_VARIABLE] | check | remove NAME]",
        "List the models, switch, change the pool, or check that the current one works.",
        models.model,
        ("add", "check", "remove"),
    ),
    SlashCommand(
        "mode",
        "[execute | plan]",
        "Show or set this session's mode. `plan` changes nothing.",
        state.mode,
        ("execute", "plan"),
    ),
    SlashCommand(
        "autonomy",
        "[ask | draft | full]",
        "Show or set how much waits for you in this session.",
        state.autonomy,
        ("ask", "draft", "full"),
    ),
    SlashCommand(
        "trust",
        "[on | off]",
        "Let this project's own settings and pipelines count, or stop that.",
        state.trust,
        ("on", "off"),
    ),
    SlashCommand(
        "agent", "TASK", "Split a job among parallel workers, for one proposal.", swarm.agent, waits_its_turn=True
    ),
    SlashCommand("status", "", "Show the running swarm's workers and what it has spent.", swarm.status),
    SlashCommand("pause", "", "Hold the swarm's workers after their current step.", swarm.pause),
    SlashCommand("resume", "", "Let a paused swarm go on.", swarm.resume),
    SlashCommand("stop", "", "Stop the swarm, keeping its finished tasks for `/retry` and `/keep`.", swarm.stop),
    SlashCommand(
        "spec",
        "[list | NAME TEXT | NAME run]",
        "List the specs, draft one, or give its open tasks to a swarm.",
        specs.spec,
        ("list",),
        waits_its_turn=True,
    ),
    SlashCommand("retry", "", "Go on with the turn that failed or was cancelled.", drafts.retry, waits_its_turn=True),
    SlashCommand("keep", "", "Propose that turn's edits as they are.", drafts.keep, waits_its_turn=True),
    SlashCommand(
        "undo",
        "",
        "Take back the last applied proposal, keeping what you wrote since.",
        drafts.undo,
        waits_its_turn=True,
    ),
    SlashCommand(
        "rewind",
        "[N]",
        "List your messages, or go back to before one, with the proposal as it was.",
        conversation.rewind,
        waits_its_turn=True,
    ),
    SlashCommand(
        "review-changes",
        "[clear]",
        "Review your uncommitted changes, and show the findings at their lines.",
        git_jobs.review,
        ("clear",),
        waits_its_turn=True,
    ),
    SlashCommand(
        "commit-message",
        "",
        "Write a message for the staged changes, or else for all. It commits nothing.",
        git_jobs.commit,
        waits_its_turn=True,
    ),
    SlashCommand("check", "[COMMAND]", "Run the check on the pending proposal.", checks.check, waits_its_turn=True),
    SlashCommand(
        "fix",
        "[COMMAND]",
        "Work on the failing tests until the check passes.",
        checks.fix,
        waits_its_turn=True,
    ),
    SlashCommand(
        "allowed",
        "[clear]",
        "List the commands and outside agents that are always allowed here, or forget them.",
        checks.allowed,
        ("clear",),
    ),
    SlashCommand("context", "", "Show what fills the model's window.", conversation.context),
    SlashCommand(
        "compact",
        "",
        "Have the model summarise the conversation, to make room.",
        conversation.compact,
        waits_its_turn=True,
    ),
    SlashCommand(
        "clear", "", "Forget the conversation. A pending proposal stays.", conversation.clear, waits_its_turn=True
    ),
    SlashCommand("sessions", "", "List this project's sessions.", conversation.sessions),
    SlashCommand(
        "thinking", "[last | N | list]", "Show the reasoning of a turn.", conversation.thinking, ("last", "list")
    ),
    SlashCommand(
        "memory",
        "[add FACT | forget N]",
        "List the remembered facts, or change them.",
        knowledge.memory,
        ("add", "forget"),
    ),
    SlashCommand(
        "learn",
        "[accept N | reject N]",
        "List the rules learnt from your reviews, or decide on one.",
        knowledge.learn,
        ("accept", "reject"),
    ),
    SlashCommand("skills", "", "List the skills.", knowledge.skills),
    SlashCommand(
        "tools",
        "[reset]",
        "List the tools that the model gets, or end the MCP servers and forget what you allowed them.",
        tools.tools,
        ("reset",),
    ),
    SlashCommand("health", "", "Show how the models have done.", state.health),
    SlashCommand("log", "[clear]", "Show the event log: the detail behind errors and retries.", state.log, ("clear",)),
)


class SlashCommands:
    """The slash commands that a runtime offers."""

    def __init__(self, services: Services) -> None:
        self.own = list(BUILT_IN)
        """A later layer appends its own."""
        self._services = services

    def all(self) -> list[SlashCommand]:
        """Give ours and then the user's, which cannot replace them. It blocks on the disk."""
        by_name: dict[str, SlashCommand] = {}
        for command in (*self.own, *prompt_commands(self._services)):
            by_name.setdefault(command.name, command)
        return list(by_name.values())

    async def find(self, name: str) -> SlashCommand | None:
        """Give None for a name such as `api-docs` that no command has, since it is more likely a route."""
        is_ours = any(command.name == name for command in self.own)
        by_name = {each.name: each for each in (self.own if is_ours else await asyncio.to_thread(self.all))}
        if name not in by_name and name.isascii() and name.isalpha():
            close = "".join(f" did you mean /{each}?" for each in difflib.get_close_matches(name, by_name, 1))
            raise UsageError(f"There is no command /{name};{close or ' /help lists them.'}")
        return by_name.get(name)
