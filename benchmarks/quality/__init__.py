"""kognisant-lsp and aider on the same small tasks and the same model. docs/quality.md gives the method."""
