"""From a file's text to a checked program."""

from kognisant_lsp.core.automation.language.program import Pipeline, Program

__all__ = ["Pipeline", "Program", "compile_source"]


def compile_source(text: str, file_name: str) -> Program:
    """Raises PipelineError for the first fault. It computes, so call it in a worker thread."""
    raise NotImplementedError
