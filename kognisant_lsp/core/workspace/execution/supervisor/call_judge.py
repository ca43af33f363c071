"""Answers the system calls that Landlock does not govern: sockets, signals, and a file's mode, owner and times.

A call that names something by address is carried out here, on what was checked. If it were let through instead,
another thread could change the name in between.
"""

# ruff: noqa: PTH115, PTH101 - pathlib is slow to import.
import contextlib
import errno
import os
import select
import socket
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from kognisant_lsp.core.workspace.execution.supervisor import kernel, listeners

assert sys.platform == "linux"

Call = kernel.Call
_AT_CURRENT_FOLDER, _AT_NO_FOLLOW = -100, 0x100
_MOST_PATH_BYTES, _MOST_ADDRESS_BYTES, _TWO_TIMES_BYTES = 4096, 128, 32
_KIND_BITS = 0xF
_INTERNET = (socket.AF_INET, socket.AF_INET6)
# Where each call has its folder's descriptor, its path, its first value and its flags.
_PLACES: dict[str, tuple[int | None, int | None, int, int | None]] = {
    **dict.fromkeys(("chmod", "chown", "lchown"), (None, 0, 1, None)),
    **dict.fromkeys(("fchmod", "fchown"), (0, None, 1, None)),
    "fchmodat": (0, 1, 2, None),
    "fchmodat2": (0, 1, 2, 3),
    "fchownat": (0, 1, 2, 4),
    "utimensat": (0, 1, 2, 3),
}
_NAMES = {number: name for name, number in kernel.NUMBERS.items()}


