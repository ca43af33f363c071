"""What a parser can tell about code: its outline, its errors, and where a model's reply belongs. No I/O.

Importing all of it takes 150 ms. So other folders write `syntax.placing`, which imports that module on first use, and
do so in a worker thread. Only `outcomes` is light enough to import by name.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "afterword",
    "blocks",
    "declared_tests",
    "faults",
    "folding",
    "guard",
    "indented_blocks",
    "languages",
    "outline",
    "passage",
    "placing",
]

if TYPE_CHECKING:
    from kognisant_lsp.core.syntax import (
        afterword,
        blocks,
        declared_tests,
        faults,
        folding,
        guard,
        indented_blocks,
        languages,
        outline,
        passage,
        placing,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")


def forget_parsed_files() -> None:
    """Free the trees that are kept, and import nothing if there are none."""
    if "outline" in globals():
        outline.forget_outlines()
