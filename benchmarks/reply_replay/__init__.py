"""Replays replies about real functions, with the slips that models make. See docs/languages.md."""
