"""Real one-function fixes, undone again: whether the model is shown the function, and whether it mends it."""
