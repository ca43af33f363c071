"""The real ACP programs that `scripts/install-acp-programs` installs, and the protocol's schema."""

import json
import os
import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import jsonschema

from tests.support.availability import unavailable

REPOSITORY = Path(__file__).parents[2]
PREFIX = REPOSITORY / ".tools/acp"
SCHEMA = PREFIX / "node_modules/@agentclientprotocol/sdk/schema/v1/schema.json"
PROGRAMS = os.pathsep.join([str(PREFIX / "node_modules/.bin"), str(PREFIX / "node/bin")])


def require_acp_programs():
    if not (PREFIX / "installed").exists():
        unavailable("The ACP programs are missing: run scripts/install-acp-programs")


def bubblewrap():
    places = os.pathsep.join([os.environ["PATH"], str(REPOSITORY / ".tools/programs/bin")])
    return shutil.which("bwrap", path=places) or unavailable("bubblewrap is missing: run scripts/install-programs")


def ran_with_only_loopback(request):
    """Other people's programs get no network. If this machine has one, the test is run again where it has none."""
    if os.environ.get("TEST_HAS_ONLY_LOOPBACK"):
        assert "lo" in dict(map(reversed, socket.if_nameindex()))
        return False
    environ = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    apart = [bubblewrap(), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    test = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", request.node.nodeid]
    variables = environ | {"TEST_HAS_ONLY_LOOPBACK": "1"}
    done = subprocess.run([*apart, *test], cwd=REPOSITORY, env=variables, capture_output=True, text=True, check=False)
    if done.returncode == 0 and "1 skipped" in done.stdout:
        unavailable(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    return True


@cache
def _validator(method, is_answer):
    require_acp_programs()
    definitions = json.loads(SCHEMA.read_text())["$defs"]
    fitting = [name for name, each in definitions.items() if each.get("x-method") == method] if method else ["Error"]
    (name,) = [name for name in fitting if not method or name.endswith("Response") == is_answer]
    return jsonschema.Draft202012Validator({"$defs": definitions, "$ref": f"#/$defs/{name}"})


def validate(sent, methods_asked):
    """Hold one of our messages to the schema. `methods_asked` has the other end's requests, by their ids."""
    assert sent["jsonrpc"] == "2.0"
    if "method" in sent:
        _validator(sent["method"], False).validate(sent["params"])
    elif "error" in sent:
        _validator(None, True).validate(sent["error"])
    else:
        _validator(methods_asked[sent["id"]], True).validate(sent["result"])


def opencode_settings(model):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.url, "apiKey": "unused"},
        "models": {model.name: {"limit": {"context": 200_000, "output": 32_000}}},
    }
    return {
        "autoupdate": False,
        "enabled_providers": ["local"],
        "model": f"local/{model.name}",
        "provider": {"local": provider},
        "agent": {"title": {"disable": True}},  # Naming the session would take one of the scripted replies.
    }
