import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import Message, ToolCall
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.trimming import curate
from kognisant_lsp.core.storage.history import HistoryLine, conversation
from tests.support.agent import edits
from tests.support.model_server import calls, refuses, says


def extends(before, after):
    return after["messages"][: len(before["messages"])] == before["messages"] and after.get("tools") == before.get(
        "tools"
    )


async def test_300_turns_in_a_small_window_never_overflow_and_mostly_keep_their_prefix(agent):
    choose = random.Random(7)
    files = {f"f{n}.txt": f"head {n}\n" + "some words on a line\n" * choose.choice([5, 40, 400]) for n in range(12)}
    await agent.start(files | {"AGENTS.md": "Keep to the house style.\n" * 20}, window=4096)
    for number in range(300):
        name = choose.choice(list(files))
        steps = [
            calls("read_file", path=name),
            calls("search", pattern=f"head {number % 12}"),
            edits(name, "head", "head!"),
        ]
        agent.model.will(*choose.sample(steps, choose.randint(0, 3)), says("It is done. " * choose.randint(1, 20)))
        result = await agent.turn(f"Change part {number} as agreed.")
        assert f"part {number} " in agent.sent()
        if result.proposal and number % 5 == 0:
            await agent.accept(result)
    requests = agent.model.requests
    assert all(
        size / 3.4 + request["max_tokens"] <= 4096 * 1.1
        for size, request in zip(agent.model.sizes, requests, strict=True)
    )
    assert max(agent.model.sizes) < 4096 * 3
    assert sum(extends(*pair) for pair in pairwise(requests)) / (len(requests) - 1) >= 0.8


@st.composite
def sessions(draw):
    messages = []
    for turn in range(draw(st.integers(1, 6))):
        messages.append(Message("user", f"question {turn}"))
        for step in range(draw(st.integers(0, 4))):
            made = [
                ToolCall(f"{turn}.{step}.{n}", "read_file", {"path": draw(st.sampled_from("ab"))})
                for n in range(draw(st.integers(1, 3)))
            ]
            messages.append(Message("assistant", "", tuple(made)))
            messages += [
                Message("tool", "x" * draw(st.sampled_from([10, 900, 9000])), call_id=call.id) for call in made
            ]
        messages.append(Message("assistant", "answer " * draw(st.integers(1, 300))))
    return messages[:-1]


@given(sessions(), st.integers(400, 4000))
def test_curation_fits_keeps_the_request_and_parts_no_call_from_its_result(messages, room):
    current = [message for message in messages if message.role == "user"][-1]
    curated = curate(messages, [current], room)
    assert message_tokens(curated) <= room and current in curated
    assert conversation([HistoryLine.of(message) for message in curated]) == curated


def test_a_result_that_a_later_read_superseded_goes_first():
    def read(call_id, path):
        return [
            Message("assistant", "", (ToolCall(call_id, "read_file", {"path": path}),)),
            Message("tool", path * 100, call_id=call_id),
        ]

    messages = [Message("user", "go"), *read("1", "a"), *read("2", "b"), *read("3", "a")]
    results = [each.content for each in curate(messages, messages[:1], 10_000) if each.role == "tool"]
    assert results[0].startswith("[Outdated") and results[1:] == ["b" * 100, "a" * 100]


@pytest.mark.parametrize(
    "complaint", ["This model's maximum context length is 4096 tokens.", "context length exceeded"]
)
async def test_an_overflow_is_learnt_from_and_the_request_sent_once_more(agent, complaint):
    await agent.start()
    agent.model.otherwise = says("".join(f"Sentence number {n}. " for n in range(200)))
    for _ in range(5):
        await agent.turn()
    agent.model.will(refuses(400, complaint))
    await agent.turn("Change the WALRUS.")
    assert agent.model.sizes[-1] < agent.model.sizes[-2] * 0.7 and "WALRUS" in agent.sent()


async def test_a_message_too_long_for_the_window_is_refused_and_does_not_block_the_next(agent):
    await agent.start(window=4096)
    assert "shorten the message" in (await agent.turn("Change this: " + "word " * 9000, expect="failed")).error
    await agent.turn()
    assert len(agent.model.requests) == 1


async def test_a_file_that_curation_dropped_must_be_read_again_before_a_write(agent):
    await agent.start({f"f{n}.txt": f"line of file {n}\n" * 90 for n in range(6)}, window=4096)
    agent.model.will(
        *(calls("read_file", path=f"f{n}.txt") for n in range(6)), calls("write_file", path="f0.txt", content="x")
    )
    assert (await agent.turn()).proposal is None


