"""The command line's commands and flags."""

import asyncio
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from kognisant_lsp import __version__
from kognisant_lsp.cli import exit_status
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.settings import Autonomy, Mode
from kognisant_lsp.core.base.wording import printable

app = App(
    name="kognisant-lsp",
    help="A coding agent for your editor. With no command, or --stdio, it serves LSP on standard input and output.",
    version=__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)


@app.command
def run(
    message: str,
    /,
    *,
    file: Path | None = None,
    lines: str | None = None,
    apply: bool = False,
    json: bool = False,
    session: str | None = None,
    model: str | None = None,
    mode: Mode | None = None,
    autonomy: Autonomy | None = None,
    download: bool = False,
) -> int:
    """Run one turn in the current folder, and print its proposal as a patch.

    Parameters
    ----------
    message
        What to do or answer, or a slash command.
    file
        The file that the message is about, as in inline chat.
    lines
        Its lines to work on, such as 12-30, or 12 for the block around that line.
    apply
        Write the proposal to the files.
    json
        Print the events and then the result, one a line, instead of the patch.
    session
        Start or go on with the session of this name. Its proposal stays pending.
    model
        A model of the pool or of a running server, "embedded", or a GGUF file.
    mode
        "plan" changes nothing.
    autonomy
        "ask" shows each edit and waits; "full" applies the proposal.
    download
        Fetch the embedded model, if it is needed, without asking.
    """
    from kognisant_lsp.cli.run import RunOptions, run_turn

    flags = {"model": model, "mode": mode, "autonomy": autonomy}
    return asyncio.run(run_turn(RunOptions(message, file, lines, apply, json, session, download, flags)))


@app.command
def apply(patch: Annotated[str, Parameter(allow_leading_hyphen=True)], /) -> int:
    """Apply a patch that `run` printed, wholly or not at all.

    Parameters
    ----------
    patch
        The patch file, or - for standard input.
    """
    from kognisant_lsp.cli.apply import apply_patch

    return apply_patch(patch)


@app.command
def doctor() -> int:
    """Check the settings and the models, and say what to do about anything wrong."""
    from kognisant_lsp.cli.doctor import print_findings

    return asyncio.run(print_findings())


@app.command
def engine(*, build: bool = False) -> int:
    """Measure the engines that can run the embedded model, so that the fastest is used.

    Parameters
    ----------
    build
        First download llama.cpp's source and compile it for this processor. It needs cmake, and takes some minutes.
    """
    from kognisant_lsp.core.facade.engine import tune_engine

    tune_engine(lambda line: print(printable(line), flush=True), builds=build)
    return exit_status.COMPLETED


@app.command
def serve(*, port: int = 8000) -> int:
    """Run the current folder's pipelines with no editor, and serve the HTTP API and the inspector.

    Pipelines run only if the project is trusted. What they draft waits as a proposal, and is never applied.

    Parameters
    ----------
    port
        The port on 127.0.0.1: 8000 unless told, and any free one for 0.
    """
    from kognisant_lsp.cli.serve import serve_http

    return asyncio.run(serve_http(port))


@app.command
def acp() -> int:
    """Serve the Agent Client Protocol on standard input and output, for Zed, JetBrains and other editors."""
    from kognisant_lsp.acp.server import serve
    from kognisant_lsp.web.command import add_inspector

    return asyncio.run(serve(add_inspector))


def run_command_line(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe a code page that lacks the status lines' symbols, as may an old terminal.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        return int(app(arguments, exit_on_error=False) or exit_status.COMPLETED)
    except CycloptsError:
        return exit_status.WRONG_USAGE
    except KognisantError as error:
        print(printable(str(error)), file=sys.stderr)
        return exit_status.of_error(error)
    except (KeyboardInterrupt, BrokenPipeError):
        return exit_status.FAILED
