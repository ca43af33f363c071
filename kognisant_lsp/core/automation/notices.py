"""Telling the user something that they did not ask for."""

from kognisant_lsp.core.base.events import Level, NoticeEvent
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.text.lines import clipped

_MOST_CHARACTERS = 1000


class BackgroundNotice(NoticeEvent):
    """A notice from background work.

    It comes while the user types, so it must not cost them a keystroke. What matters most stands first.
    """


def notify(services: Services, level: Level, text: str) -> None:
    line = one_line(clipped(text, _MOST_CHARACTERS))
    services.reporter.log(line)
    services.host.emit(BackgroundNotice(level=level, text=line))
