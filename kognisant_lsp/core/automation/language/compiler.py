"""From a file's text to a checked program."""

import hashlib
import re

from kognisant_lsp.core.automation.language.errors import Fault, PipelineError
from kognisant_lsp.core.automation.language.generation import generate, place
from kognisant_lsp.core.automation.language.inspection import inspect_python
from kognisant_lsp.core.automation.language.limits import MAX_SOURCE_BYTES
from kognisant_lsp.core.automation.language.parsing import parse
from kognisant_lsp.core.automation.language.program import Pipeline, Program

__all__ = ["Pipeline", "Program", "compile_source"]

_SURROGATE = re.compile("[\ud800-\udfff]")


def compile_source(text: str, file_name: str) -> Program:
    """Compile a `.sov` file's text.

    Raises PipelineError for the first fault. It computes, so call it in a worker thread.
    """
    try:
        source = _cleaned(text)
        tree, triggers = parse(source)
        python, places = generate(tree)
        inspect_python(python, places)
    except Fault as fault:
        raise PipelineError(file_name, *fault.place, str(fault)) from None
    digest = hashlib.sha256(source.encode()).hexdigest()
    pipelines = tuple(
        Pipeline(str(node.children[0]), node.meta.line, triggers[place(node)], digest)
        for node in tree.find_data("pipeline")
    )
    return Program(file_name, pipelines, python, places)


def _cleaned(text: str) -> str:
    # What is cut off here is too much even if all of it is CRLF.
    source = text.removeprefix("\ufeff")[: 2 * MAX_SOURCE_BYTES + 2].replace("\r\n", "\n").replace("\r", "\n")
    if stray := _SURROGATE.search(source):
        before = source[: stray.start()].split("\n")
        raise Fault((len(before), len(before[-1]) + 1), "The file is not UTF-8 text. Save it as UTF-8.")
    if len(source.encode()) > MAX_SOURCE_BYTES:
        raise Fault((1, 1), f"The file is larger than {MAX_SOURCE_BYTES:,} bytes. Split it up.")
    return source
