"""The `.sov` language: text to program, and a program run in a sandbox."""
