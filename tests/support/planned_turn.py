"""What a strong model says in a turn with a to-do list and a question."""

from tests.support.model_server import calls

STEPS = ("Find the rate", "Change the rate")
QUESTION, CHOICES = "Which rate should apply?", ["The reduced one", "The full one"]


def plans(*states):
    return calls("todo", todos=[{"text": text, "state": state} for text, state in zip(STEPS, states, strict=True)])


def asks():
    return calls("ask_user", question=QUESTION, choices=CHOICES)


def full_pool(model):
    return [{"name": model.name, "base_url": model.url, "profile": "full", "context_tokens": 200_000}]


PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
"""A PNG, in base64."""
