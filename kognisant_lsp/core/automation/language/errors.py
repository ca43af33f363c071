"""The error of a pipeline that does not compile, or that fails while it runs."""

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.wording import one_line

_MAX_MESSAGE = 500


class PipelineError(KognisantError):
    """A fault at a place in a pipeline's file.

    `line` and `column` count from 1, the column in characters. If a host's error is behind it, that is its cause.
    """

    def __init__(self, file: str, line: int, column: int, message: str) -> None:
        self.file = file
        self.line = line
        self.column = column
        self.message = one_line(message if len(message) <= _MAX_MESSAGE else message[:_MAX_MESSAGE] + "…")
        super().__init__(self.message)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}"


class Fault(Exception):
    """A PipelineError that does not know its file yet: the compiler's stages raise it."""

    def __init__(self, place: tuple[int, int], message: str) -> None:
        super().__init__(message)
        self.place = place
