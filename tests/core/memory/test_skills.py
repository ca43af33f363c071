import pytest

from kognisant_lsp.core.memory.guidance.documents import LARGEST_FILE, DocumentReader
from kognisant_lsp.core.memory.guidance.skills import load_skills
from kognisant_lsp.core.workspace.folders import Folders


@pytest.fixture
def load(home, state, notices, tmp_path):
    reader = DocumentReader(Folders([state.root]), home, tmp_path / "user", notices.append)
    return lambda: [(skill.name, skill.description, skill.body) for skill in load_skills(reader, state)]


@pytest.mark.parametrize(
    ("file", "content", "skill"),
    [
        ("a.md", "---\nname: no\ndescription: >\n  Two\n  lines\n---\nBody", ("no", "Two lines", "Body")),
        ("a.MD", "\ufeff\r\n---\r\nWhen: Testing\r\n---\r\n\r\nX\r\nY\r\n", ("a", "Testing", "X\nY")),
        ("a/SKILL.md", "\n# Deploying\nBody", ("a", "Deploying", "# Deploying\nBody")),
        ("a/skill.md", "---\n---\nFirst\n\n---\nMore", ("a", "First", "First\n\n---\nMore")),
        ("a.md", "---\nname:\nwhen: [one, two]\n---\nBody", ("a", "one; two", "Body")),
        ("a.md", "---\ndescription: Use it when: a test fails\n---\nBody", ("a", "Use it when: a test fails", "Body")),
    ],
)
def test_ways_to_write_a_skill(load, put, notices, file, content, skill):
    put(f"skills/{file}", content)
    assert load() == [skill] and not notices


@pytest.mark.parametrize(
    "content",
    ["---\n[\n---\nx", "---\nname: a\nx", "---\n- a\n---\nx", b"\xff\xfe", "x" * (LARGEST_FILE + 1)],
    ids=["no fields", "not closed", "a list", "not text", "too large"],
)
def test_a_broken_skill_gets_one_notice_and_costs_no_other(load, put, notices, content):
    put("skills/broken.md", content)
    put("skills/good.md", "Fine")
    assert load() == [("good", "Fine", "Fine")]
    assert len(notices) == 1 and "broken.md" in notices[0]


def test_the_project_wins_over_home_and_its_links_are_not_followed(load, home, put, notices):
    (home / "skills").mkdir()
    for name in ("Both", "mine"):
        (home / "skills" / f"{name}.md").write_text("From home")
    put("skills/both.md", "From the project").with_name("link.md").symlink_to(home / "skills/mine.md")
    assert [(name, body) for name, _, body in load()] == [("both", "From the project"), ("mine", "From home")]
    assert len(notices) == 1 and "link.md" in notices[0]
