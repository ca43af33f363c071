"""`apply`: write a patch to the files, wholly or not at all."""

import sys
from pathlib import Path

from kognisant_lsp.cli import exit_status
from kognisant_lsp.core.base.errors import Refusal, UsageError
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.facade.patches import write_patch

_MOST_PATCH_BYTES = 50_000_000


def apply_patch(source: str) -> int:
    summary = write_patch(_read(source), Path.cwd())
    print(printable(f"Applied: {summary}."), file=sys.stderr)
    return exit_status.COMPLETED


def _read(source: str) -> str:
    try:
        with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
            data = file.read(_MOST_PATCH_BYTES + 1)
        if len(data) > _MOST_PATCH_BYTES:
            raise Refusal(f"The patch is larger than the limit of {_MOST_PATCH_BYTES // 1_000_000} MB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{source} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refusal(f"{source} is not UTF-8 text; save it as UTF-8.") from error
