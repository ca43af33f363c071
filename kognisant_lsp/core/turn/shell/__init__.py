"""A turn's shell commands, from their approval to what the model is told."""
