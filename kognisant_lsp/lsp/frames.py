"""Cutting a stream into LSP's messages."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from kognisant_lsp.core.base.stdio import MOST_MESSAGE_BYTES

_CONTENT_LENGTH = re.compile(rb"content-length:\s*(\d{1,15})", re.IGNORECASE)


def frames_in(stream: BinaryIO) -> Iterator[bytes | None]:
    length = 0
    while line := stream.readline(4096):
        if header := _CONTENT_LENGTH.search(line):
            length = int(header[1])
        elif length and not line.strip():
            yield _body(stream, length)
            length = 0


def _body(stream: BinaryIO, length: int) -> bytes | None:
    if length <= MOST_MESSAGE_BYTES:
        return stream.read(length)
    while length and (skipped := stream.read(min(length, 1 << 20))):
        length -= len(skipped)
    return None