class CallJudge:
    def __init__(self, writable: Sequence[str], shared_listeners: str | None, *, network: bool) -> None:
        self._writable = tuple(f"{path}/" for path in writable)
        self._network = network
        self._own_listeners: set[int] = set()
        """The inodes of the sockets on which the command listens, which are all that it may connect to."""
        self._shared_listeners = shared_listeners
        """A folder with an entry for each such inode of the commands that may reach one another."""
        self.calls: dict[str, Callable[[Call], bool]] = {
            **dict.fromkeys(_PLACES, self._change_file),
            **dict.fromkeys(("socket", "socketpair"), self._make_socket),
            "listen": self._listen,
            "connect": self._connect,
            "kill": _signal,
        }
        """Each raises `OSError`, or says whether the kernel is still to carry the call out."""

    def serve(self, listener: int) -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        while waiting.poll()[0][1] & select.POLLIN:
            with contextlib.suppress(OSError):
                call = Call.receive(listener)
                if _NAMES[call.number] == "connect":  # It may wait for a listener that is waiting for us.
                    threading.Thread(target=self._answer, args=(call,), daemon=True).start()
                else:
                    self._answer(call)

    def _answer(self, call: Call) -> None:
        error, goes_on = 0, False
        try:
            goes_on = self.calls[_NAMES[call.number]](call)
        except (OSError, ValueError, OverflowError, struct.error) as failure:
            error = getattr(failure, "errno", None) or errno.EINVAL
        with contextlib.suppress(OSError):  # The caller was killed meanwhile.
            call.answer(error, goes_on=goes_on)

    def _make_socket(self, call: Call) -> bool:
        """Allow only kinds that reach nothing without a call of connect."""
        family, kind, protocol = call.integer(0), call.integer(1) & _KIND_BITS, call.integer(2)
        is_tcp = kind == socket.SOCK_STREAM and protocol in (0, socket.IPPROTO_TCP)
        if family in _INTERNET and not (is_tcp or self._network):
            raise OSError(errno.ENETUNREACH, "")
        is_local_stream = family == socket.AF_UNIX and kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
        lists_interfaces = family == socket.AF_NETLINK and protocol == socket.NETLINK_ROUTE
        if not (family in _INTERNET or is_local_stream or lists_interfaces):
            raise OSError(errno.EACCES, "")
        return True

    def _listen(self, call: Call) -> bool:
        with _closing(call.descriptor(0)) as descriptor:
            if _family(descriptor) in _INTERNET and not self._network:
                # A test's server on 0.0.0.0 is then out of other machines' reach. A second call is refused.
                kernel.libc.setsockopt(descriptor, socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo", 2)
            self._own_listeners.add(inode := os.fstat(descriptor).st_ino)
            if self._shared_listeners:
                os.close(os.open(f"{self._shared_listeners}/{inode}", os.O_CREAT, 0o600))
            kernel.checked(kernel.libc.listen(descriptor, call.integer(1)))
        return False

    def _connect(self, call: Call) -> bool:
        address = call.memory(1, min(call.integer(2), _MOST_ADDRESS_BYTES))
        with _closing(call.descriptor(0)) as descriptor, contextlib.ExitStack() as stack:
            family = _family(descriptor)
            if family == socket.AF_UNIX and address[2:3] == b"\0":
                self._require_own(listeners.abstract_listeners(address[3:]))
            elif family == socket.AF_UNIX:
                file = stack.enter_context(self._own_file(call, _AT_CURRENT_FOLDER, address[2:].partition(b"\0")[0]))
                address = address[:2] + file.encode()
            elif family in _INTERNET and not self._network:
                self._require_own(listeners.loopback_listeners(address))
            kernel.checked(kernel.libc.connect(descriptor, address, len(address)))
        return False

    def _require_own(self, inodes: set[int]) -> None:
        if not inodes or not all(map(self._is_own, inodes)):
            raise OSError(errno.ECONNREFUSED, "")

    def _is_own(self, inode: int) -> bool:
        if inode in self._own_listeners:
            return True
        return self._shared_listeners is not None and os.access(f"{self._shared_listeners}/{inode}", os.F_OK)

    def _change_file(self, call: Call) -> bool:
        name = _NAMES[call.number]
        at_folder, at_path, at_value, at_flags = _PLACES[name]
        folder = _AT_CURRENT_FOLDER if at_folder is None else call.integer(at_folder)
        has_path = at_path is not None and call.arguments[at_path]
        path = call.memory(at_path or 0, _MOST_PATH_BYTES).partition(b"\0")[0] if has_path else b""
        follows = name != "lchown" and not (at_flags and call.integer(at_flags) & _AT_NO_FOLLOW)
        with self._own_file(call, folder, path, follows=follows) as file:
            if "chmod" in name:
                os.chmod(file, call.integer(at_value))
            elif "chown" in name:
                os.chown(file, call.integer(at_value), call.integer(at_value + 1))
            else:
                times = call.memory(at_value, _TWO_TIMES_BYTES) if call.arguments[at_value] else None
                kernel.checked(kernel.libc.utimensat(_AT_CURRENT_FOLDER, file.encode(), times, 0))
        return False

    @contextlib.contextmanager
    def _own_file(self, call: Call, folder: int, path: bytes, *, follows: bool = True) -> Iterator[str]:
        """Give a name that stays with the very file that the child means, if that is in a writable folder."""
        child = f"/proc/{call.thread}"
        start = f"{child}/cwd" if folder == _AT_CURRENT_FOLDER else f"{child}/fd/{folder}"
        name = os.fsdecode(path)
        if name.startswith("/proc/self/"):
            name = child + name.removeprefix("/proc/self")
        elif not name.startswith("/"):
            name = f"{start}/{name}" if name else start
        with _closing(os.open(name, os.O_PATH if follows or not path else os.O_PATH | os.O_NOFOLLOW)) as descriptor:
            pinned = f"/proc/self/fd/{descriptor}"
            is_nameless = os.fstat(descriptor).st_nlink == 0
            if not (is_nameless or f"{os.readlink(pinned)}/".startswith(self._writable)):
                raise OSError(errno.EACCES, "")
            yield pinned


def _signal(call: Call) -> bool:
    """Allow a signal to the command's own processes and groups only."""
    process = abs(call.integer(0))
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        while process and (process := kernel.status_field(process, "PPid")) != os.getpid():
            if not process:
                raise OSError(errno.EPERM, "")
    return True


def _family(descriptor: int) -> int:
    twin = socket.socket(fileno=descriptor)
    family = twin.family
    twin.detach()
    return family


@contextlib.contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
