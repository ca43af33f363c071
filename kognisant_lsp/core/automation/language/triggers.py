"""What makes a pipeline a reflex: an interval or an event."""

import re
from dataclasses import dataclass
from typing import Literal

from kognisant_lsp.core.base.errors import UsageError

_INTERVAL = re.compile(r"([0-9]{1,6})([smh])")
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_EVENT = re.compile(r"[\w.:-]{1,100}")


@dataclass(frozen=True)
class Trigger:
    """The interval or event that starts a pipeline."""

    kind: Literal["every", "on"]
    value: str
    """As it was written: `30s`, or the event's name."""
    seconds: int = 0
    """The interval; 0 for an event."""


def make_trigger(kind: str, value: str) -> Trigger:
    """The trigger of that kind and value. Raises UsageError for what is not a trigger."""
    if kind == "on":
        return Trigger("on", event_name(value))
    if kind != "every":
        raise UsageError('A trigger is "every" or "on".')
    interval = _INTERVAL.fullmatch(value)
    if not interval or not int(interval[1]):
        raise UsageError('An interval is a whole number from 1 to 999999 with s, m or h, such as "30s".')
    return Trigger("every", value, int(interval[1]) * _SECONDS[interval[2]])


def event_name(text: str) -> str:
    """`text` as an event's name. Raises UsageError for what cannot name an event."""
    if not _EVENT.fullmatch(text):
        raise UsageError('An event\'s name is 1 to 100 letters, digits and _ . : -, such as "file_saved".')
    return text
