"""The tick cycle, reflexes and the pipeline language."""
