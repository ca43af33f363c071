import pytest

from kognisant_lsp.core.context.recall import HEADING, MOST_RECALLED_CHARACTERS
from kognisant_lsp.core.memory.journal import Journal
from kognisant_lsp.core.memory.journal_match import relevance
from kognisant_lsp.core.storage.files import ProjectState
from tests.support.agent import edits
from tests.support.model_server import says
from tests.support.stored import newest_entries

QUESTION = "How does our project round invoice totals?"
NOTE = "Invoice totals are rounded half up."


@pytest.fixture
def journal(agent):
    return Journal(ProjectState(agent.root), agent.clock, pytest.fail)


async def ask(agent, message=QUESTION, answer="Half up.", **fields):
    agent.model.will(says(answer))
    await agent.turn(message, **fields)
    return agent.model.requests[-1]["messages"][-1]["content"]


async def test_an_episode_says_that_a_change_was_only_proposed(agent, journal):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(edits("a.txt", "one", "two"), says("I changed the file."))
    await agent.turn("Replace one with two in a.txt")
    assert [entry.content for entry in newest_entries(journal, 5)] == [
        'Asked: "Replace one with two in a.txt" Proposed a change to a.txt, which may not have been accepted.'
    ]


async def test_a_claim_of_a_change_that_was_not_drafted_is_not_kept(agent, journal):
    await agent.start()
    await ask(agent, "Add rounding to the invoices", "I added it.")
    assert newest_entries(journal, 1)[0].content == 'Asked: "Add rounding to the invoices" No change was proposed.'


async def test_greetings_and_commands_leave_no_episode(agent, journal):
    await agent.start()
    for message in ("hi", QUESTION, "thanks a lot!", "how are you?", "/compact"):
        await ask(agent, message)
    assert [entry.content for entry in newest_entries(journal, 5)] == [
        f'Asked: "{QUESTION}" The model answered: "Half up."'
    ]


async def test_no_key_is_stored(agent, journal):
    agent.environ["SHOP_TOKEN"] = "plain-words-only"
    await agent.start({".env": "SHOP=swordfish\n"})
    await ask(agent, "Why does our shop refuse plain-words-only?", "Since plain-words-only has expired.")
    await ask(agent, "What does this file set?", "It sets swordfish.", focus=agent.focus(".env"))
    stored = (agent.root / ".kognisant/journal.db").read_bytes()
    assert journal.count_episodes() == 2
    assert b"plain-words" not in stored
    assert b"swordfish" not in stored


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("use sk-proj-" + "a1B2" * 6 + " here", "use [key] here"),
        ('set API_KEY = "two words" now', "set API_KEY = [key] now"),
        ("my password is hunter2", "my password is [key]"),
        ("login --token abc", "login --token [key]"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer [key]"),
        ("postgres://me:pw@db/shop", "postgres://[key]@db/shop"),
        ("see\n-----BEGIN PRIVATE KEY-----\nabc", "see [key]"),
        ("x" * 55 + " known-value", "x" * 55 + " [ke…"),
        ("fix test_utf8_names_are_kept in src/v2/key.py", "fix test_utf8_names_are_kept in src/v2/key.py"),
    ],
)
async def test_what_counts_as_a_key(agent, text, kept):
    agent.environ["KOGNISANT_API_KEY"] = "known-value"
    await agent.start()
    assert agent.runtime.services.gate.for_note(text, 60) == kept


@pytest.mark.parametrize(
    ("message", "note", "matches"),
    [
        (QUESTION, NOTE, True),
        ("Speed up parse_date", "parse_date assumes UTC", True),
        ("What did we decide about invoices?", NOTE, True),
        ("Email the invoice to the customer", NOTE, False),
        ("Please fix the failing tests in this file", 'Asked: "Please fix the failing tests in this file"', False),
        ("Sort the imports in shop.py", "Proposed a change to shop.py, which may not have been accepted.", False),
    ],
)
def test_what_counts_as_a_match(message, note, matches):
    assert bool(relevance(message, note)) == matches


async def test_another_session_is_reminded_once_and_its_prefix_stays(agent, journal):
    await agent.start()
    await ask(agent)
    assert await ask(agent) == QUESTION
    agent.session = "later"
    reminded = await ask(agent, answer="As before.")
    assert reminded.startswith(HEADING)
    assert reminded.count("Half up.") == 1
    assert sum(entry.recalled is not None for entry in newest_entries(journal, 9)) == 1
    before = agent.model.requests[-1]["messages"]
    await agent.start()
    assert await ask(agent) == QUESTION
    assert agent.model.requests[-1]["messages"][: len(before)] == before


@pytest.mark.parametrize(("padding", "count"), [(0, 3), (900, 1)])
async def test_a_reminder_is_small_and_holds_no_telemetry(agent, journal, padding, count):
    await agent.start()
    for number in range(6):
        journal.add(f"{NOTE} Case {number}." + " so" * padding, ["billing"], 0.5)
    journal.add(f"{NOTE} Ticks.", ["telemetry"], 1)
    reminder = (await ask(agent)).removesuffix(f"\n\n{QUESTION}")
    assert reminder.count(NOTE) == count
    assert len(reminder) <= MOST_RECALLED_CHARACTERS
    assert "Ticks" not in reminder


async def test_simple_turns_and_rewrites_are_reminded_of_nothing(agent, journal):
    await agent.start({"a.py": "x = 1\n"})
    journal.add(NOTE, [], 0.5)
    await ask(agent, "How do I round invoice totals in Python?")
    assert agent.phase("plan").classification == "SIMPLE"
    await ask(agent, "Round invoice totals", "```py\nx = 2\n```", style="rewrite", focus=agent.focus("a.py", 0, 1))
    assert NOTE not in agent.sent(0) + agent.sent(1)
    assert newest_entries(journal, 1)[0].content.startswith(
        'Asked in a.py: "Round invoice totals" Proposed a change to a.py'
    )


async def test_a_journal_of_a_newer_program_costs_no_answer(agent, journal):
    await agent.start()
    journal.add(NOTE, [], 0.5)
    with (agent.root / ".kognisant/journal.db").open("r+b") as file:
        file.seek(63)  # The last byte of SQLite's user_version.
        file.write(b"\2")
    assert await ask(agent) == QUESTION
    assert len(agent.notices("newer than this program")) == 1
