"""What the model is shown, and the reading of a message that chooses it."""
