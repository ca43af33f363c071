"""What the probe found out about this machine's way of running a command on a draft."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["overlay", "bound_copy", "restricted_copy", "bare_copy"]
Reach = Literal["write_files", "read_home", "network", "sockets", "resources"]
ALL_REACH: frozenset[Reach] = frozenset(("write_files", "read_home", "network", "sockets", "resources"))


@dataclass(frozen=True)
class Confinement:
    method: Method
    reach: frozenset[Reach]
    """What a command can still get at. `resources` means that its memory and processes have no cap."""
    fault: str | None = None
    """Why no stronger method is used."""

    @property
    def is_confined(self) -> bool:
        return not self.reach
