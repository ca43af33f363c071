import pytest

from benchmarks.edit_replay import meets_the_targets, replay, report
from benchmarks.edit_replay_history import changes_in, git
from benchmarks.edit_replay_slips import FORGIVEN, TO_BE_REFUSED
from kognisant_lsp.core.tools import edit_file


def function(number, indent):
    return f"def part_{number}():\n{indent}first_{number}()\n\n{indent}second_{number}()\n{indent}third_{number}()\n\n"


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    git(folder, "init")
    for version in range(9):
        for name, indent in (("with spaces.py", "    "), ("tabs.py", "\t")):
            text = "".join(function(number, indent) for number in range(8))
            for number in range(version):
                line = f"{indent}second_{number}()\n"
                text = text.replace(line, ["", line.replace("()", "(1)"), f"{line}{indent}more()\n"][number % 3])
            (folder / name).write_text(text)
        (folder / "binary").write_bytes(bytes([0, 255, version]))
        git(folder, "add", ".")
        git(folder, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Change")
    return list(changes_in(folder, seed=0))


def test_every_hunk_is_replayed_with_every_slip(changes):
    counts = replay(changes)
    assert counts["As written"]["correct"] == len(changes) == 16
    assert all(counts[name]["correct"] for name in FORGIVEN)
    assert all(counts[name]["refused"] == counts[name]["calls"] > 0 for name in TO_BE_REFUSED)
    assert meets_the_targets(counts), report(counts)


@pytest.mark.parametrize(
    "replace_text",
    [lambda text, old, new, **_: new + text, lambda text, old, new, **_: text.replace(old, new)],
    ids=["in the wrong place", "with no slip forgiven"],
)
def test_a_worse_tool_misses_the_targets(changes, monkeypatch, replace_text):
    monkeypatch.setattr(edit_file, "replace_text", replace_text)
    assert not meets_the_targets(replay(changes))
