"""The project's instructions as the model gets them. It all blocks on the disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN
from kognisant_lsp.core.services import Services


def project_instructions(services: Services, window: int, paths: Iterable[Path] = ()) -> str:
    """Give those that hold everywhere and, for a request that stands alone, those about its files."""
    texts = [each.text for each in services.guidance.general_instructions()]
    texts.append((services.loaded.settings.instructions or "").strip())
    texts += [each.text for path in paths for each in services.guidance.instructions_about(path)]
    # CLAUDE.md is often a copy of AGENTS.md, or a link to it.
    return _within(services, "\n\n".join(dict.fromkeys(filter(None, texts))), window, "quarter")


def unseen_instructions(services: Services, window: int, paths: Iterable[Path], said: Sequence[Message]) -> str:
    """Give those about these files that the conversation does not hold. They follow its prefix, which stays cached."""
    sections = dict.fromkeys(
        _within(services, f"Instructions from {services.folders.name(each.source)}:\n{each.text}", window, "sixteenth")
        for path in paths
        for each in services.guidance.instructions_about(path)
    )
    return "\n\n".join(each for each in sections if not any(each in message.content for message in said))


def _within(services: Services, text: str, window: int, share: str) -> str:
    room = int(window / {"quarter": 4, "sixteenth": 16}[share] * BYTES_PER_TOKEN)
    if len(data := text.encode(errors="replace")) <= room:
        return text
    services.reporter.warn_once(
        f"The instructions (AGENTS.md and its like) are clipped to a {share} of the model's {window:,}-token window."
    )
    return data[:room].decode(errors="ignore")
