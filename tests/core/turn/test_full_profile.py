import json
import re
import subprocess
import threading

import pytest

from kognisant_lsp.core.tools.read_file import ReadFile
from tests.support.agent import edits, eventually, text_of
from tests.support.model_server import Response, call_delta, calls, says, streams
from tests.support.swarm import plans

CART = "def total(items):\n    return sum(items)\n\n\ndef Count(items):\n    return len(items)\n"


def rows(name, count):
    return "".join(f"{name} row {n} has some plain words to fill the line\n" for n in range(count))


def tools_of(request):
    return {each["function"]["name"] for each in request.get("tools", ())}


def git(agent, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=agent.root, check=True, capture_output=True)


async def start(agent, files=None, window=200_000, **settings):
    return await agent.start(files, window=window, profile="full", **settings)


async def result_of(agent, tool, **arguments):
    agent.model.will(calls(tool, **arguments))
    await agent.turn()
    return agent.told()


async def test_the_prompt_states_the_repository_and_runs_none_of_its_filters(agent):
    agent.write({"a.py": "1\n", "hidden.py": "1\n", "pytest.ini": "", ".cursorignore": "hidden.py\n"})
    git(agent, "init", "-q", "-b", "topic")
    git(agent, "add", ".")
    git(agent, "commit", "-qm", "First")
    git(agent, "config", "filter.spy.clean", "touch ran; cat")
    await start(agent, {"a.py": "2\n", "hidden.py": "2\n", ".gitattributes": "* filter=spy\n", ".venv/pyvenv.cfg": ""})
    await agent.turn()
    system = agent.model.requests[0]["messages"][0]["content"]
    for fact in (
        "Git branch: topic",
        "M a.py",
        "Platform: ",
        "commands: .venv",
        "test command: pytest -q",
        "path:line",
    ):
        assert fact in system
    assert "hidden.py" not in system and not (agent.root / "ran").exists()


async def test_a_lean_model_gets_none_of_the_extra_tools_or_arguments(agent):
    agent.has_chat = True
    for profile in ("full", "lean"):
        await agent.start(profile=profile)
        await agent.turn()
    full, lean = agent.model.requests
    assert tools_of(full) - tools_of(lean) >= {"todo", "ask_user", "fetch_url", "read_output"}
    assert "ignore_case" in json.dumps(full) and "ignore_case" not in json.dumps(lean)


async def test_thirty_files_stay_whole_through_forty_steps_and_nine_tenths_of_the_input_is_a_cached_prefix(agent):
    files = {f"file{n}.txt": rows(f"f{n}", 220) for n in range(30)}
    model = {"name": "claude-x", "base_url": agent.model.url, "context_tokens": 200_000}
    await agent.start(files, models=[model])
    steps = [calls("read_file", path=name) for name in files] + [
        calls("search", pattern=f"f{n} row 7 ") for n in range(9)
    ]
    agent.model.will(*steps, says("Done."))
    await agent.turn()
    assert len(agent.model.requests) == 40
    assert all(line in agent.sent() for text in files.values() for line in text.splitlines()[::73])
    cached = total = 0
    marked = ""
    for request in agent.model.requests:
        assert "cache_control" in request["messages"][-1]["content"][-1]
        text = json.dumps(request["tools"]) + "".join(
            json.dumps([each["role"], text_of(each), each.get("tool_calls")]) for each in request["messages"]
        )
        cached, total, marked = cached + len(marked) * text.startswith(marked), total + len(text), text
    assert cached / total >= 0.9


async def test_a_full_window_is_summarised_and_the_summary_outlasts_a_restart(agent):
    await start(agent, {f"{n}.txt": rows(f"f{n}", 150) for n in range(12)}, window=20_000)
    reads = iter([calls("read_file", path=f"{n}.txt") for n in range(12)])
    agent.model.otherwise = lambda request: (
        says("The heron matters.")
        if "window is full" in request["messages"][-1]["content"]
        else next(reads, says("Done."))
    )
    await agent.turn("Read all the numbered files, and change nothing.")
    last = agent.sent()
    assert "The heron matters." in last and "Read all the numbered" in last and "f11 row 149" in last
    assert "f0 row" not in last and "heron" not in agent.shown_text()
    await start(agent, window=20_000)
    await agent.turn("Thanks.")
    assert "The heron matters." in agent.sent() and "f0 row" not in agent.sent()
    entries = (await agent.runtime.stored_sessions.transcript("test")).entries
    assert [each.role for each in entries].count("tool") == 12 and "heron" not in str(entries)


