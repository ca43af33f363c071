import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.memory.reasoning_steps import StepSplitter
from kognisant_lsp.core.storage.thinking import NO_REASONING, ThinkingRecords, format_thinking


def split(*chunks):
    splitter = StepSplitter()
    return [step for chunk in chunks for step in splitter.feed(chunk)] + splitter.flush()


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("1. Open the file.\n2) Report on it", ["Open the file.", "Report on it"]),
        ("## Plan\r\n- read it\r\n  * **then** *fix* it", ["Plan", "read it", "then fix it"]),
        ("**Step 1:** Find the bug. **It is here.** Mend it!", ["Find the bug.", "It is here.", "Mend it!"]),
        ("Okay. Hmm, let me think.\n---\nWait, x is 2. Why?", ["Wait, x is 2.", "Why?"]),
        ("Pi is 3.14, e.g. in cart.py... or a ? b : c.", ["Pi is 3.14, e.g. in cart.py... or a ? b : c."]),
        ("__init__ has a*b*c, a ** b, f(*args, **kw)", ["__init__ has a*b*c, a ** b, f(*args, **kw)"]),
        ("Match *.py and src/**/*.js", ["Match *.py and src/**/*.js"]),
        ("It prints `Done. *x*` here. See [docs](https://a.b/c).", ["It prints Done. *x* here.", "See docs."]),
        ("Try:\n```py\n# One. Two.\n- x\n```\nThat works.", ["Try:", "# One. Two. - x", "That works."]),
        ("A stray ` mark\nFirst. Second.", ["A stray ` mark", "First.", "Second."]),
        ("先读文件。然后修改。", ["先读文件。", "然后修改。"]),
    ],
)
def test_steps(text, steps):
    assert split(text) == split(*text) == steps


def test_a_step_comes_as_soon_as_it_is_whole():
    splitter = StepSplitter()
    assert [splitter.feed(chunk) for chunk in ("Read cart.", "py first.", " Then")] == [[], [], ["Read cart.py first."]]


@given(st.lists(st.text("aB1.!`*-#_ \n。\0", max_size=6)))
def test_any_chunking_gives_the_same_steps(chunks):
    assert split(*chunks) == split("".join(chunks))


def test_records_come_back_by_how_long_ago_they_were(state, clock, notices):
    records = ThinkingRecords(state, clock, notices.append)
    assert format_thinking(records.entries("s"), "last") == NO_REASONING
    records.add("s", ["Read it.", "Fix it."], 12400, "refactor\nauthentication")
    records.add("s", [], 5, "no reasoning")
    clock.advance(minutes=1)
    records.add("s", ["Greet."], 300, "x" * 100)
    entries = records.entries("s")
    first = '14:30:22 - 2 steps (12.4s) - "refactor authentication"'
    assert format_thinking(entries, "LIST") == f'[1] 14:31:22 - 1 step (0.3s) - "{"x" * 60}..."\n[2] {first}'
    assert format_thinking(entries, "2") == f"💭 {first}\n1. Read it.\n2. Fix it."
    assert format_thinking(entries, "").endswith("\n1. Greet.")
    assert all("from 1 (the last) to 2" in format_thinking(entries, bad) for bad in ("0", "3", "-1", "x"))
    saved = json.loads(state.path("history", "session_s_thinking.json").read_text())
    assert (saved["version"], saved["session_id"]) == (1, "s") and not records.entries("other") and not notices


def test_a_torn_file_keeps_its_whole_entries(state, clock, notices, put):
    put("history/session_s_thinking.json", '{"entries": [{"steps": ["Old."]}, 7, {"timestamp": "20')
    records = ThinkingRecords(state, clock, notices.append)
    records.add("s", ["New."], 1, "m")
    assert [entry.steps for entry in records.entries("s")] == [["Old."], ["New."]]
    assert len(notices) == 1 and "session_s_thinking.json" in notices[0]
