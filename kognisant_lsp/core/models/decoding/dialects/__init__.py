"""Tool calls in the markup that a model was trained on, which reaches us as text when its server does not parse it."""
