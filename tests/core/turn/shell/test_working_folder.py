"""The folder in which a command starts."""

import pytest

from tests.core.turn.shell.helpers import last_result, results, runs
from tests.support.model_server import calls

NEW = calls("write_file", path="new/deep/a.txt", content="drafted\n")


async def test_a_command_starts_in_a_folder_that_only_the_draft_has(any_method):
    await any_method.start()
    any_method.model.will(NEW, runs("pwd; cat deep/a.txt; echo b > b.txt", cwd="new"))
    proposal = (await any_method.turn()).proposal
    assert last_result(any_method).startswith(f"{any_method.root}/new\ndrafted\n[exit code 0]")
    assert {file.path for file in proposal.files} == {"new/deep/a.txt", "new/b.txt"}


@pytest.mark.parametrize("in_project", [False, True])
async def test_the_question_names_the_folder(unconfined, in_project):
    await unconfined.start({"web app/a.txt": "inside\n"})
    unconfined.model.will(runs("cat a.txt", cwd="web app/", in_project=in_project))
    await unconfined.turn()
    assert last_result(unconfined) == "inside\n[exit code 0]"
    assert unconfined.approvals[-1].title.endswith("It starts in the folder 'web app'.")


async def test_a_folder_that_is_no_place_to_start_is_refused(unconfined):
    await unconfined.start({"a.txt": "", ".git/x": ""})
    (unconfined.root / "out").symlink_to("..")
    unconfined.decide = lambda approval: "deny" if approval.kind == "accept" else "once"
    reasons = {"..": "outside", "out": "outside", "a.txt": "not a folder", "no": "not a folder", ".git": "closed"}
    unconfined.model.will(*(runs("ls", cwd=name) for name in reasons), NEW, runs("ls", cwd="new", in_project=True))
    await unconfined.turn()
    *refusals, _, in_project = results(unconfined)
    assert all(reason in said for reason, said in zip(reasons.values(), refusals, strict=True))
    assert "new exists only in the draft" in in_project