async def test_a_window_that_cannot_be_summarised_is_cut(agent):
    await start(agent, {f"{n}.txt": rows(f"f{n}", 150) for n in range(8)}, window=20_000)
    reads = iter([calls("read_file", path=f"{n}.txt") for n in range(8)])
    agent.model.otherwise = lambda request: (
        400 if "window is full" in request["messages"][-1]["content"] else next(reads, says("Done."))
    )
    await agent.turn()
    assert "f7 row 149" in agent.sent() and "f0 row 149" not in agent.sent()


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"pattern": "count", "ignore_case": True, "glob": "*.py"}, "shop/cart.py:5: def Count(items):"),
        ({"pattern": "total", "glob": "!*.py"}, "notes.md:1: total"),
        (
            {"pattern": "sum", "context": 1},
            "shop/cart.py-1- def total(items):\nshop/cart.py:2:     return sum(items)\nshop/cart.py-3- ",
        ),
        ({"pattern": "return", "skip": 1, "path": "shop", "glob": "cart.*"}, "shop/cart.py:6:     return len(items)"),
    ],
)
async def test_search_takes_globs_case_and_context(agent, arguments, found):
    await start(agent, {"shop/cart.py": CART, "notes.md": "total\n"})
    assert await result_of(agent, "search", **arguments) == found


async def test_every_character_of_a_very_long_line_can_be_read(agent):
    line = "".join(f"{n}," for n in range(9000))
    await agent.start({"a.txt": f"{line}\nend\n"})
    told, read = await result_of(agent, "read_file", path="a.txt"), ""
    while way := re.search(r"^1\|(.*) \[.*read offset 1, limit 1, column (\d+)", told):
        read += way[1]
        told = await result_of(agent, "read_file", path="a.txt", offset=1, limit=1, column=int(way[2]))
    assert read + told.partition("\n")[0].removeprefix("1|") == line


async def test_the_middle_of_a_clipped_result_can_be_read(agent):
    await start(agent, window=16_000)
    site = agent.another_model("site")
    site.pages["/"] = Response(200, rows("page", 1000).encode())
    told = await result_of(agent, "fetch_url", url=f"{site.root}/")
    assert "page row 999 " in told and "page row 500 " not in told
    name, offset = re.search(r"id (\w+) and offset (\d+)", told).groups()
    while "page row 500 " not in told:
        told = await result_of(agent, "read_output", id=name, offset=offset)
        offset = re.search(r"offset (\d+)", told)[1]


async def test_dependencies_can_be_read_and_searched_but_not_edited_and_their_neighbours_stay_closed(agent, tmp_path):
    agent.environ["HOME"] = str(home := tmp_path.resolve() / "user")
    crate = home / ".cargo/registry/src/index/left-1.0/lib.rs"
    crate.parent.mkdir(parents=True)
    crate.write_text("pub fn pad() {}\n")
    (home / ".cargo/login.txt").write_text("PRIVATE")
    packages = {"node_modules/left/index.js": "function pad() {}\n", "node_modules/left/own.js": "pad('PRIVATE')\n"}
    await start(agent, {"Cargo.toml": "", ".cursorignore": "own.js\n", **packages})
    assert "1|pub fn pad" in await result_of(agent, "read_file", path=str(crate))
    assert ".cargo/registry/src" in agent.model.requests[0]["messages"][0]["content"]
    assert (
        await result_of(agent, "search", pattern="pad", path=str(crate.parents[1])) == f"{crate}:1: pub fn pad() {{}}"
    )
    assert "index.js:1" in await result_of(agent, "search", pattern="pad", path="node_modules/left")
    assert await result_of(agent, "search", pattern="pad") == "[No matches.]"
    assert "outside" in await result_of(agent, "edit_file", path=str(crate), old_text="pad", new_text="x")
    assert "outside" in await result_of(agent, "read_file", path=str(home / ".cargo/login.txt"))
    assert "PRIVATE" not in agent.sent()


