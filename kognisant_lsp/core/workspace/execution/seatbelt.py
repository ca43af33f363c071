"""The command line of macOS's sandbox. It has never been run; where it does not work, the probe passes it over."""

from collections.abc import Sequence
from pathlib import Path

_PROGRAM = "/usr/bin/sandbox-exec"
_ALWAYS = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
"""


def seatbelt_arguments(
    hidden: Sequence[Path], readable: Sequence[Path], writable: Sequence[Path], *, network: bool
) -> list[str]:
    """Paths travel as parameters, so that no name can change the profile. Of two rules, the later one wins."""
    actions = dict.fromkeys(hidden, "deny file-read-data") | dict.fromkeys(readable, "allow file-read-data")
    actions |= dict.fromkeys(writable, "allow file-read-data file-write* network-bind network-outbound")
    paths = sorted(actions)
    rules = "".join(f'({actions[path]} (subpath (param "PATH{number}")))\n' for number, path in enumerate(paths))
    parameters = [f"-DPATH{number}={path}" for number, path in enumerate(paths)]
    return [_PROGRAM, "-p", _ALWAYS + rules + (_NETWORK if network else ""), *parameters, "--"]
