"""The user's prompt files and skills, each as a slash command that sends its text."""

from functools import partial

from kognisant_lsp.core.memory.guidance.prompt_files import PromptFile, command_name
from kognisant_lsp.core.memory.guidance.skills import Skill
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.setup import TurnSetup

_LONGEST_SUMMARY = 100


def prompt_commands(services: Services) -> list[SlashCommand]:
    """Give them with the prompt files first. It blocks on the disk."""
    files = [*services.guidance.prompt_files(), *(_as_prompt(services, each) for each in services.guidance.skills())]
    return [
        SlashCommand(each.name, each.arguments, each.summary, partial(_send, each), waits_its_turn=True)
        for each in files
    ]


def _as_prompt(services: Services, skill: Skill) -> PromptFile:
    summary = clipped(skill.description, _LONGEST_SUMMARY)
    return PromptFile(command_name(skill.name), "", summary, skill.text(services.folders))


async def _send(file: PromptFile, call: SlashCall) -> TurnSetup:
    if call.running.request.style == "chat":
        call.running.inbox.open()
    return await call.set_up(message=file.message(call.argument))