async def test_reads_run_side_by_side_but_never_beside_an_edit(agent):
    both = threading.Barrier(2, timeout=20)

    class ReadTogether(ReadFile):
        """Read a file once another call is reading too."""

        tool_name = "read_together"

        def work(self, context):
            both.wait()
            return super().work(context)

    await start(agent, {"a.txt": "one\n", "b.txt": "two\n"})
    agent.runtime.services.tools.append(ReadTogether)
    step = [("read_together", {"path": name}) for name in ("a.txt", "b.txt")]
    step += [("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "1"}), ("read_file", {"path": "a.txt"})]
    agent.model.will(streams(*(call_delta(*call, index) for index, call in enumerate(step)), finish="tool_calls"))
    await agent.turn()
    results = [each["content"] for each in agent.model.requests[-1]["messages"] if each["role"] == "tool"]
    assert (results[0], results[1], results[3]) == ("1|one", "1|two", "1|1")


async def test_the_user_sees_the_to_do_list(agent):
    await start(agent)
    await result_of(agent, "todo", todos=[{"text": "Read\nit", "state": "done"}, {"text": "Mend it"}])
    assert [(each.text, each.state) for each in agent.seen("todos")[0].todos] == [
        ("Read it", "done"),
        ("Mend it", "pending"),
    ]


async def test_a_question_waits_for_the_next_message_and_the_turn_goes_on_with_its_draft(agent):
    agent.has_chat = True
    await start(agent, {"a.txt": "one\n"})
    asking = calls("ask_user", question="Which colour?", choices=["Red", "/trust"])
    agent.model.will(edits("a.txt", "one", "two"), asking, says("Red it is."))
    turn = agent.begin()
    (question,) = await eventually(lambda: agent.seen("question"))
    assert question.choices == ["Red", "trust"] and "Which colour?" in agent.shown_text() and not turn.done()
    result = await agent.turn("Red")
    assert result == await turn and result.proposal and agent.told() == "Red"


async def test_a_turn_that_waits_for_an_answer_can_be_cancelled_and_an_inline_one_never_waits(agent):
    agent.has_chat = True
    await start(agent)
    agent.model.will(*[calls("ask_user", question="Which?")] * 2)
    turn = agent.begin(turn_id="asking")
    await eventually(lambda: agent.seen("question"))
    agent.runtime.cancel("asking")
    assert (await turn).status == "cancelled"
    await agent.turn(style="inline")
    assert "No answer can come now" in agent.told()


async def test_fix_gives_the_failure_its_frames_and_the_tools(agent):
    long = "x = 0\n" * 2000 + "def net(p):\n    raise ValueError(p)\n"
    await start(agent, {"p.py": long, "t.py": "from p import net\nnet(5)\n"})
    agent.model.will(edits("p.py", "raise ValueError(p)", "return p"))
    result = await agent.turn("/fix python3 -B t.py")
    assert "ValueError: 5" in agent.told(0) and "def net(p):" in agent.told(0) and tools_of(agent.model.requests[0])
    assert result.proposal.checks[0].passed


@pytest.mark.parametrize("profile", ["lean", "full"])
async def test_a_revision_knows_what_was_asked_and_can_use_tools(agent, profile):
    await agent.start({"a.py": CART, "b.txt": "one\n"}, profile=profile)
    agent.model.will(edits("a.py", "sum(items)", "sum(items) + 1"))
    proposal = (await agent.turn("Add the heron fee to the total.")).proposal
    agent.model.will(*[says("NEED_TOOLS")] * (profile == "lean"), edits("b.txt", "one", "two"))
    request = await agent.runtime.review.revision(proposal.id, proposal.files[0].hunks[0].id, "Note it too", None)
    asked = len(agent.model.requests)
    assert len((await agent.runtime.turn(request)).proposal.files) == 2
    assert "heron fee" in agent.sent(asked) and "sum(items) + 1" in agent.told(asked)


async def test_the_planner_knows_the_conversation_and_can_only_read(agent):
    await start(agent, {"a.py": CART})
    await agent.turn("The class is HeronLedger.")
    agent.model.will(calls("read_file", path="a.py"), edits("a.py", "sum", "max"), plans(a="Add it"), says("Done."))
    result = await agent.turn("/agent Add the method, with its tests and docs")
    assert "HeronLedger" in agent.sent(1) and "def total" in agent.told(2) and "no tool edit_file" in agent.told(3)
    assert result.proposal is None and agent.notices("one task")


async def test_a_spec_knows_the_conversation_and_the_code_that_it_names(agent):
    await agent.start({"a.py": CART})
    await agent.turn("The class is HeronLedger.")
    agent.model.will(says("- One"), says("- Two"), says("- [ ] Do it"))
    await agent.turn("/spec ledger Move a.py's total into that class")
    assert "HeronLedger" in agent.sent(1) and "def total" in agent.sent(1)
