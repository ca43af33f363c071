"""acpx, a headless ACP client, drives the real program."""

import json
import os
import shlex
import subprocess

from tests.acp.client import PROGRAM, write_settings
from tests.support.acp_programs import PROGRAMS, ran_with_only_loopback, require_acp_programs, validate
from tests.support.agent import TEN_LINES, edits
from tests.support.model_server import calls, says


def test_acpx_refuses_one_proposal_and_accepts_the_next(request, project, home, model, tmp_path):
    require_acp_programs()
    if ran_with_only_loopback(request):
        return
    write_settings(home, model, 'check_command = "grep -q first a.txt"')
    (project / "a.txt").write_text(TEN_LINES)
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    recording = f"tee {shlex.quote(str(theirs))} | {shlex.quote(str(PROGRAM))} acp | tee {shlex.quote(str(ours))}"
    environ = os.environ | {"HOME": str(tmp_path), "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}

    def acpx(*flags):
        model.will(calls("read_file", path="a.txt"), edits("a.txt", "row 1", "first"), says("Edited."))
        command = ["acpx", "--agent", shlex.join(["sh", "-c", recording]), *flags, "exec", "Change the first row"]
        done = subprocess.run(command, cwd=project, env=environ, capture_output=True, text=True, timeout=120)
        asked = {
            x["id"]: x["method"] for x in map(json.loads, theirs.read_text().splitlines()) if {"id", "method"} <= {*x}
        }
        sent = [*map(json.loads, ours.read_text().splitlines())]
        for message in sent:
            validate(message, asked)
        return done.stdout, [each.get("method") for each in sent]

    shown, methods = acpx("--approve-reads", "--non-interactive-permissions", "deny")
    assert "Rejected 1 hunk." in shown and "fs/write_text_file" not in methods
    assert (project / "a.txt").read_text() == TEN_LINES
    shown, methods = acpx("--approve-all")
    assert "check passed" in shown and "Applied 1 hunk." in shown and "fs/write_text_file" in methods, shown
    assert (project / "a.txt").read_text() == TEN_LINES.replace("row 1", "first")
