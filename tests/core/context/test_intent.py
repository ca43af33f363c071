from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.context.intent import ends_with_question, read_intent

BATCHES = sorted((Path(__file__).parents[3] / "fixtures/requests").glob("*.txt"))
OFFER = "It sets x to 1. Shall I rename x?"


def classify(message, **known):
    return read_intent(message, **known).classification


def wants_change(message, **known):
    return read_intent(message, **known).asks_for_change


def labelled(batch):
    """Label -> [(message, has_focus)]."""
    requests = defaultdict(list)
    for line in batch.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            label, _, focus = line[1:-1].partition(" ")
        elif line and not line.startswith("# "):
            requests[label].append((line.replace("\\n", "\n"), bool(focus)))
    return requests


@pytest.mark.parametrize("batch", BATCHES, ids=lambda batch: batch.stem)
@pytest.mark.parametrize(
    ("label", "classes", "share"),
    [("change", {"COMPLEX"}, 0.98), ("question", {"SIMPLE", "CONTEXT"}, 0.75), ("swarm", {"AUTONOMOUS"}, 0.6)],
)
def test_requests_get_the_class_of_their_label(batch, label, classes, share):
    requests = labelled(batch)[label]
    missed = [message for message, focus in requests if classify(message, has_focus=focus) not in classes]
    assert len(missed) <= (1 - share) * len(requests), missed


@pytest.mark.parametrize("batch", BATCHES, ids=lambda batch: batch.stem)
def test_no_question_is_taken_to_want_a_change(batch):
    assert not [message for message, focus in labelled(batch)["question"] if wants_change(message, has_focus=focus)]


@pytest.mark.parametrize(
    ("message", "last_answer", "expected"),
    [
        ("hi", "", "SIMPLE"),
        ("What is a monad?", "", "SIMPLE"),
        ("how do I reverse a string in python", "", "SIMPLE"),
        ("How does the cart work?", "", "CONTEXT"),
        ("How does checkout work?", "", "CONTEXT"),
        ("Explain the discount rules", "", "CONTEXT"),
        ("¿puedes hacerlo más rápido?", "", "COMPLEX"),
        ("what does cart.py do?", "", "CONTEXT"),
        ("what does applyDiscount return", "", "CONTEXT"),
        ("where is auth handled?", "", "COMPLEX"),
        ("hi, rename x", "", "COMPLEX"),
        ("yes, do it", OFFER, "COMPLEX"),
        ("ok", OFFER, "COMPLEX"),
        ("great", OFFER, "COMPLEX"),
        ("great", "It sets x to 1.", "SIMPLE"),
        ("no thanks", OFFER, "SIMPLE"),
        ("the second one", "Which of the two?", "COMPLEX"),
    ],
)
def test_chat_messages(message, last_answer, expected):
    assert classify(message, has_focus=False, last_answer=last_answer) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("reanme x", True),
        ("can you make this faster?", True),
        ("null check here", True),
        ("it should return a list", True),
        ("KeyError: 'id'", True),
        ("исправь ошибку", True),
        ("add types but do not change the logic", True),
        ("run the tests", False),
        ("where is this used?", False),
        ("why is this failing?", False),
        ("review this", False),
        ("remember that prices must be in cents", False),
        ("make a plan for the migration", False),
        ("simplify in your head, don't change anything", False),
    ],
)
def test_only_a_clear_request_wants_a_change(message, expected):
    assert wants_change(message, has_focus=True) is expected


def test_assent_wants_a_change_only_if_one_was_offered():
    assert wants_change("yes, do it", has_focus=False, last_answer=OFFER)
    assert not wants_change("yes, do it", has_focus=False, last_answer="Shall I run the tests?")
    assert not wants_change("yes, do it", has_focus=False)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("write tests", True),
        ("wirte some unit tests for this", True),
        ("move this to a new file", True),
        ("move it to utils.py", True),
        ("rename to total everywhere", True),
        ("add a parameter and update the callers", True),
        ("simplify", False),
        ("rename x to total", False),
        ("make this test shorter", False),
        ("add a docstring to the test", False),
        ("use response.json() here", False),
        ("add @property", False),
        ('read from "data.json" instead', False),
    ],
)
def test_requests_wider_than_the_selection(message, expected):
    assert read_intent(message).reaches_beyond_selection is expected


@pytest.mark.parametrize(
    "filler", ["a", " ", "and ", "?", "`", '"a', "a.", "\n  ", "can you ", "why ", "```\n```\n", "ok ", "1"]
)
def test_a_request_after_a_huge_paste_is_found(filler):
    assert wants_change(filler * 200_000 + "\n\nfix it", has_focus=True)


@given(st.text(), st.booleans())
def test_whatever_wants_a_change_gets_tools(message, has_focus):
    gets_tools = classify(message, has_focus=has_focus) in ("COMPLEX", "AUTONOMOUS")
    assert gets_tools or not wants_change(message, has_focus=has_focus)


@pytest.mark.parametrize("has_focus", [False, True])
@pytest.mark.parametrize(
    "message",
    [
        "Cache invalidation: how does it work here?",
        "Sort order - is it stable?",
        "Import cycles. Why are they bad?",
        "Return type?",
        "Should I add a lock?",
        "How do I fix this?",
        "What does this print?\r\n```py\r\nremove(x)\r\n```\r\n",
        "这个函数是做什么的？",
    ],
)
def test_a_question_only_asks(message, has_focus):
    intent = read_intent(message, has_focus=has_focus)
    assert intent.is_question and not intent.asks_for_change


@pytest.mark.parametrize(
    ("field", "message", "expected"),
    [
        ("is_question", "why is it slow? speed it up", False),
        ("is_question", "could you add a test?", False),
        ("is_about_a_failure", "make the tests pass", True),
        ("is_about_a_failure", "look:\n```\nTraceback (most recent call last):\n```", True),
        ("is_about_a_failure", "add a fixture for the password", False),
        ("is_errand", "fix the typo and commit", True),
        ("is_errand", "please install httpx", True),
        ("is_errand", "move cart.py to shop/", True),
        ("is_errand", "remember that prices are in cents", True),
        ("is_errand", "look at the totals without changing anything", True),
        ("is_errand", "remove the loop in cart.py", False),
        ("asks_for_tests", "Can you write some unit tests for total?", True),
        ("asks_for_tests", "add a docstring to the test", False),
        ("asks_for_tests", "how do I write tests?", False),
        ("asks_for_new_definition", "Add a function that halves a price", True),
        ("asks_for_new_definition", "write `half(price)` in cart.py", True),
        ("asks_for_new_definition", "add a docstring to the function", False),
    ],
)
def test_what_else_a_message_says(field, message, expected):
    assert getattr(read_intent(message), field) is expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Should it raise, or give None?", True),
        ("**Which file do you mean?**\r\n", True),
        ("Which do you want?\n\n1. Raise\n2. Give None", True),
        ("Like this?\n```py\nx = 1\n```", True),
        ("要抛出异常吗？", True),
        ("أي ملف تقصد؟", True),
        ("Ποιο αρχείο\u037e", True),
        ("Why did it fail? The list was empty.", False),
        ("Here it is:\n```rust\nread()?\n```", False),
        ("Here it is:\n~~~rust\nread()?", False),
        ("The pattern is `colou?`", False),
        ("", False),
    ],
)
def test_replies_that_end_with_a_question(reply, expected):
    assert ends_with_question(reply) is expected
