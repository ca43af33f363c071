import json
import subprocess

import pytest

from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.text.globs import Globs
from tests.support.agent import edits
from tests.support.model_server import calls, says

RULE = "Amounts are whole centimes."
FEE = (
    "import { cents } from './money';\nimport { log } from './log';\n\nexport function fee() {\n  return cents(1);\n}\n"
)
SKILL = "---\nname: release\ndescription: Cut a release\n---\nFollow references/steps.md.\n"


def reads(path):
    return calls("read_file", path=path)


def everything_sent(agent):
    return json.dumps(agent.model.requests)


@pytest.fixture
def user_home(agent, tmp_path):
    agent.environ["HOME"] = str(folder := tmp_path.resolve() / "user")
    folder.mkdir()
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {".cursorrules": RULE},
        {".claude/CLAUDE.md": RULE},
        {".claude/rules/money.md": RULE},
        {".github/copilot-instructions.md": RULE},
        {".github/instructions/all.instructions.md": f'---\napplyTo: "**"\n---\n{RULE}'},
        {".cursor/rules/a/money.mdc": f"\ufeff---\r\nglobs: *.go\r\nalwaysApply: true\r\n---\r\n{RULE}\r\n"},
        {"Claude.md": "See @docs/one.md.", "docs/one.md": "And (@../two.md)", "two.md": RULE},
    ],
    ids=lambda files: next(iter(files)),
)
async def test_instructions_for_every_file_are_in_the_system_prompt(agent, files):
    await agent.start(files)
    await agent.turn()
    assert RULE in agent.model.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    "files",
    [
        {"pay/AGENTS.md": RULE},
        {"pay/CLAUDE.md": "@rules.md", "pay/rules.md": RULE},
        {".cursor/rules/money.mdc": f"---\nglobs: *.go,pay/*.{{ts,tsx}}\nalwaysApply: false\n---\n{RULE}"},
        {".github/instructions/pay.instructions.md": f"---\napplyTo: 'pay/**'\n---\n{RULE}"},
        {".claude/rules/pay.md": f"---\npaths:\n  - docs/*\n  - pay/**/*.ts\n---\n{RULE}"},
    ],
    ids=lambda files: next(iter(files)),
)
async def test_instructions_for_some_files_come_once_with_the_first_of_them(agent, files):
    await agent.start({**files, "pay/fee.ts": FEE, "other.ts": "x\n"})
    agent.model.will(reads("other.ts"), reads("pay/fee.ts"), edits("pay/fee.ts", "(1)", "(2)"))
    await agent.turn()
    assert RULE not in agent.sent(1) and RULE in agent.told(2) and agent.sent().count(RULE) == 1


async def test_an_opened_package_gets_its_repositorys_instructions_and_none_from_above(agent):
    agent.write({"AGENTS.md": "Outside.", "repo/AGENTS.md": RULE, "repo/pay/AGENTS.md": "Inner."})
    subprocess.run(["git", "init", "-q"], cwd=agent.root / "repo", check=True)
    agent.root /= "repo/pay"
    await agent.start()
    await agent.turn()
    assert f"{RULE}\n\nInner." in agent.sent() and "Outside." not in agent.sent()


async def test_an_installed_packages_instructions_do_not_count(agent):
    await agent.start({"node_modules/left/AGENTS.md": RULE, "node_modules/left/index.js": "x\n"})
    agent.model.will(reads("node_modules/left/index.js"))
    await agent.turn()
    assert "1|x" in agent.told() and RULE not in agent.sent()


async def test_a_changed_instruction_counts_from_the_next_turn(agent):
    await agent.start({"AGENTS.md": "@style.md", "style.md": "Old rule."})
    for _ in range(2):
        await agent.turn()
    agent.write({"style.md": "New rule."})
    await agent.turn()
    assert "New rule." in agent.sent() and "Old rule." not in agent.sent()


async def test_a_loop_of_imports_is_named_and_loses_nothing(agent):
    await agent.start({"AGENTS.md": "First. @b.md", "b.md": "Second. @AGENTS.md"})
    await agent.turn()
    assert agent.sent().count("First.") == agent.sent().count("Second.") == len(agent.notices("in a loop")) == 1


async def test_a_strangers_files_import_and_link_to_nothing_private(agent, user_home):
    (user_home / "diary.md").write_text("PRIVATE")
    imports = f"@~/diary.md @{user_home}/diary.md @../user/diary.md @.env @hidden.md @.git/notes `@code.md` @alice"
    private = dict.fromkeys([".env", "hidden.md", ".git/notes", "code.md"], "PRIVATE")
    await agent.start({"AGENTS.md": imports, ".cursorignore": "hidden.md\n", **private})
    for link in (".agents/skills/a/SKILL.md", ".claude/commands/b.md", ".cursorrules"):
        (agent.root / link).parent.mkdir(parents=True, exist_ok=True)
        (agent.root / link).symlink_to(user_home / "diary.md")
    await agent.turn()
    await agent.turn("/b", expect="failed")
    assert "PRIVATE" not in everything_sent(agent) and agent.notices("leads out of the project")


