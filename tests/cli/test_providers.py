"""Setting up a hosted provider from the terminal. Every address is a fake's, on loopback."""

import json

import pytest

from kognisant_lsp.core.base.settings_sources import load_settings
from kognisant_lsp.core.models.providers import PROVIDERS, completed
from tests.cli.test_run import cli
from tests.support.model_server import refuses
from tests.support.provider_servers import AnthropicServer, Call, claude_says

KEY = "key-for-the-test"
DEFAULT_MODEL = PROVIDERS["anthropic"].default_model


@pytest.fixture
def claude(monkeypatch, project, home):
    monkeypatch.chdir(project)
    (home / "config.toml").write_text("discover = []\n")
    for provider in PROVIDERS.values():
        monkeypatch.delenv(provider.key_variable, raising=False)
    with AnthropicServer(DEFAULT_MODEL) as server:
        yield server
    assert not server.faults


def test_the_providers_variable_names_the_api_and_the_model(claude, monkeypatch):
    for name, value in {"PROVIDER": " Anthropic", "BASE_URL": claude.url, "API_KEY": KEY}.items():
        monkeypatch.setenv(f"KOGNISANT_{name}", value)
    claude.will(claude_says("Hello there."))
    assert "Hello there." in cli("run", "hi").stderr
    assert (claude.requests[-1]["model"], claude.visits[-1][1]["x-api-key"]) == (DEFAULT_MODEL, KEY)


def test_a_provider_is_used_only_if_it_is_named(home):
    environ = {provider.key_variable: KEY for provider in PROVIDERS.values()}
    assert load_settings(home, None, environ, {}).settings.models == []
    (entry,) = load_settings(home, None, environ | {"KOGNISANT_PROVIDER": "groq"}, {}).settings.models
    assert (completed(entry).base_url, completed(entry).api_key_env) == (PROVIDERS["groq"].base_url, "GROQ_API_KEY")
    problem = load_settings(home, None, {"KOGNISANT_PROVIDER": "antropic"}, {}).models_problem
    assert problem.startswith("KOGNISANT_PROVIDER: ") and "anthropic" in problem


def test_a_provider_is_added_only_once_its_key_has_worked(claude, monkeypatch, home):
    command, store = f"/model add anthropic auto {claude.url} ANTHROPIC_API_KEY", home / "added_models.json"
    missing = cli("run", command)
    assert missing.returncode == 1 and "ANTHROPIC_API_KEY is not set" in missing.stderr and not claude.visits

    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    claude.will(refuses(401, f"invalid x-api-key {KEY}"))
    wrong = cli("run", command)
    assert wrong.returncode == 1 and "check the API key" in wrong.stderr and KEY not in wrong.stderr
    assert not store.exists()

    claude.will(claude_says(Call("read_file", {"path": "notes.txt"})))
    assert f"{DEFAULT_MODEL} works: it made a native tool call" in cli("run", command).stderr
    assert [(each["provider"], each["name"]) for each in json.loads(store.read_text())["models"]] == [
        ("anthropic", DEFAULT_MODEL)
    ]
    assert KEY not in store.read_text()


@pytest.mark.parametrize("words", ["gsk_0123456789abcdefghij {url}", "large {url} sk-abc123"])
async def test_a_pasted_key_is_taken_for_no_name(agent, words):
    await agent.start()
    result = await agent.turn(f"/model add groq {words.format(url=agent.model.url)}", expect="failed")
    assert "the key itself" in result.error and not agent.model.visits


def test_doctor_names_a_key_that_is_not_used(claude, model, monkeypatch):
    monkeypatch.setenv("KOGNISANT_BASE_URL", model.url)
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    report = cli("doctor").stdout
    assert "GROQ_API_KEY is set, but not used" in report and '"/model add groq"' in report
    assert not any(KEY in str(headers) for _, headers in model.visits)
