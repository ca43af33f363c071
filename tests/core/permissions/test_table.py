"""The table of permissions, row by row."""

import pytest

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.settings_sources import NEVER_FROM_A_PROJECT
from kognisant_lsp.core.permissions import actions
from kognisant_lsp.core.permissions.command_families import family_of, matches_rule
from kognisant_lsp.core.permissions.rulings import Allow, Ask, Circumstances
from kognisant_lsp.core.permissions.table import decide
from kognisant_lsp.core.workspace.execution.confinement import ALL_REACH

CONFINED = actions.RunOnDraft("pytest -q", frozenset())
CHECK = actions.RunOnDraft("pytest -q", frozenset(), is_check=True)
ONLINE = actions.RunOnDraft("pytest -q", frozenset(), has_network=True)
LEAKY = actions.RunOnDraft("pytest -q", frozenset({"sockets"}))
BARE = actions.RunOnDraft("pytest -q", ALL_REACH)
NETWORK = actions.RunWithNetwork("pip download x", frozenset())
IN_PROJECT = actions.RunInProject("git commit")
ACCEPT = actions.AcceptBeforeCommand("a.py", "+x", can_save=True)
EDIT = actions.EditDraft("Edit a.py", "+x")
MCP = actions.CallMcpTool("s/act", "abc act", "s/act", "s/act {}", is_read_only=False)
MCP_READ = actions.CallMcpTool("s/look", "abc look", "s/look", "s/look {}", is_read_only=True)
OWN_SERVER = actions.StartMcpServer("s", "abc", "npx s", is_projects=False, is_remote=False)
THEIR_SERVER = actions.StartMcpServer("s", "abc", "npx s", is_projects=True, is_remote=False)
SECRET = actions.SendSecretsFile(".env", "local")
PIPELINE = actions.LoadPipelineFile("p.sov", "pipeline p { }", "abc")

COLUMNS = [
    {"autonomy": "ask"},
    {"autonomy": "draft"},
    {"autonomy": "full"},
    {"ask_before_commands": True},
    {"mode": "plan"},
    {"is_background": True},
]
# A question's "always" holds for the session or the project, or is not offered (ask).
ROWS = [
    # The tier:    ask     draft   full    asking  plan    background
    (CONFINED,     "session allow   allow   project allow   allow"),
    (CHECK,        "session allow   allow   allow   allow   allow"),
    (ONLINE,       "session project allow   project project project"),
    (LEAKY,        "session session session session ask     session"),
    (BARE,         "session session session session ask     session"),
    (NETWORK,      "session session session session deny    deny"),
    (IN_PROJECT,   "ask     ask     ask     ask     deny    deny"),
    (ACCEPT,       "ask     ask     ask     ask     ask     deny"),
    (EDIT,         "session allow   allow   allow   deny    allow"),
    (MCP,          "session project project project deny    deny"),
    (MCP_READ,     "session project project project project deny"),
    (OWN_SERVER,   "allow   allow   allow   allow   allow   allow"),
    (THEIR_SERVER, "ask     ask     ask     ask     ask     deny"),
    (SECRET,       "session session session session session deny"),
    (PIPELINE,     "ask     ask     ask     ask     ask     ask"),
]  # fmt: skip


def given(is_background=False, grants=(), permits=(), **settings):
    return Circumstances(Settings(**{"trusted": True} | settings), is_background, frozenset(grants), frozenset(permits))


def in_short(ruling):
    if isinstance(ruling, Ask) and ruling.always:
        return "project" if ruling.always.wording.endswith("in this project") else "session"
    return type(ruling).__name__.lower()


@pytest.mark.parametrize(("action", "expected"), ROWS)
def test_each_row(action, expected):
    assert [in_short(decide(action, given(**column))) for column in COLUMNS] == expected.split()


@pytest.mark.parametrize("action", [action for action, _ in ROWS])
def test_an_always_holds_wherever_it_is_offered_and_as_long_as_it_says(action):
    for column in COLUMNS:
        if isinstance(ruling := decide(action, given(**column)), Ask) and ruling.always:
            grant = ruling.always.grant
            assert decide(action, given(grants=[grant.for_session], **column)) == Allow()
            after_a_restart = decide(action, given(permits=filter(None, [grant.for_project]), **column))
            assert (after_a_restart == Allow()) == (in_short(ruling) == "project")