async def test_the_head_is_in_order_and_counts_an_instruction_once(agent):
    files = {
        ".kognisant/skills/ship.md": "---\ndescription: SKILL\n---\nSecret steps.\n",
        ".kognisant/memory.md": "- FACT\n",
        ".kognisant/context.md": "NOTES\n",
        "agents.md": "\ufeffAGENTS\r\n",
        "CLAUDE.md": "AGENTS\n",
        ".koda.md": "KODA\n",
    }
    await agent.start(files, system_prompt="PROMPT", instructions="SETTING")
    agent.model.will(calls("skill", name="Ship"))
    await agent.turn()
    head = agent.model.requests[0]["messages"][0]["content"]
    places = [
        head.index(word)
        for word in ("PROMPT", "2026-03-02, UTC+0100", "SKILL", "FACT", "NOTES", "AGENTS\n", "KODA", "SETTING")
    ]
    assert places == sorted(places) and head.count("AGENTS\n") == 1 and "Secret steps" not in head
    assert agent.sent().endswith("Secret steps.")


async def test_only_an_edited_instruction_file_thaws_the_head(agent):
    await agent.start({"AGENTS.md": "Old rule.\n"})
    agent.model.will(calls("remember", fact="Prices are in CENTS."))
    await agent.turn()
    agent.write({"new.txt": ""})
    agent.clock.advance(days=1)
    await agent.turn()
    assert all(extends(*pair) for pair in pairwise(agent.model.requests))
    agent.write({"AGENTS.md": "New rule.\n"})
    await agent.turn()
    head = agent.model.requests[-1]["messages"][0]["content"]
    assert "New rule." in head and "CENTS" in head


async def test_long_instructions_are_clipped_with_one_notice(agent):
    await agent.start({"AGENTS.md": "A long rule.\n" * 3000}, window=4096)
    await agent.turn()
    await agent.turn()
    assert 200 < agent.sent().count("A long rule.") < 300 and len(agent.notices("clipped")) == 1


async def test_an_instruction_file_that_links_out_of_the_project_is_not_read(agent):
    (agent.root.parent / "private.txt").write_text("PRIVATE")
    (agent.root / "AGENTS.md").symlink_to(agent.root.parent / "private.txt")
    await agent.start()
    await agent.turn()
    assert "PRIVATE" not in agent.sent()


@pytest.mark.parametrize("mention", ["@src/cart.py", "@cart.py,", "Cart.py", '@"my notes/Makefile"'])
async def test_a_named_file_is_attached_once(agent, mention):
    await agent.start({"src/cart.py": "MARKER\n", "my notes/Makefile": "MARKER\n"})
    await agent.turn(f"what is {mention} for?")
    await agent.turn(f"and why is {mention} so short?")
    assert agent.sent().count("MARKER") == 1


@pytest.mark.parametrize(
    ("files", "mention", "attached"),
    [
        (["a/b/c/d/cart.py"], "cart.py", "a/b/c/d/cart.py"),
        (["a/cart.py", "a/b/c/d/cart.py"], "cart.py", "a/cart.py"),
        (["a/cart.py", "b/cart.py"], "cart.py", None),
        (["a/b/c/cart.py", "a/b/d/cart.py"], "d/cart.py", "a/b/d/cart.py"),
        (["a/cart.py", "ignored/cart.py", "node_modules/cart.py", "b/cart.py"], "cart.py", "a/cart.py"),
        (["a/b/c/[Été] {1}.vue"], '@"[éTÉ] {1}.VUE"', "a/b/c/[Été] {1}.vue"),
    ],
)
async def test_a_file_is_found_by_its_name_alone(agent, files, mention, attached):
    rules = {".gitignore": "ignored/\nb/cart.py\n"} if "ignored/cart.py" in files else {}
    await agent.start({name: f"TEXT OF {name}\n" for name in files} | rules)
    await agent.turn(f"what is {mention} for?")
    assert [name for name in files if f"TEXT OF {name}" in agent.sent()] == ([attached] if attached else [])


async def test_a_missing_or_binary_attachment_gets_a_notice(agent):
    await agent.start({"logo.ico": b"\x89PNG\0"})
    await agent.turn("compare @gone.py with @logo.ico")
    assert agent.notices("gone.py is not attached") and agent.notices("logo.ico is binary")


async def test_compact_replaces_the_conversation_for_good(agent):
    await agent.start()
    await agent.turn("Change the OTTER.")
    agent.model.will(says("We talked about a BADGER."))
    assert "BADGER" in (await agent.turn("/compact")).text
    await agent.start()
    await agent.turn("thanks")
    assert "BADGER" in agent.sent() and "OTTER" not in agent.sent() and "tools" in agent.model.requests[-1]


async def test_a_failed_compact_loses_nothing(agent):
    await agent.start()
    await agent.turn("Change the OTTER.")
    agent.model.will(400)
    await agent.turn("/compact", expect="failed")
    await agent.turn()
    assert extends(agent.model.requests[0], agent.model.requests[-1]) and "Summarise" not in agent.sent()
