import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.key_names import is_api_key_variable
from kognisant_lsp.core.workspace import secret_files
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex


def test_backups_and_variants_of_a_secrets_file_are_secret():
    secret = [".env~", "#.env#", ".#.env", ".env.swp", ".server.key.swo", "server.key.bak", "server.key.~2~"]
    secret += ["secrets.prod.yaml", "prod-secrets.yml", "id_rsa.old", ".id_rsa.swp", "secrets copy.json", ".netrc.1"]
    secret += ["credentials (1).json", "terraform.tfstate.backup", ".ENV.BAK", "secrets.yaml.2026-01-02"]
    plain = ["secrets.py", "secrets.py~", ".env.example", ".env.example~", "example.env", "secrets.sample.yaml"]
    plain += ["secret-scan.yml", "env.py", "id_rsa.pub.bak", "main.c.orig", "credentials.go", "~"]
    assert [name for name in secret + plain if is_secret(Path(name))] == secret


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege.")
def test_a_link_with_a_secret_name_stands_for_its_target(tmp_path):
    root = tmp_path.resolve() / "project"
    for name in ("envs/live", "keys/a.pem", "app/.env.example", "node_modules/a/.env", "../outside"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("")
    links = {"app/.env": "../envs/live", ".ssh": "keys", "a.env": "app/.env.example", "b.env": "../outside"}
    for name, target in (links | {"loop.env": "loop.env", "gone.env": "gone", ".aws": "."}).items():
        (root / name).symlink_to(target)
    index = SecretsIndex()
    assert index.find(root) == [root / "envs/live", root / "keys"]
    assert root.parent / "outside" in index.find_with_outside_targets(root)
    assert is_secret(root / "envs/live")
    (root / "app/.env").unlink()
    assert index.find(root) == [root / "keys"]
    assert not is_secret(root / "envs/live")


def test_tokens_are_withheld_from_commands_and_their_settings_are_not():
    withheld = ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "NPM_TOKEN", "OPENAI_API_KEY", "GH_PAT"]
    kept = ["GIT_CONFIG_KEY_0", "TOKENIZERS_PARALLELISM", "DB_PASSWORD", "MAX_TOKENS", "SECRET_KEY", "PATH"]
    assert [name for name in withheld + kept if is_api_key_variable(name)] == withheld


@given(st.from_regex(secret_files._SECRET_NAME, fullmatch=True) | st.sampled_from(sorted(secret_files._SECRET_FOLDERS)))
def test_the_quick_look_misses_no_secret_name(name):
    assert secret_files.may_hold_secret_names(["main.py", name])
