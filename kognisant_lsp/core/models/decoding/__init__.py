"""Parsers that turn a stream's bytes and text into a reply. They do no I/O."""
