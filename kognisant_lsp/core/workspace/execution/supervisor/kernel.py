"""The Linux calls that the standard library lacks: Landlock, seccomp, and reaching into a child."""

import ctypes
import errno
import fcntl
import os
import stat
import struct
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

assert sys.platform == "linux"

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long

# Numbers on x86-64 and on AArch64. Those from 424 on are the same everywhere.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "connect": (42, 203),
    "listen": (50, 201),
    "kill": (62, 129),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "seccomp": (317, 277),
    "capset": (126, 91),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "lchown": (94, None),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "file_setattr": (469, 469),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
    "pidfd_open": (434, 434),
    "pidfd_getfd": (438, 438),
    "landlock_create_ruleset": (444, 444),
    "landlock_add_rule": (445, 445),
    "landlock_restrict_self": (446, 446),
}
_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
if (_machine := os.uname().machine) not in _ARCHITECTURES:
    raise OSError(errno.ENOSYS, f"the system calls of {_machine} are not known")
_COLUMN, _ARCHITECTURE = _ARCHITECTURES[_machine]
NUMBERS = {name: number for name, numbers in _NUMBERS.items() if (number := numbers[_COLUMN]) is not None}

EXECUTE, WRITE_FILE, READ_FILE, READ_FOLDER, REMOVE_FILE, MAKE_FILE = (1 << bit for bit in (0, 1, 2, 3, 5, 8))
TRUNCATE, ALL_RIGHTS = 1 << 14, (1 << 15) - 1
_RIGHTS_ON_A_FILE = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
_RIGHTS_BY_VERSION = {1: (1 << 13) - 1, 2: (1 << 14) - 1}
_SCOPE_SIGNALS, _VERSION_WITH_SCOPES = 2, 6
_PR_SET_NO_NEW_PRIVS, _CAPABILITIES_VERSION = 38, 0x20080522

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_FIRST_X32_NUMBER = 0x40000000
_NEW_LISTENER, _WAIT_KILLABLY = 8, 32
_RECEIVE, _SEND, _IS_VALID = 0xC0502100, 0xC0182101, 0x40082102


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def system_call(name: str, *arguments: int | bytes | None) -> int:
    wide = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return checked(libc.syscall(ctypes.c_long(NUMBERS[name]), *wide))


def landlock_ruleset(rights_by_path: Iterable[tuple[str, int]]) -> int:
    """Make a ruleset that forbids all but these rights, as far as this kernel knows them. Gives its descriptor."""
    try:
        version = system_call("landlock_create_ruleset", None, 0, 1)
    except OSError as error:
        raise OSError(error.errno, "this kernel has no Landlock, or it is turned off") from error
    handled = _RIGHTS_BY_VERSION.get(version, ALL_RIGHTS)
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_SIGNALS if version >= _VERSION_WITH_SCOPES else 0)
    ruleset = system_call("landlock_create_ruleset", attributes, len(attributes), 0)
    for path, rights in rights_by_path:
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue
        fitting = handled if stat.S_ISDIR(os.fstat(descriptor).st_mode) else handled & _RIGHTS_ON_A_FILE
        system_call("landlock_add_rule", ruleset, 1, struct.pack("=Qi", rights & fitting, descriptor), 0)
        os.close(descriptor)
    return ruleset


def restrict_self(ruleset: int) -> None:
    """Put this process and its descendants under a ruleset for good, and take root's powers from them."""
    checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    system_call("landlock_restrict_self", ruleset, 0)
    system_call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))


def filter_self(asked: Collection[str], failed: Mapping[str, int], flagged: Mapping[str, tuple[int, int]]) -> int:
    """Install a seccomp filter. Gives the descriptor on which the `asked` calls wait for an answer.

    A `failed` call gets that error number. A `flagged` one is refused if the argument at that place has that bit.
    """
    unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, _ARCHITECTURE), unknown]
    program += [(_LOAD, 0, 0, 0), (_JUMP_IF_AT_LEAST, 0, 1, _FIRST_X32_NUMBER), unknown]
    for name, action in (dict.fromkeys(asked, _ASK) | {name: _FAIL | code for name, code in failed.items()}).items():
        if name in NUMBERS:
            program += [(_JUMP_IF_EQUAL, 0, 1, NUMBERS[name]), (_RETURN, 0, 0, action)]
    for name, (place, bit) in flagged.items():
        program += [(_JUMP_IF_EQUAL, 0, 4, NUMBERS[name]), (_LOAD, 0, 0, 16 + 8 * place), (_JUMP_IF_ANY_BIT, 0, 1, bit)]
        program += [(_RETURN, 0, 0, _FAIL | errno.EOPNOTSUPP), (_RETURN, 0, 0, _ALLOW)]
    program.append((_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    try:
        return system_call("seccomp", 1, _NEW_LISTENER | _WAIT_KILLABLY, header)
    except OSError:  # Before Linux 5.19, a signal can interrupt a call that is being answered.
        return system_call("seccomp", 1, _NEW_LISTENER, header)


class Call(NamedTuple):
    """A system call that a child is waiting in."""

    listener: int
    id: int
    thread: int
    number: int
    arguments: tuple[int, ...]

    @classmethod
    def receive(cls, listener: int) -> "Call":
        buffer = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, buffer)
        call_id, thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", buffer)
        return cls(listener, call_id, thread, number, tuple(arguments))

    def integer(self, place: int) -> int:
        return ctypes.c_int(self.arguments[place]).value

    def memory(self, place: int, size: int) -> bytes:
        """Read up to `size` bytes at the address in an argument."""
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as file:  # noqa: PTH123 - pathlib is slow to import.
            return os.pread(file.fileno(), size, self.arguments[place])

    def descriptor(self, place: int) -> int:
        """Give a twin, in this process, of the child's descriptor in an argument."""
        handle = system_call("pidfd_open", status_field(self.thread, "Tgid"), 0)
        try:
            fcntl.ioctl(self.listener, _IS_VALID, struct.pack("Q", self.id))  # Or the id may be another process's.
            return system_call("pidfd_getfd", handle, self.integer(place), 0)
        finally:
            os.close(handle)

    def answer(self, error: int = 0, *, goes_on: bool = False) -> None:
        """End the call with success or an error or, with `goes_on`, let the kernel carry it out."""
        fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", self.id, 0, -error, goes_on))


def status_field(process: int, name: str) -> int:
    with open(f"/proc/{process}/status", "rb") as file:  # noqa: PTH123
        return next(int(line.split()[1]) for line in file if line.startswith(f"{name}:".encode()))
