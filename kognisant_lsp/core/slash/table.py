"""The one table of slash commands. `/help`, completion and the docs all come from it."""

import difflib
import re

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.slash import checks, conversation, drafts, knowledge, models, specs, state, swarm, tools
from kognisant_lsp.core.slash.command import Command, Invocation, bullets

_COMMAND = re.compile(r"\s*/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)


def parse_command(message: str) -> tuple[str, str] | None:
    """The name and the argument. A message that starts with a path, such as /etc/hosts, is no command."""
    found = _COMMAND.fullmatch(message)
    return (found[1].lower(), (found[2] or "").strip()) if found else None


async def _help(call: Invocation) -> str:
    rows = [f"`{command.usage}`: {command.summary}" for command in call.commands]
    return bullets(rows) + "\n\nIn a message, `@path` attaches a file."


BUILT_IN = (
    Command("help", "", "List these commands.", _help),
    Command(
        "model",
        "[NAME | add NAME URL [KEY_VARIABLE] | remove NAME]",
        "List the models, switch, or change the pool.",
        models.model,
        ("add", "remove"),
    ),
    Command(
        "mode", "[execute | plan]", "Show or set the mode. `plan` changes nothing.", state.mode, ("execute", "plan")
    ),
    Command(
        "autonomy",
        "[ask | draft | full]",
        "Show or set how much waits for you.",
        state.autonomy,
        ("ask", "draft", "full"),
    ),
    Command(
        "trust",
        "[on | off]",
        "Let this project's own settings and pipelines count, or stop that.",
        state.trust,
        ("on", "off"),
    ),
    Command("agent", "TASK", "Split a job among parallel workers, for one proposal.", swarm.agent, waits_its_turn=True),
    Command("status", "", "Show the running swarm's workers and what it has spent.", swarm.status),
    Command("pause", "", "Hold the swarm's workers after their current step.", swarm.pause),
    Command("resume", "", "Let a paused swarm go on.", swarm.resume),
    Command("stop", "", "Stop the swarm, keeping its finished tasks for `/retry` and `/keep`.", swarm.stop),
    Command(
        "spec",
        "[list | NAME TEXT | NAME run]",
        "List the specs, draft one, or give its open tasks to a swarm.",
        specs.spec,
        ("list",),
        waits_its_turn=True,
    ),
    Command("retry", "", "Go on with the turn that failed or was cancelled.", drafts.retry, waits_its_turn=True),
    Command("keep", "", "Propose that turn's edits as they are.", drafts.keep, waits_its_turn=True),
    Command(
        "undo",
        "",
        "Take back the last applied proposal, keeping what you wrote since.",
        drafts.undo,
        waits_its_turn=True,
    ),
    Command("check", "[COMMAND]", "Run the check on the pending proposal.", checks.check, waits_its_turn=True),
    Command(
        "fix",
        "[COMMAND]",
        "Fix the failing tests, by rewriting one block at a time until the check passes.",
        checks.fix,
        waits_its_turn=True,
    ),
    Command(
        "allowed",
        "[clear]",
        "List the commands that are always allowed here, or forget them.",
        checks.allowed,
        ("clear",),
    ),
    Command("context", "", "Show what fills the model's window.", conversation.context),
    Command(
        "compact",
        "",
        "Have the model summarise the conversation, to make room.",
        conversation.compact,
        waits_its_turn=True,
    ),
    Command("clear", "", "Forget the conversation. A pending proposal stays.", conversation.clear, waits_its_turn=True),
    Command("sessions", "", "List this project's sessions.", conversation.sessions),
    Command("thinking", "[last | N | list]", "Show the reasoning of a turn.", conversation.thinking, ("last", "list")),
    Command(
        "memory",
        "[add FACT | forget N]",
        "List the remembered facts, or change them.",
        knowledge.memory,
        ("add", "forget"),
    ),
    Command(
        "learn",
        "[accept N | reject N]",
        "List the rules learnt from your reviews, or decide on one.",
        knowledge.learn,
        ("accept", "reject"),
    ),
    Command("skills", "", "List the skills.", knowledge.skills),
    Command(
        "tools",
        "[reset]",
        "List the tools that the model gets, or end the MCP servers and forget what you allowed them.",
        tools.tools,
        ("reset",),
    ),
    Command("health", "", "Show how the models have done.", state.health),
    Command("log", "[clear]", "Show the event log: the detail behind errors and retries.", state.log, ("clear",)),
)


class CommandTable:
    def __init__(self) -> None:
        self.all = list(BUILT_IN)
        """A later layer appends its own."""

    def find(self, name: str) -> Command:
        by_name = {command.name: command for command in self.all}
        if name not in by_name:
            close = "".join(f" did you mean /{each}?" for each in difflib.get_close_matches(name, by_name, 1))
            raise UsageError(f"There is no command /{name};{close or ' /help lists them.'}")
        return by_name[name]
