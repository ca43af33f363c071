"""The entry point. Serving loads nothing of the command line."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kognisant_lsp.core.runtime import Runtime


def extend(runtime: "Runtime") -> None:
    """Add what the other front doors bring to the language server."""
    from kognisant_lsp.web.command import add_inspector

    add_inspector(runtime)


def main() -> None:
    # VS Code's client adds its own process id.
    if all(argument == "--stdio" or argument.startswith("--clientProcessId") for argument in sys.argv[1:]):
        from kognisant_lsp.lsp.server import serve

        if sys.stdin.isatty():
            print("Serving LSP on standard input and output. For the commands, see --help.", file=sys.stderr)
        serve(extend)
    else:
        from kognisant_lsp.cli.app import run_command_line

        sys.exit(run_command_line(sys.argv[1:]))
