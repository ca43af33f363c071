"""Random sequences of work and faults against the language server. See docs/faults.md."""
