"""Asks the kernel which listening sockets could take a connection. Each is known by its inode."""

# ruff: noqa: PTH123 - pathlib is slow to import.
import contextlib
import errno
import os
import socket
import struct
import sys
from collections.abc import Iterator

assert sys.platform == "linux"

_MAPPED_FROM_IPV4 = bytes(10) + b"\xff\xff"
_LISTENING = 10
_SOCKET_DIAGNOSIS, _BY_FAMILY, _LIST_ALL = 4, 20, 0x301
_HEADER = struct.Struct("=IHHII")
_QUESTION = struct.Struct("=BBxxI2s46x")
_ANSWER = struct.Struct("=4x2s2x16s44xI")
_MOST_REPLY_BYTES = 65536


def loopback_listeners(address: bytes) -> set[int]:
    """Give those for a TCP address. One that is not on loopback is unreachable."""
    (family,), (port,) = struct.unpack_from("H", address), struct.unpack_from(">H", address, 2)
    host = address[4:8] if family == socket.AF_INET else address[8:24].removeprefix(_MAPPED_FROM_IPV4)
    if any(host) and not (host[0] == 127 if len(host) == 4 else host == bytes(15) + b"\1"):
        raise OSError(errno.ENETUNREACH, "")
    try:
        on_the_port = [*_by_netlink(socket.AF_INET, port), *_by_netlink(socket.AF_INET6, port)]
    except OSError:
        on_the_port = [*_by_table("tcp", port), *_by_table("tcp6", port)]
    bound = ((each.removeprefix(_MAPPED_FROM_IPV4), inode) for each, inode in on_the_port)
    return {inode for each, inode in bound if each == host or not any(each) or not any(host)}


def abstract_listeners(name: bytes) -> set[int]:
    shown = "@" + os.fsdecode(name.replace(b"\0", b"@"))
    return {int(row[6]) for row in _rows("unix") if " ".join(row[7:]) == shown and int(row[3], 16)}


def _by_netlink(family: int, port: int) -> Iterator[tuple[bytes, int]]:
    """Give each listener's host and inode. A kernel may be built without this service."""
    wanted = port.to_bytes(2, "big")
    question = _QUESTION.pack(family, socket.IPPROTO_TCP, 1 << _LISTENING, wanted)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCKET_DIAGNOSIS) as kernel:
        kernel.send(_HEADER.pack(_HEADER.size + len(question), _BY_FAMILY, _LIST_ALL, 0, 0) + question)
        reply = b""
        while reply := reply or kernel.recv(_MOST_REPLY_BYTES):
            size, kind, *_ = _HEADER.unpack_from(reply)
            if kind != _BY_FAMILY:  # The list's end, or an error.
                if error := struct.unpack_from("i", reply, _HEADER.size)[0]:
                    raise OSError(-error, "")
                return
            its_port, host, inode = _ANSWER.unpack_from(reply, _HEADER.size)
            if its_port == wanted:
                yield host[:4] if family == socket.AF_INET else host, inode
            reply = reply[size:]


def _by_table(table: str, port: int) -> Iterator[tuple[bytes, int]]:
    """As `_by_netlink`, but it takes milliseconds, which upsets tests that race their own server."""
    for row in _rows(table):
        if int(row[3], 16) != _LISTENING:  # They come first.
            break
        host, _, its_port = row[1].partition(":")
        if int(its_port, 16) == port:
            yield b"".join(struct.pack("I", int(host[at : at + 8], 16)) for at in range(0, len(host), 8)), int(row[9])


def _rows(table: str) -> Iterator[list[str]]:
    with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}", errors="surrogateescape") as file:
        next(file)
        yield from map(str.split, file)