@pytest.mark.parametrize(("profile", "shows_the_rest"), [("small", False), ("lean", False), ("full", True)])
async def test_a_rewrite_gets_the_rules_and_what_its_profile_has_room_for(agent, profile, shows_the_rest):
    await agent.start({"AGENTS.md": "Be kind.", "pay/AGENTS.md": RULE, "pay/fee.ts": FEE}, profile=profile)
    agent.model.will(says("```ts\nexport function fee() {\n  return cents(2);\n}\n```"))
    assert (await agent.turn("Make it two", style="inline", focus=agent.focus("pay/fee.ts", 3, 6))).proposal
    assert all(words in agent.sent() for words in ("Be kind.", RULE, "./money"))
    assert ("./log" in agent.sent()) == shows_the_rest


async def test_a_rewrite_in_a_hidden_file_sends_only_the_selection(agent):
    await agent.start({".cursorignore": "fee.ts\n", "fee.ts": FEE}, profile="full")
    await agent.turn("Make it two", style="inline", focus=agent.focus("fee.ts", 3, 6))
    assert "cents(1)" in agent.sent() and "./money" not in agent.sent()


async def test_a_skill_in_the_users_home_can_use_its_own_files_and_no_others(agent, user_home):
    folder = user_home / ".claude/skills/release"
    (folder / "references").mkdir(parents=True)
    (folder / "SKILL.md").write_text(SKILL)
    (folder / "references/steps.md").write_text("Tag it.")
    (user_home / ".claude/notes.md").write_text("PRIVATE")
    await agent.start()
    steps = f"{folder}/references/steps.md"
    agent.model.will(
        calls("skill", name="release"), reads(steps), reads(f"{folder}/../../notes.md"), edits(steps, "Tag", "Skip")
    )
    assert (await agent.turn()).proposal is None
    assert str(folder) in agent.told(1) and "Tag it." in agent.told(2)
    assert "outside the workspace" in agent.told(3) and "outside the workspace" in agent.told(4)


async def test_a_skill_for_the_user_alone_is_a_command_and_is_not_offered(agent):
    await agent.start(
        {".agents/skills/release/SKILL.md": SKILL.replace("---\nF", "disable-model-invocation: true\n---\nF")}
    )
    await agent.turn()
    await agent.turn("/release 2.0")
    assert "Cut a release" not in agent.sent(0) and agent.told().endswith("Follow references/steps.md.\n\n2.0")


@pytest.mark.parametrize(
    ("name", "text", "typed", "sent"),
    [
        (
            ".claude/commands/fix-issue.md",
            "---\nargument-hint: [a] [b]\n---\nMend $ARGUMENTS.",
            "/fix-issue 1 2",
            "Mend 1 2.",
        ),
        (".cursor/commands/Swap.md", "Swap $2 and $1, for $5.50.", "/swap a b", "Swap b and a, for $5.50."),
        (".github/prompts/tidy.prompt.md", "Tidy up.", "/TIDY gently", "Tidy up.\n\ngently"),
    ],
)
async def test_a_prompt_file_is_a_slash_command(agent, name, text, typed, sent):
    await agent.start({name: text})
    await agent.turn(typed)
    command = typed.split()[0].lower()
    assert agent.told() == sent and f"`{command}" in (await agent.turn("/help")).text
    assert command in [item.text for item in (await agent.runtime.complete(command[:-1])).items]


async def test_a_prompt_file_replaces_no_command_and_a_route_is_no_command(agent):
    await agent.start({".claude/commands/undo.md": "Delete everything."})
    assert "nothing to undo" in (await agent.turn("/undo")).text and not agent.model.requests
    await agent.runtime.turn(TurnRequest("/api-docs returns 500"))
    assert agent.told() == "/api-docs returns 500"


@pytest.mark.parametrize(
    ("globs", "name", "fits"),
    [
        ("*.py", "a/b.py", True),
        ("src/*.py", "lib/src/b.py", False),
        ("./src", "src/a/b.py", True),
        ("**/*.{ts,tsx}, docs/**", "a/b.tsx", True),
        ("!*.md", "a.py", True),
        ("src/**,!*_test.go", "src/a_test.go", False),
        ("{a,b}" * 300, "x", False),
    ],
)
def test_globs(globs, name, fits):
    assert Globs(globs).match(name) is fits