@pytest.mark.parametrize(
    ("action", "facts", "expected"),
    [
        (CONFINED, {"ask_before_commands": True, "allow_commands": ["pytest"]}, "allow"),
        (CONFINED, {"ask_before_commands": True, "permits": [("commands", "pytest -q")]}, "allow"),
        (CONFINED, {"ask_before_commands": True, "permits": [("commands", "pytest")]}, "project"),
        (CONFINED, {"ask_before_commands": True, "autonomy": "full"}, "project"),
        (CONFINED, {"autonomy": "ask", "allow_commands": ["pytest"]}, "session"),
        (BARE, {"allow_commands": ["pytest"], "permits": [("command_families", "pytest")]}, "session"),
        (actions.RunOnDraft("ls \x1b[2K", ALL_REACH), {}, "deny"),
        (actions.RunInProject("ls \u202e"), {}, "deny"),
        (MCP, {"allow_mcp_tools": ["s/*"]}, "allow"),
        (MCP, {"allow_mcp_tools": ["s/*"], "mode": "plan"}, "deny"),
        (THEIR_SERVER, {"permits": [("mcp_servers", "abc")]}, "allow"),
        (PIPELINE, {"permits": [("pipelines", "abc")]}, "allow"),
        (PIPELINE, {"permits": [("pipelines", "abc")], "trusted": False}, "deny"),
        (actions.AcceptBeforeCommand("a.py", "", can_save=False), {}, "deny"),
    ],
)
def test_rules_and_permits(action, facts, expected):
    assert in_short(decide(action, given(**facts))) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CONFINED, BARE),
        (LEAKY, BARE),
        (BARE, actions.RunInProject("pytest -q")),
        (BARE, actions.RunOnDraft("pytest; rm x", ALL_REACH)),
        (actions.RunOnDraft("rm a", ALL_REACH), actions.RunOnDraft("rm a b", ALL_REACH)),
        (actions.RunOnDraft("pip download x", frozenset()), NETWORK),
        (SECRET, actions.SendSecretsFile(".env", "hosted")),
    ],
)
def test_an_always_covers_no_more_than_it_says(first, second):
    grant = decide(first, given(autonomy="ask")).always.grant
    assert isinstance(decide(second, given(autonomy="ask", grants=[grant.for_session])), Ask)


def test_a_question_says_what_the_command_can_reach_and_what_always_covers():
    leaky, bare = decide(LEAKY, given()), decide(BARE, given())
    assert leaky.title.endswith("It is not confined: it can talk to other programs on this machine.")
    assert "change or delete your real files, read your home folder, use the network" in bare.title
    assert bare.always.wording == "pytest … for the rest of this session"
    assert "ask_before_commands" in NEVER_FROM_A_PROJECT


def test_a_pipeline_cannot_hide_part_of_itself():
    assert decide(actions.LoadPipelineFile("p.sov", "a\r\x1b[2Kb\n", "d"), given()).detail == "a\\r\\x1b[2Kb\n"


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"check": "unset"}, "allow"),
        ({"check": "passed", "was_meant_to_mend": True}, "allow"),
        ({"check": "passed", "doubt": "it imports the real folder"}, "deny"),
        ({"check": "passed", "is_partial": True}, "deny"),
        ({"check": "fails_as_before"}, "allow"),
        ({"check": "fails_as_before", "was_meant_to_mend": True}, "deny"),
        *[({"check": each}, "deny") for each in ("broken", "fails_differently", "not_run", "outdated")],
    ],
)
def test_applying_unreviewed(facts, expected):
    assert in_short(decide(actions.ApplyUnreviewed(**facts), given(autonomy="full"))) == expected


@pytest.mark.parametrize(
    ("command", "family"),
    [
        ("pytest -q 'tests/a b.py'", "pytest"),
        (".venv/bin/python3.12 -m pytest -x", ".venv/bin/python3.12 -m pytest"),
        ("uv run python -m mypy .", "uv run python -m mypy"),
        ("npm run test -- --watch=false", "npm run test"),
        ("npx vitest run", "npx vitest"),
        ("git diff --stat", "git diff"),
        ("cargo test parser", "cargo test"),
        ("python manage.py test", "python manage.py"),
        ("./run.sh fast", "./run.sh"),
        *[(each, None) for each in ("bash", "sh -c ls", "bash -c x.sh", "python -c pass", "node -e 1", "python -m")],
        *[(each, None) for each in ("sudo pytest", "env pytest", "xargs ls", "timeout 5 pytest", "find . -exec x")],
        *[(each, None) for each in ("pytest && ls", "ls | sh", "ls $(x)", "X=1 pytest", "X=/bin/ls sh", "ls '")],
        *[(each, None) for each in ("git -c a=b diff", "git push", "npm run", "npx -y x", "uv run sh", "rm a", "")],
    ],
)
def test_families(command, family):
    assert family_of(command) == family
    assert family is None or matches_rule(command, [family])


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        *[(each, True) for each in ("pytest", "pytest -q 'tests/a b.py'", "npm  test", "make a && make b")],
        *[
            (f"pytest{rest}", False)
            for rest in ("; rm x", " && rm x", " | sh", " $(rm x)", " `rm x`", " > x", "\nrm x", "-x", " '")
        ],
        *[(each, False) for each in ("npm", "npm install", "X=1 pytest", "make a")],
    ],
)
def test_allow_rules(command, is_allowed):
    assert matches_rule(command, ["pytest", "npm test", "make a && make b", ""]) == is_allowed
